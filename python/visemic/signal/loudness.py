"""Undoing a recording's gain."""

import numpy as np

from visemic.arrays import Floats

USUAL = 2000.0
"""A root mean square at 16-bit scale: 24 dB under full scale."""
_QUIETEST = 10.0
"""Anything quieter is noise in the last bits, which must not be raised to pass for speech."""


def at_usual_loudness(samples: Floats, rate: int) -> Floats:
    """Scale the samples so that their loud stretches have the root mean square `USUAL`.

    The level is a mean over blocks of 20 ms, in decibels. Each block counts by its amplitude, so
    pauses hardly matter, and a click does not set it as it would a peak.
    """
    size = max(1, min(rate // 50, len(samples)))
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    amplitudes = blocks.std(axis=1).astype(float) + 1e-3
    level = np.exp(np.average(np.log(amplitudes), weights=amplitudes)) if len(samples) else 0
    return samples * np.float32(USUAL / max(level, _QUIETEST))
