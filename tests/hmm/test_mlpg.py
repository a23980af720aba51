import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import spsolve

import visemic
import visemic.hmm.mlpg
from dense_mlpg import STANDARD, dense_mlpg, random_covariances

WINDOW_SETS = [
    STANDARD[:1],
    STANDARD[:2],
    STANDARD,
    [[1], [-0.2, -0.1, 0, 0.1, 0.2]],
    [[1], [-0.2, -0.1, 0, 0.1, 0.2], [1, -2, 1]],
    [[-0.5, 0, 0.5], [2]],
    [[1], [-1, 1], [0, 0, 1, -1, 0], [1, 2, 3, -4, 5, -6, 0.5]],
]


@pytest.mark.parametrize("windows", WINDOW_SETS)
@pytest.mark.parametrize("is_full", [False, True])
def test_matches_a_dense_solve(instruction_set, windows, is_full):
    rng = np.random.default_rng(0)
    for frames, size in [(1, 1), (1, 9), (2, 3), (3, 8), (5, 2), (7, 17), (19, 4), (35, 9)]:
        width = size * len(windows)
        dtype = rng.choice([np.float32, np.float64])
        means = rng.normal(size=(frames, width)).astype(dtype)
        variances = rng.uniform(0.1, 3, (frames, width)).astype(dtype)
        if is_full:
            variances = random_covariances(rng, frames, width).astype(dtype)
        for counts in [(0, 0), rng.integers(0, 5, 2)]:
            before, after = (rng.normal(size=(count, size)) for count in counts)
            actual = visemic.mlpg(means, variances, windows, before=before, after=after)
            assert_allclose(actual, dense_mlpg(means, variances, windows, before, after), atol=1e-9)


@pytest.mark.parametrize("frames", [1, 2, 50, 10_000])
@pytest.mark.parametrize("is_full", [False, True])
def test_a_large_constant_mean_does_not_sag_at_the_ends(frames, is_full):
    means = np.tile([1e6, -1e6, 0, 0, 0, 0], (frames, 1))
    covariance = random_covariances(np.random.default_rng(1), 1, 6)
    variances = covariance if is_full else [1, 1, 0.01, 0.01, 0.01, 0.01]
    assert_allclose(visemic.mlpg(means, variances, STANDARD), means[:, :2], rtol=1e-11)


def sparse_mlpg(means, variances):
    frames = len(means)
    inner = [
        sparse.diags_array(w, offsets=[0, 1, 2], shape=(frames - 2, frames)) for w in STANDARD[1:]
    ]
    design = sparse.vstack([sparse.eye_array(frames), *inner])
    mean, variance = (np.r_[x[:, 0], x[1:-1, 1], x[1:-1, 2]] for x in (means, variances))
    weighted = design.T @ sparse.diags_array(1 / variance)
    return spsolve((weighted @ design).tocsc(), weighted @ mean)


