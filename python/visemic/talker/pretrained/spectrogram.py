"""Whisper's mel spectrogram, which both pretrained networks take."""

from functools import cache

import numpy as np

from visemic.arrays import Doubles, Floats

SAMPLE_RATE, WINDOW, HOP, BANDS = 16000, 400, 160, 80
RATE = 50
"""Predictions a second. The spectrogram has two frames for each."""

QUIETEST = 1e-6
"""The lowest level: that of noise in the last two bits. Anything quieter is not raised to pass for
speech."""
FULL_SCALE = 32768
_BLOCK = 2048


def band_edges() -> Doubles:
    """Return the corners of the filters in Hz, on Slaney's scale: linear, then logarithmic."""
    per_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / per_step, BANDS + 2)
    return np.asarray(np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * per_step)))


@cache
def _filters() -> Floats:
    """Return triangles of equal area, in shape (bins, bands)."""
    edges, hertz = band_edges(), np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    heights = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(heights.clip(0) * 2 / (high - low), np.float32)


_TAPER = (np.hanning(WINDOW + 1)[:-1] / FULL_SCALE).astype(np.float32)


def window_powers(samples: Floats) -> Floats:
    """Return the band powers of each whole window of 16-bit samples, in shape (frames, BANDS)."""
    windows = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
    powers = np.empty((len(windows), BANDS), np.float32)
    for first in range(0, len(windows), _BLOCK):
        block = windows[first : first + _BLOCK]
        spectra = np.fft.rfft((block - block.mean(axis=1, keepdims=True)) * _TAPER)
        powers[first : first + _BLOCK] = (spectra.real**2 + spectra.imag**2) @ _filters()
    return powers


def band_powers(samples: Floats, steps: int) -> Floats:
    """Return two frames for each of `steps` predictions. Frame t is centred on sample t x HOP."""
    padded = np.zeros((2 * steps - 1) * HOP + WINDOW, np.float32)
    kept = samples[: len(padded) - WINDOW // 2]
    padded[WINDOW // 2 :][: len(kept)] = kept
    return window_powers(padded)


def level(powers: Floats) -> float:
    """Return the total power of the loud frames: a geometric mean, weighted by amplitude."""
    totals = powers.sum(axis=1, dtype=float) + QUIETEST
    return float(np.exp(np.average(np.log(totals), weights=np.sqrt(totals))))
