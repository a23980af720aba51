import numpy as np
import pytest
from scipy.interpolate import make_interp_spline

from visemic._kernels import curves


@pytest.mark.parametrize("frames", [1, 2, 3, 4, 5, 60])
def test_the_spline_is_scipys_and_holds_its_ends(frames):
    random = np.random.default_rng(frames)
    times, values = random.uniform(0.01, 0.3, frames).cumsum(), random.normal(size=(frames, 3))
    wanted = np.hstack([random.uniform(-1, times[-1] + 1, 300), times])
    oracle = make_interp_spline(times, values, k=min(3, frames - 1))
    expected = oracle(wanted.clip(times[0], times[-1]))
    np.testing.assert_allclose(curves.spline(wanted, times, values), expected, atol=1e-10)


@pytest.mark.parametrize(("given", "wanted"), [(2, 2), (3, 9), (11, 7)])
def test_arcs_are_resampled_evenly_at_their_last_crossing(given, wanted):
    random = np.random.default_rng(given)
    x = np.arange(given) + random.normal(0, 1.5, (40, given))  # often doubling back
    x[:, 0], x[:, -1] = -9, given + 9
    y, order = random.normal(size=x.shape), random.permutation(given)
    lips, result = np.empty((40, given, 2)), np.empty((40, 2 * wanted))
    lips[:, order] = np.stack([x, y], axis=2)
    curves.even_arcs(lips.reshape(40, -1), [order.tolist()], result, [list(range(wanted))])
    even = np.linspace(-9, given + 9, wanted)
    unfolded = np.minimum.accumulate(x[:, ::-1], axis=1)[:, ::-1]
    np.testing.assert_allclose(result[:, 0::2], np.tile(even, (40, 1)), atol=1e-12)
    expected = [np.interp(even, *frame) for frame in zip(unfolded, y, strict=True)]
    np.testing.assert_allclose(result[:, 1::2], expected, atol=1e-12)


def test_a_lost_frame_stays_lost_and_a_point_stays_a_point():
    result = np.empty((2, 6))
    curves.even_arcs(np.array([[np.nan] * 6, [1, 2] * 3]), [[0, 1, 2]], result, [[0, 1, 2]])
    np.testing.assert_array_equal(result, [[np.nan] * 6, [1, 2] * 3])


@pytest.mark.parametrize(
    ("given", "rows", "wanted"),
    [([[0, 2]], 1, [[0, 1]]), ([[0, 1]], 1, [[-1, 1]]), ([[0]], 1, [[0, 1]]), ([], 2, [])],
)
def test_arcs_outside_the_arrays_are_refused(given, rows, wanted):
    with pytest.raises(ValueError, match=r"arc|row"):
        curves.even_arcs(np.zeros((1, 4)), given, np.zeros((rows, 4)), wanted)


@pytest.mark.parametrize(("times", "rows"), [(0, 0), (3, 2)])
def test_a_spline_needs_a_row_for_each_time(times, rows):
    with pytest.raises(ValueError, match="row of values"):
        curves.spline(np.zeros(1), np.arange(times), np.zeros((rows, 2)))