@pytest.mark.parametrize("static_variance", [1, 300, 1e6])
def test_long_utterances_are_exact_however_far_a_frame_is_felt(static_variance, monkeypatch):
    rng = np.random.default_rng(2)
    means = rng.normal(size=(20_000, 3, 4))
    variances = rng.uniform(0.5, 2, means.shape) * np.c_[[static_variance, 1, 1]]
    results = []
    for threads in "1", "3":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        results.append(visemic.mlpg(means.reshape(-1, 12), variances.reshape(-1, 12), STANDARD))
    assert_array_equal(*results)
    assert_allclose(results[0][:, 3], sparse_mlpg(means[..., 3], variances[..., 3]), atol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("windows", [STANDARD, WINDOW_SETS[4], WINDOW_SETS[6]])
def test_pieces_side_by_side_equal_whole_dimensions(instruction_set, windows, dtype):
    """Narrow problems fill the lanes with pieces of time; nine dimensions need not."""
    rng = np.random.default_rng(3)
    means = rng.normal(size=(4001, len(windows), 9)).astype(dtype)
    variances = rng.uniform(0.5, 2, means.shape).astype(dtype)
    before, after = rng.normal(size=(2, 2, 9))

    def solved(size):
        arrays = (values[..., :size].reshape(4001, -1) for values in (means, variances))
        return visemic.mlpg(*arrays, windows, before=before[:, :size], after=after[:, :size])

    whole = solved(9)
    for size in 1, 2, 3, 4:
        assert_allclose(solved(size), whole[:, :size], atol=1e-11)


@pytest.mark.parametrize("static_variance", [100, 1e5])
def test_a_stiff_stretch_that_the_guess_misses_is_still_exact(instruction_set, static_variance):
    rng = np.random.default_rng(4)
    means, variances = rng.normal(size=(16_000, 3)), np.ones((16_000, 3))
    variances[7100:8900, 0] = static_variance
    expected = sparse_mlpg(means, variances)
    assert_allclose(visemic.mlpg(means, variances, STANDARD)[:, 0], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("is_full", [False, True])
def test_strided_arrays_are_read_where_they_lie(instruction_set, is_full):
    rng = np.random.default_rng(5)
    for frames, width in (30, 33), (2000, 6):
        table = rng.uniform(0.5, 2, (2 * frames, 2 * width))
        odd = np.frombuffer(b"?" + table.tobytes(), offset=1).reshape(table.shape)
        for means in table[::-2, :width], table[:frames, ::2], odd[::2, width:]:
            variances = np.asfortranarray(table[frames:, width:])
            if is_full:
                variances = random_covariances(rng, 1, width).transpose(0, 2, 1)
            expected = visemic.mlpg(means.copy(), variances.copy(), STANDARD)
            assert_allclose(visemic.mlpg(means, variances, STANDARD), expected, atol=1e-12)


def test_infinite_variance_leaves_a_long_gap_to_the_other_windows():
    means, variances = np.zeros((9000, 2)), np.full((9000, 2), [np.inf, 1])
    trajectory = visemic.mlpg(means, variances, [[1], [-1, 1]], before=[[3]], after=[[3]])
    assert_allclose(trajectory, 3)


def test_any_layout_of_the_arrays_gives_the_same_result():
    means = np.arange(60).reshape(6, 10).T
    expected = dense_mlpg(means, np.ones((10, 6)), STANDARD)
    for variances in np.ones(6, ">f4"), np.ones((1, 6)), np.ones((20, 6))[::2], np.eye(6)[None]:
        assert_allclose(visemic.mlpg(means, variances, STANDARD), expected)
    assert visemic.mlpg(np.empty((0, 6)), np.ones(6), STANDARD).shape == (0, 2)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("mean", "variance", "message"),
    [
        (0, 0, "above zero"),
        (0, -9, "above zero"),
        (np.nan, 1, "NaN"),
        (np.inf, 1, "NaN"),
        (0, np.nan, "NaN|above zero"),
    ],
)
def test_bad_values_are_refused(instruction_set, is_full, mean, variance, message):
    for windows in STANDARD[:1], STANDARD:
        means, variances = np.zeros((40, 9)), np.ones((40, 9))
        means[20, 8], variances[20, 8] = mean, variance
        if is_full:
            variances = np.array([np.diag(row) for row in variances])
        with pytest.raises(ValueError, match=message):
            visemic.mlpg(means, variances, windows)


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize("frames", [9, 300])
def test_a_pivot_that_is_only_rounding_noise_is_refused(instruction_set, frames, is_full):
    """Slopes alone leave the level free, but rounding makes the last pivot of either sign."""
    for variances in np.random.default_rng(6).uniform(0.5, 2, (20, frames, 3)):
        variances[:, 0] = 1e200
        given = variances[..., None] * np.eye(3) if is_full else variances
        with pytest.raises(ValueError, match="undetermined"):
            visemic.mlpg(np.ones((frames, 3)), given, [[1], [-1, 1], [-0.3, 0, 0.3]])


def test_a_level_that_is_only_weakly_held_is_still_found():
    means = np.tile([5.0, 0], (3000, 1))
    assert_allclose(visemic.mlpg(means, [1e10, 1], [[1], [-1, 1]]), 5, rtol=1e-4)


def test_bad_shapes_and_windows_are_refused():
    ones = np.ones((9, 6))
    with pytest.raises(ValueError, match=r"\(9, 5\), not \(frames, 3 windows"):
        visemic.mlpg(ones[:, :5], ones[:, :5], STANDARD)
    with pytest.raises(ValueError, match=r"\(8, 6\) do not go with"):
        visemic.mlpg(ones, ones[:8], STANDARD)
    with pytest.raises(ValueError, match="known frames"):
        visemic.mlpg(ones, ones, STANDARD, before=ones)
    with pytest.raises(ValueError, match="undetermined"):
        visemic.mlpg(ones, ones * 0.3, STANDARD[1:])
    with pytest.raises(TypeError, match="list of taps"):
        visemic.mlpg(ones, ones, [(0, 0, [1.0])])


def test_importing_the_package_loads_no_numpy():
    script = "import sys, visemic; sys.exit('numpy' in sys.modules or 'mlpg' not in dir(visemic))"
    subprocess.run([sys.executable, "-c", script], check=True)
