"""Whisper's mel spectrogram, which both pretrained networks take."""

from functools import cache

import numpy as np

from visemic._kernels import neural
from visemic.arrays import Doubles, Floats
from visemic.parallel.blas import on_threads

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
    """Return triangles of equal area, with rows for each bin's real and imaginary part."""
    edges, hertz = band_edges(), np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[:, None]
    low, middle, high = edges[:-2], edges[1:-1], edges[2:]
    heights = np.minimum((hertz - low) / (middle - low), (high - hertz) / (high - middle))
    return np.asarray(heights.clip(0) * 2 / (high - low), np.float32).repeat(2, axis=0)


@cache
def _fourier_basis() -> Floats:
    """Return the matrix that removes a window's mean, tapers it and takes its Fourier transform.

    Its columns give each bin's real and imaginary part in turn.
    """
    taper = np.hanning(WINDOW + 1)[:-1] / FULL_SCALE
    basis = np.fft.rfft(np.diag(taper)).view(float)
    return padded((basis - basis.mean(axis=0)).astype(np.float32))


def padded(matrix: Floats) -> Floats:
    """Add the columns of zeros that the kernels' matrix product needs."""
    if not (lacking := -matrix.shape[-1] % neural.COLUMN_MULTIPLE):
        return matrix
    return np.concatenate([matrix, np.zeros((*matrix.shape[:-1], lacking), np.float32)], axis=-1)


def window_powers(samples: Floats) -> Floats:
    """Return the band powers of each whole window of 16-bit samples, in shape (frames, BANDS)."""
    parts = neural.window_products(samples, HOP, _fourier_basis())
    parts *= parts
    return neural.window_products(parts, parts.shape[1], _filters())


def band_powers(samples: Floats, steps: int) -> Floats:
    """Return two frames for each of `steps` predictions. Frame t is centred on sample t x HOP."""

    def block(first: int) -> Floats:
        start = first * HOP - WINDOW // 2
        stretch = np.zeros((min(_BLOCK, 2 * steps - first) - 1) * HOP + WINDOW, np.float32)
        kept = samples[max(start, 0) : start + len(stretch)]
        stretch[max(-start, 0) :][: len(kept)] = kept
        return window_powers(stretch)

    return np.vstack([*on_threads(block, range(0, 2 * steps, _BLOCK))])


def level(powers: Floats) -> float:
    """Return the total power of the loud frames: a geometric mean, weighted by amplitude."""
    totals = powers.sum(axis=1, dtype=float) + QUIETEST
    return float(np.exp(np.average(np.log(totals), weights=np.sqrt(totals))))
