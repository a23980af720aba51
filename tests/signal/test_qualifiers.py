import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.signal.features import Features, empty_frames
from visemic.signal.kinds import Kind
from visemic.signal.qualifiers import Differences, differences, with_qualifiers


def slopes(frames, window, simple=False):
    times, last = np.arange(len(frames)), len(frames) - 1
    steps = [window] if simple else range(1, window + 1)
    total = sum(
        k * (frames[np.minimum(times + k, last)] - frames[np.maximum(times - k, 0)].astype(float))
        for k in steps
    )
    return total / (2 * sum(k * k for k in steps))


def noise(count, width):
    return np.random.default_rng(count).normal(3, 1, (count, width)).astype(np.float32)


def converted(frames, source, target, windows=(2, 2, 2)):
    features = Features(frames, 100000, Kind.parse(source))
    return with_qualifiers(features, Kind.parse(target), Differences(windows)).frames


@pytest.mark.parametrize(
    "shape", [(0, 2), (1, 1), (2, 3), (5, 1), (700, 13), (9, 5000), (300, 5000)]
)
def test_differences_match_the_formula(shape, instruction_set):
    frames = noise(*shape)
    for window, formula in [(1, "regression"), (3, "regression"), (2, "simple")]:
        expected = slopes(frames, window, formula == "simple")
        np.testing.assert_allclose(differences(frames, window, formula), expected, atol=1e-6)


def test_each_order_has_its_own_window():
    blocks = [noise(20, 3)]
    for window in (1, 3, 2):
        blocks.append(slopes(blocks[-1], window))
    result = converted(blocks[0], "USER", "USER_D_A_T", (1, 3, 2))
    np.testing.assert_allclose(result, np.hstack(blocks), atol=1e-6)


def test_stored_differences_survive_unless_an_energy_is_dropped():
    frames = noise(20, 9)
    assert (converted(frames, "MFCC_E_D_A", "MFCC_E_D") == frames[:, :6]).all()
    assert (converted(frames, "MFCC_E_D_A", "MFCC_E_D_N") == frames[:, [0, 1, 3, 4, 5]]).all()
    fresh = converted(frames, "MFCC_E_D_A", "MFCC_D")
    np.testing.assert_allclose(fresh[:, 2:], slopes(frames[:, :2], 2), atol=1e-6)


def test_zero_mean_covers_c0_but_not_energy():
    frames = noise(20, 4)
    result = converted(frames, "MFCC_0_E", "MFCC_0_E_Z")
    np.testing.assert_allclose(result[:, :3].mean(axis=0), 0, atol=1e-6)
    assert (result[:, 3] == frames[:, 3]).all()
    assert (converted(frames, "MFCC_0_E", "MFCC_E") == frames[:, [0, 1, 3]]).all()


@pytest.mark.parametrize(("source", "target"), [("MFCC_0", "MFCC_E"), ("MFCC_E_D_N", "MFCC_E")])
def test_missing_energy_cannot_be_made(source, target):
    with pytest.raises(VisemicError) as caught:
        converted(noise(4, 5), source, target)
    assert caught.value.number == 6322


def test_memory_is_reused_only_once_every_view_is_gone():
    view = empty_frames(300, 7)[:5]
    address = view.ctypes.data
    other = empty_frames(300, 7)
    assert other.ctypes.data != address
    del view
    assert empty_frames(301, 7).ctypes.data == address
