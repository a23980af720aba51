"""A sequence of feature vectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.signal.kinds import Kind

TICKS_PER_SECOND = 10_000_000
"""HTK counts time in units of 100 ns."""


Samples = NDArray[np.int16 | np.float32]
"""Sound at 16-bit scale, as it is first read."""


class Features(NamedTuple):
    frames: Floats
    """C-contiguous, of shape (frames, values). A waveform has one column, at 16-bit scale."""
    period: float
    """The time between frames, in units of 100 ns. Only a waveform's can be fractional."""
    kind: Kind
    """Without _C and _K, which belong to files."""


def empty_frames(count: int, width: int) -> Floats:
    """Like `np.empty`, but reusing the memory of frames that were dropped.

    The first touch of a fresh page costs more than reading and checking what goes in it.
    """
    return kernels.recycled(count, width)


def all_finite(frames: Floats) -> bool:
    """Tell whether every value is finite, without the array of flags that `np.isfinite` makes."""
    return kernels.all_finite(frames)


def take_columns(frames: Floats, columns: list[int]) -> Floats:
    taken = empty_frames(len(frames), len(columns))
    return np.take(frames, columns, axis=1, out=taken, mode="clip")  # "raise" would buffer
