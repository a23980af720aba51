"""Bringing out the lips' brief closures in a whole recording. A live stream cannot wait for it."""

import numpy as np

from visemic.arrays import Doubles

_PEAK_GAIN, _AROUND_GAIN, _AROUND = 1.5, 0.75, 7
_NARROWEST, _USUAL_NARROWEST, _CORRECTED, _GREATEST_SHIFT = 10, 0.63, 0.5, 0.15
"""A percentile of the opening; its usual value; and how far a voice's own is moved towards that."""
_NEARLY_SHUT = 0.45


def sharpened(touching: Doubles) -> Doubles:
    """Raise the brief peaks in the probability that the lips touch, and lower the rest."""
    taper = np.hanning(2 * _AROUND + 1)
    around = np.convolve(np.pad(touching, _AROUND, "edge"), taper / taper.sum(), "valid")
    return np.asarray(_PEAK_GAIN * touching - _AROUND_GAIN * around)


def opening_shift(spoken: Doubles) -> float:
    """Return what to add to the openings of a voice that is heard as always too open or shut."""
    if not len(spoken):
        return 0
    shift = _CORRECTED * (_USUAL_NARROWEST - np.percentile(spoken, _NARROWEST))
    return float(np.clip(shift, -_GREATEST_SHIFT, _GREATEST_SHIFT))


def prolonged(opening: Doubles) -> Doubles:
    """Make each closure last two steps, so that it does not fall between frames at 25 a second."""
    padded, result = np.pad(opening, 1, "edge"), opening.copy()
    before, after = padded[:-2], padded[2:]
    dips = np.flatnonzero((opening < np.minimum(before, after)) & (opening < _NEARLY_SHUT))
    result[dips + np.where(before < after, -1, 1)[dips]] = opening[dips]
    return result
