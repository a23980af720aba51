import numpy as np
import pytest

from visemic.signal.silence import BLOCK_RATE, Levels, true_runs

RATE = 16000


def noise(*parts):
    """Join white noises, each given by its seconds and its deviation."""
    random = np.random.default_rng(0)
    return np.concatenate([random.normal(0, size, round(s * RATE)) for s, size in parts], dtype="f")


def spans(mask):
    return (true_runs(mask) / BLOCK_RATE).tolist()


@pytest.mark.parametrize("gain", [0.1, 1, 10])
def test_room_tone_zeros_and_a_click_are_silent_and_a_quiet_word_is_not(gain):
    parts = [(3, 0), (1, 10), (0.5, 3000), (2, 10), (0.02, 3000), (2, 10), (0.5, 100), (1, 10)]
    levels = Levels.of(gain * noise(*parts), RATE)
    assert spans(~levels.silent) == [[4, 4.5], [8.52, 9.02]]
    assert (spans(levels.loud), spans(levels.blank)) == ([[4, 4.5]], [[0, 3]])
    assert spans(levels.near_sound) == [[3, 5.5], [7.52, 10.02]]


@pytest.mark.parametrize(("size", "silent"), [(0, True), (30, True), (3000, False)])
def test_a_steady_sound_is_silence_only_if_it_is_faint(size, silent):
    assert set(Levels.of(noise((2, size)), RATE).silent) == {silent}


@pytest.mark.parametrize("seconds", [0, 1 / RATE, 0.03])
def test_something_is_kept_of_the_shortest_recording(seconds):
    assert Levels.of(noise((seconds, 100)), RATE).near_sound.any()
