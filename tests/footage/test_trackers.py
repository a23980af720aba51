import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from threadpoolctl import threadpool_limits

from synthetic_video import HEIGHT, distances, filmed
from visemic.footage.trackers.eigenpoints import EIGENPOINTS
from visemic.footage.trackers.locator import locate, template_of
from visemic.footage.trackers.tracker import KINDS, Example, Tracker
from visemic.mouth.pictures import Windows, as_points, as_values, window_around
from visemic.talker.demo.synthetic import LAYOUT


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def footage():
    return filmed(0, syllables=8), filmed(1)


@pytest.fixture(scope="module", params=KINDS)
def tracker(request, footage):
    pictures, lips = footage[0]
    examples = list(map(Example.of, pictures, as_points(lips.values)))
    return Tracker.learn(examples, LAYOUT, HEIGHT, request.param)


def test_new_footage_is_tracked_anywhere_in_the_picture(tracker, footage):
    pictures, lips = footage[1]
    moved = np.pad(pictures, ((0, 0), (37, 0), (101, 6), (0, 0)), mode="edge")
    points, doubt = tracker.track((moved * 0.7).astype(np.uint8))
    found = as_values(points - (101 + 37j))
    assert distances(found, lips.values).mean() < 0.4
    openings = [LAYOUT.opening(LAYOUT.without_pose(values)) for values in (found, lips.values)]
    assert np.corrcoef(openings)[0, 1] > 0.98
    assert (doubt > 1).mean() < 0.2


def test_hidden_mouths_are_doubted_and_cost_no_other_frame(tracker, footage):
    pictures, lips = footage[1]
    damaged = pictures[:5].copy()
    x, y = lips.values[1, :2].astype(int)
    damaged[1, y - 8 : y + 8, x - 4 : x + 10] = 230
    damaged[3] = 128
    points, doubt = tracker.track(damaged)
    assert doubt[1] > 1 and doubt[3] == np.inf and np.isnan(as_values(points[3])).all()
    np.testing.assert_allclose(points[::2], tracker.track(pictures[:5:2])[0], atol=1e-3)


def test_colours_against_scipy():
    random = np.random.default_rng(0)
    pixels = random.integers(0, 256, (2, 128, 128, 3), np.uint8)
    places = as_points(random.uniform(-5, 133, (1, 2, 60)))
    rows_and_columns = [places[0, 1].imag - 0.5, places[0, 1].real - 0.5]
    planes = np.moveaxis(pixels[1], 2, 0).astype(float)
    want = np.array([map_coordinates(p, rows_and_columns, order=1, mode="nearest") for p in planes])
    want -= want.mean(axis=1, keepdims=True)
    found = Windows(pixels).colours(places, 0)[0, 1]
    np.testing.assert_allclose(found, want.ravel() / (want.std() + 1), atol=0.01)


def test_a_window_repeats_the_edge():
    picture = np.arange(12, dtype=np.uint8).reshape(3, 4, 1)
    window, corner = window_around(picture, 0j, 4)
    assert corner == -2 - 2j
    assert window[:, :, 0].tolist() == [[0, 0, 0, 1]] * 3 + [[4, 4, 4, 5]]


def test_eigenpoints_recover_points_that_share_their_causes_with_the_pixels():
    random = np.random.default_rng(0)
    causes = random.normal(size=(600, 5))
    pixels = causes @ random.normal(size=(5, 300)) + random.normal(0, 0.1, (600, 300))
    points = causes @ random.normal(size=(5, 8))
    weights = EIGENPOINTS.regression(pixels[:500], points[:500])
    np.testing.assert_allclose(pixels[500:] @ weights, points[500:], atol=0.1)


@pytest.mark.parametrize("shape", [(160, 192), (75, 301), (8, 8)])
def test_the_locator_is_normalised_correlation(shape):
    random = np.random.default_rng(0)
    picture = random.integers(0, 256, (*shape, 3), np.uint8)
    template = template_of(random.integers(0, 256, (2, 128, 128, 3), np.uint8))
    rows, columns = shape[0] // 4, shape[1] // 4
    squares = picture[: 4 * rows, : 4 * columns].reshape(rows, 4, columns, 4, 3).mean(axis=(1, 3))
    planes = np.stack([squares.mean(axis=2), 2 * (squares[..., 0] - squares[..., 1])])
    planes = np.pad(planes, [(0, 0), *((8, max(8, 14 - n)) for n in (rows, columns))], "edge")
    patches = np.lib.stride_tricks.sliding_window_view(planes, (22, 22), (1, 2))
    spread = np.sqrt(patches.var(axis=(3, 4)).sum(axis=0) + 9)
    matches = np.einsum("pyxij,pij->yx", patches, template) / (22 * spread)
    row, column = np.unravel_index(matches.argmax(), matches.shape)
    centre, match = locate(template, picture)
    assert centre == 4 * complex(column + 3, row + 3)
    assert match == pytest.approx(matches.max(), abs=1e-4)
