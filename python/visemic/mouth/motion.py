"""Named channels over time, and the speech that goes with them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Mask, Offsets
from visemic.mouth.phones import Phone
from visemic.signal.waveform import Sound

VISEMES = tuple("sil PP FF TH DD kk CH SS nn RR aa E I O U".split())
"""The Oculus visemes."""
ARTICULATION = ("jaw", "rounding", *VISEMES)
"""The jaw's opening and the lips' rounding, from 0 to 1, and the probability of each viseme."""


class Motion(NamedTuple):
    """Point coordinates, or any other channels. A frame that the tracker lost holds NaN."""

    columns: tuple[str, ...]
    times: Doubles
    """Seconds, rising; not always evenly."""
    values: Doubles
    """Shape (frames, columns)."""

    @property
    def period(self) -> float:
        """The usual time between frames."""
        steps = np.sort(self.times[1:] - self.times[:-1])
        if not len(steps):
            return 0.0
        # Times rounded in a file alternate about the true step, so the median alone is off.
        return float(steps[steps < 1.5 * steps[(len(steps) - 1) // 2]].mean())

    @property
    def duration(self) -> float:
        """When the last frame ends."""
        return float(self.times[-1]) + self.period

    @property
    def tracked(self) -> Mask:
        return np.asarray(np.isfinite(self.values).all(axis=1))

    def select(self, columns: Sequence[str]) -> Motion:
        wanted = tuple(columns)
        return Motion(wanted, self.times, self.values[:, _places(wanted, tuple(self.columns))])

    def at(self, times: ArrayLike) -> Motion:
        """Interpolate linearly between the tracked frames, holding the first and the last."""
        tracked, wanted = self.tracked, np.asarray(times, float)
        values = interpolate(wanted, self.times[tracked], self.values[tracked])
        return Motion(self.columns, wanted, values)


@lru_cache
def _places(wanted: tuple[str, ...], columns: tuple[str, ...]) -> Offsets:
    numbers = {name: number for number, name in enumerate(columns)}
    return np.array([numbers[name] for name in wanted], np.int64)


class Animation(NamedTuple):
    """What a talker makes of one utterance."""

    name: str
    motion: Motion
    phones: Sequence[Phone] = ()
    sound: Sound | None = None
    articulation: Motion | None = None
    """What the talker heard the mouth do, in the columns `ARTICULATION`, if it can tell."""
    text: str | None = None
    """The words as they were typed."""
    strength: float = 1.0
    """`motion` has been scaled by this. Exports scale what they add from the phones likewise."""


def frame_times(duration: float, rate: float) -> Doubles:
    """Return the times of the frames that start before `duration`; there is at least one."""
    return np.arange(max(1, int(np.ceil(duration * rate - 1e-6)))) / rate


def interpolate(wanted: Doubles, times: Doubles, values: Doubles) -> Doubles:
    """Apply `np.interp` to all the columns of `values` at once."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before = place.astype(int)
    after = np.minimum(before + 1, len(times) - 1)
    share = (place - before)[:, None]
    return np.asarray(values[before] + share * (values[after] - values[before]))


def without_ripple(values: Doubles) -> Doubles:
    """Remove the zigzag between odd and even frames, which centred delta windows cannot see."""
    padded = np.pad(values, ((1, 1), (0, 0)), mode="edge")
    return (padded[:-2] + 2 * values + padded[2:]) / 4
