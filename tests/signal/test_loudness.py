import numpy as np
import pytest

from visemic.signal.loudness import USUAL, at_usual_loudness

NOISE = np.random.default_rng(0).standard_normal(16000, np.float32)


@pytest.mark.parametrize("gain", [50, 20000])
def test_gain_and_pauses_make_no_difference(gain):
    samples = gain * np.concatenate([NOISE, np.tile(NOISE, 5) / 1000])
    assert at_usual_loudness(samples, 16000)[:16000].std() == pytest.approx(USUAL, rel=0.05)


def test_silence_is_not_raised_to_speech():
    assert at_usual_loudness(NOISE / 2, 16000).std() < USUAL / 10
    assert not at_usual_loudness(0 * NOISE, 16000).any()
    assert not len(at_usual_loudness(NOISE[:0], 16000))
