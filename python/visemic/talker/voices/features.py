"""The features that PocketSphinx's acoustic model was trained on."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from visemic._kernels.voices import suppress_noise
from visemic.arrays import Doubles, Floats, Mask
from visemic.formats.sphinx import CEPSTRA
from visemic.signal.filterbank import hertz, mel
from visemic.signal.loudness import at_usual_loudness
from visemic.signal.smoothing import running_mean

SAMPLE_RATE, FRAME_RATE = 16000, 100
HOP = SAMPLE_RATE // FRAME_RATE

_WINDOW, _FFT_SIZE, _PRE_EMPHASIS = 410, 512, 0.97
_CHANNELS, _LOWEST, _HIGHEST, _LIFTER = 25, 130, 6800, 22
_NOISE = 8.0
"""48 dB under the speech. The models never met the exact zeros of a synthesiser's pauses."""
_DELTA_SCALE = 0.85
"""Damped deltas suit clipped and synthetic speech better."""
_BLOCK, _PITCH_WINDOW = 10 * FRAME_RATE, 4 * HOP
_LOUD_RANGE, _NEAR_SPEECH, _MEAN_REACH = 20, FRAME_RATE, 10 * FRAME_RATE


def prepared(samples: Floats) -> Floats:
    """Return the samples at a usual level, over a faint noise."""
    noise = np.random.default_rng(0).standard_normal(len(samples), np.float32)
    return np.asarray(at_usual_loudness(samples, SAMPLE_RATE) + _NOISE * noise)


def power_spectra(samples: Floats, first: int = 0) -> Floats:
    """Return up to ten seconds of frames, from frame `first`; shape (frames, bins)."""
    count = min(_BLOCK, len(samples) // HOP - first)
    start, size = first * HOP, (count - 1) * HOP + _WINDOW
    part = samples[max(start - 1, 0) : start + size]
    emphasised = (part - _PRE_EMPHASIS * np.pad(part[:-1], (1, 0)))[bool(start) :]
    padded = np.pad(emphasised, (0, size - len(emphasised)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::HOP]
    spectra = np.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), _FFT_SIZE)
    return np.asarray(spectra.real**2 + spectra.imag**2)


def cepstra_of(blocks: Iterable[Floats], warp: float) -> Floats:
    """Return the cepstra of blocks of power spectra, with the filters' frequencies times `warp`."""
    powers = np.concatenate([block @ _mel_filters(warp) for block in blocks], dtype=float)
    suppress_noise(powers)
    return (np.log(powers + 1e-4) @ _cosine_transform()).astype(np.float32)


def cepstra(samples: Floats, warp: float) -> Floats:
    """Return shape (frames, cepstra)."""
    starts = range(0, len(samples) // HOP, _BLOCK)
    return cepstra_of((power_spectra(samples, first) for first in starts), warp)


def streams(frames: Floats) -> Floats:
    """Return centred cepstra, deltas and accelerations; shape (streams, frames, cepstra)."""
    centred = frames - _local_means(frames)
    padded = np.pad(centred, ((3, 3), (0, 0)), "edge")
    deltas = _DELTA_SCALE * (padded[4:] - padded[:-4])
    return np.stack([centred, deltas[1:-1], deltas[2:] - deltas[:-2]])


def loud_frames(frames: Floats) -> Mask:
    """Tell which cepstra are within 17 dB of the loudest tenth of a second."""
    levels = frames[:, 0]
    return np.asarray(levels > np.sort(levels)[-10:].min(initial=np.inf) - _LOUD_RANGE)


def median_pitch(samples: Floats) -> float:
    """Return the usual pitch of the loudest frames in Hz, by autocorrelation."""
    frames = samples[: len(samples) // _PITCH_WINDOW * _PITCH_WINDOW].reshape(-1, _PITCH_WINDOW)
    loudest = frames[np.argsort(frames.var(axis=1))[-max(min(len(frames) // 4, 200), 1) :]]
    correlations = np.fft.irfft(abs(np.fft.rfft(loudest, 2 * _PITCH_WINDOW)) ** 2)
    shortest, longest = SAMPLE_RATE // 600, SAMPLE_RATE // 60
    periods = shortest + correlations[:, shortest:longest].argmax(axis=1)
    return float(SAMPLE_RATE / np.median(periods))


def _local_means(frames: Floats) -> Floats:
    """Average the frames that are near speech, so that long silences change nothing."""
    is_loud = loud_frames(frames)[:, None]
    weights = (running_mean(is_loud.astype(float), _NEAR_SPEECH) > 1e-6) + 1e-4
    sums = running_mean(np.hstack([weights * frames, weights]), _MEAN_REACH)
    return (sums[:, :-1] / sums[:, -1:]).astype(np.float32)


@cache
def _mel_filters(warp: float) -> Floats:
    """Return triangles of unit area whose corners lie on bins; shape (bins, channels)."""
    step = SAMPLE_RATE / _FFT_SIZE
    inside = min(warp, SAMPLE_RATE / 2 / _HIGHEST)
    lowest, highest = mel([_LOWEST * inside, _HIGHEST * inside])
    corners = warp / inside * hertz(np.linspace(lowest, highest, _CHANNELS + 2))
    corners = np.floor(corners / step + 0.5) * step
    # A high voice's top channels lie above the sound, and repeat the last one that is within it.
    channels = np.arange(_CHANNELS).clip(0, np.count_nonzero(corners <= SAMPLE_RATE / 2) - 3)
    left, centre, right = corners[channels], corners[channels + 1], corners[channels + 2]
    bins = step * np.arange(_FFT_SIZE // 2 + 1)[:, None]
    heights = np.minimum((bins - left) / (centre - left), (right - bins) / (right - centre))
    return np.asarray(heights.clip(0) * 2 / (right - left), np.float32)


@cache
def _cosine_transform() -> Doubles:
    """Return the orthonormal transform with its lifter; shape (channels, cepstra)."""
    orders = np.arange(CEPSTRA)
    cosines = np.cos(np.pi / _CHANNELS * np.outer(np.arange(_CHANNELS) + 0.5, orders))
    lifter = 1 + _LIFTER / 2 * np.sin(np.pi * orders / _LIFTER)
    return np.asarray(cosines * lifter * np.sqrt(np.where(orders, 2, 1) / _CHANNELS))
