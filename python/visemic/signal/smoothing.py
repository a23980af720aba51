"""Low-pass filters that delay nothing."""

import numpy as np

from visemic.arrays import Doubles


def butterworth(values: Doubles, cutoff: float, rate: float) -> Doubles:
    """Filter each column with the gain of a second-order Butterworth filter, and no phase shift.

    The gain at frequency f is `1 / sqrt(1 + (f / cutoff) ** 4)`. A causal filter would make the
    lips late, and running one both ways would square the gain. The ends are mirrored.
    """
    mirrored = np.concatenate([values, values[::-1]])
    gain = (1 + (np.fft.rfftfreq(len(mirrored), 1 / rate) / cutoff) ** 4) ** -0.5
    return np.fft.irfft(np.fft.rfft(mirrored, axis=0) * gain[:, None], axis=0)[: len(values)]


def running_mean(values: Doubles, reach: int) -> Doubles:
    """Average each row with those that exist up to `reach` rows before and after it."""
    sums = np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0)
    places = np.arange(len(values))
    first, last = np.maximum(places - reach, 0), np.minimum(places + reach + 1, len(values))
    return np.asarray((sums[last] - sums[first]) / (last - first)[:, None])
