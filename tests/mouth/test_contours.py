import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.formats.points import read_points
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.distances import control_layout, control_points, to_distances
from visemic.mouth.motion import Motion
from visemic.mouth.shapes import Covariance


def diamonds(layout, width=40, inner_width=30, heights=(-8, 12, -2, 4)):
    """One frame whose arcs rise in straight lines to the given heights."""
    lips = np.zeros((1, len(layout.columns)))
    for number, arc in enumerate(layout.arcs()):
        across = np.linspace(-1, 1, len(arc))
        lips[0, 0::2][arc] = across * (width if number < 2 else inner_width) / 2
        lips[0, 1::2][arc] = heights[number] * (1 - abs(across))
    return lips


@pytest.mark.parametrize("layout", [LipLayout(20, 20), LipLayout(12, 8), LipLayout(4, 4, True)])
def test_pose_is_removed_and_the_mouth_measured(layout):
    lips = diamonds(layout)
    moved = (lips[:, 0::2] + 1j * lips[:, 1::2]) * np.exp(0.4j) + 100 - 30j
    values = np.stack([moved.real, moved.imag], axis=-1).reshape(1, -1)
    shuffled = Motion(("nose_x", *layout.columns[::-1]), np.zeros(1), np.c_[7, values[:, ::-1]])
    mouth = mouth_of(shuffled)
    assert LipLayout.of(mouth.columns) == layout
    np.testing.assert_allclose(mouth.values, lips, atol=1e-12)
    assert (layout.opening(lips), layout.width(lips)) == (6, 40)


def test_other_channels_have_no_layout_but_a_broken_ring_is_an_error():
    assert LipLayout.of(["jawOpen", "mouthPucker"]) is None
    with pytest.raises(VisemicError, match="inner07_y is missing"):
        LipLayout.of(LipLayout(12, 8).columns[:-1])


def test_crossed_lips_meet_half_way_and_open_ones_stay():
    layout = LipLayout(12, 8)
    crossed, met = (
        diamonds(layout, heights=(-8, 12, 3, 1)),
        diamonds(layout, heights=(-8, 12, 2, 2)),
    )
    np.testing.assert_allclose(layout.kept_apart(crossed), met)
    np.testing.assert_array_equal(layout.kept_apart(diamonds(layout)), diamonds(layout))


@pytest.mark.parametrize("layout", [LipLayout(20, 20), LipLayout(12, 8), LipLayout(4, 4)])
def test_any_layout_gives_the_same_control_points(layout):
    expected = diamonds(control_layout(teeth=False))
    np.testing.assert_allclose(control_points(diamonds(layout), layout), expected, atol=1e-12)


def test_thirty_points_become_twenty_eight_distances_and_return():
    layout = control_layout(teeth=True)
    lips = diamonds(layout)
    lips[0, [-3, -1]] = -1, 3
    distances = to_distances(lips, layout)
    assert (len(layout.columns), distances.shape) == (60, (1, 28))
    np.testing.assert_allclose(distances[0, :9], [40, 30, -2, -4, -6, -8, -6, -4, -2])
    np.testing.assert_allclose(distances[0, -2:], [-1, 3])
    np.testing.assert_allclose(distances[0, 2:].sum(), lips[0, 1::2].sum())


def test_principal_components_agree_with_the_svd():
    shapes = np.random.default_rng(0).normal(size=(200, 6)) * [9, 5, 3, 1, 1, 1] + 50
    model = Covariance.of(shapes[:7]).joined(Covariance.of(shapes[7:])).principal(3)
    u, s, vt = np.linalg.svd(shapes - shapes.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(
        model.shapes(model.weights(shapes)), u[:, :3] * s[:3] @ vt[:3] + shapes.mean(axis=0)
    )


def test_real_lips_return_from_their_distances_with_little_loss(shared):
    paths = sorted((shared / "data/grid-s1/points").glob("bba*.csv"))
    lips = np.concatenate([mouth_of(read_points(path)).values for path in paths])
    distances, half = to_distances(lips, LipLayout(20, 20)), len(lips) // 2
    inverse = Covariance.of(np.hstack([distances, lips])[:half]).regressed(distances.shape[1])
    back = inverse.shapes(distances[half:])
    assert np.sqrt(2 * np.mean((back - lips[half:]) ** 2)) < 0.2


def test_pressing_closes_lips_that_are_ajar_and_leaves_open_ones():
    layout, gaps = LipLayout(4, 4), np.array([-1, 0.5, 1, 3.5, 6, 9])
    ring = np.array([-50, 0, 0, -0.5, 50, 0, 0, 0.5])
    lips = np.array([np.r_[ring, ring * np.tile([0.8, gap], 4)] for gap in gaps])
    pressed = layout.pressed(lips, 0.01)
    np.testing.assert_allclose(layout.opening(pressed), [0, 0, 0, 3, 6, 9], atol=1e-9)
    np.testing.assert_array_equal(pressed[:, :8], lips[:, :8])
    np.testing.assert_array_equal(layout.pressed(lips[1:], 0), lips[1:])
