import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter

from visemic.errors import VisemicError
from visemic.signal.mel_cepstrum import MelCepstrumSettings, mel_cepstra

TIMES = np.arange(2000)
NOISE = np.random.default_rng(0).normal(0, 300, len(TIMES))
VOWEL = lfilter([1], [1, -1.6, 0.9], NOISE + 9000 * (TIMES % 130 == 0)).astype(np.float32)


def criterion(samples, frame, settings):
    """Return the function that the coefficients minimise, with its gradient."""
    order, alpha, length, shift, floor = settings
    window = np.blackman(length) / np.linalg.norm(np.blackman(length))
    start = frame * shift - length // 2 + length
    part = np.pad(samples.astype(float), length)[start : start + length] * window
    size = 2 ** int(np.ceil(np.log2(length)))
    log_power = np.log(abs(np.fft.fft(part, size)) ** 2 + floor)
    delay = np.exp(-2j * np.pi * np.arange(size) / size)
    terms = 2 * (((delay - alpha) / (1 - alpha * delay))[:, None] ** np.arange(order + 1)).real

    def cost(coefficients):
        excess = np.minimum(log_power - terms @ coefficients, 100)
        return np.mean(np.exp(excess) - excess), (1 - np.exp(excess)) @ terms / size

    return cost


@pytest.mark.parametrize(
    "settings",
    [
        MelCepstrumSettings(),
        MelCepstrumSettings(order=0),
        MelCepstrumSettings(order=5, alpha=-0.2, length=255, shift=33, floor=50),
    ],
)
def test_matches_a_general_optimiser(settings, instruction_set):
    result = mel_cepstra(VOWEL, settings)
    assert result.shape == (-(-len(VOWEL) // settings.shift), settings.order + 1)
    for frame in (0, 17, len(result) - 1):
        start = np.r_[8, np.zeros(settings.order)]
        best = minimize(criterion(VOWEL, frame, settings), start, jac=True, tol=1e-9)
        np.testing.assert_allclose(result[frame], best.x, atol=1e-4)


@pytest.mark.parametrize(
    "signal",
    [0 * TIMES, 2e4 * np.sin(0.3 * TIMES), 3e4 * (TIMES % 333 == 0), 3e4 * (TIMES // 8 % 2)],
    ids=["silence", "tone", "clicks", "square"],
)
def test_converges_on_signals_unlike_speech(signal):
    samples, settings = np.rint(signal).astype(np.float32), MelCepstrumSettings(floor=0.1)
    for frame, coefficients in enumerate(mel_cepstra(samples, settings)):
        _, gradient = criterion(samples, frame, settings)(coefficients)
        assert abs(gradient).max() < 5e-3


def test_a_frame_depends_on_neither_threads_nor_neighbours(monkeypatch):
    samples = np.tile(VOWEL, 12)
    monkeypatch.setenv("VISEMIC_THREADS", "1")
    alone = mel_cepstra(samples)
    monkeypatch.setenv("VISEMIC_THREADS", "3")
    assert (mel_cepstra(samples[400:])[3:] == alone[8:]).all()


def test_no_samples_give_no_frames():
    assert mel_cepstra(VOWEL[:0]).shape == (0, 25)


@pytest.mark.parametrize("change", [{"order": 200}, {"alpha": 1}, {"length": 2}, {"shift": 0}])
def test_impossible_settings(change):
    with pytest.raises(VisemicError):
        mel_cepstra(VOWEL, MelCepstrumSettings(**change))
