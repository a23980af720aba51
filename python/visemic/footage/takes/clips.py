"""Dividing takes into the clips of a corpus, some of which are held out of training."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.footage.takes.selection import Take
from visemic.formats.audio import waveform_of
from visemic.mouth.contours import mouth_size
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.talker.corpus.clips import SHORTEST_PIECE

_SHARE, _LARGEST_SHARE, _FEWEST_SECONDS, _MOST_SECONDS = 0.1, 0.25, 4, 20
_SHORTEST_PART = 1.5
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_SLACK = 0.08
"""Seconds of sound at either end that need no frames."""
_REACH = 0.5
"""A take is divided where its lips move least, within this many seconds of the wanted time."""


class Excerpt(NamedTuple):
    """A take, or its first or last part. Times are on the clock of its sound."""

    name: str
    take: Take
    start: float = 0.0
    end: float = np.inf
    is_held_out: bool = False

    def seconds(self) -> float:
        """Return how much of it is usable."""
        lips = self.take.lips
        inside = (lips.times >= self.start) & (lips.times < self.end)
        return float((inside & lips.tracked).sum() * lips.period)

    def sound(self) -> tuple[Floats, int]:
        """Return the samples and their rate."""
        whole = waveform_of(self.take.video)
        first, stop = (round(min(t, whole.duration) * whole.rate) for t in (self.start, self.end))
        return whole.samples(whole.rate)[first:stop], whole.rate

    def lips(self, duration: float) -> Motion:
        """Return frames for a sound of some length. They are lost where the video has none."""
        columns, times, values = self.take.lips
        times, period = times - self.start, self.take.lips.period
        before = np.arange(times[0] - period, -period / 2, -period)[::-1]
        after = np.arange(times[-1] + period, duration, period)
        before, after = (gap if len(gap) * period > _SLACK else gap[:0] for gap in (before, after))
        times = np.hstack([before, times, after])
        values = np.pad(values, ((len(before), len(after)), (0, 0)), constant_values=np.nan)
        inside = (times > -period / 2) & (times < duration)
        return Motion(columns, times[inside].round(5), values[inside])

    def labels(self, labels: Sequence[Phone]) -> list[Phone]:
        """Return this part of the take's labels."""
        return [
            Phone(name, max(start, self.start) - self.start, min(end, self.end) - self.start)
            for name, start, end in labels
            if end > self.start + 1e-3 and start < self.end - 1e-3
        ]


def divided(takes: Sequence[Take]) -> list[Excerpt]:
    """Hold out whole takes from all through the footage, and then the end of one if need be."""
    usable = [take for take in takes if take.seconds() >= SHORTEST_PIECE]
    total = sum(take.seconds() for take in usable)
    wanted = min(max(_SHARE * total, _FEWEST_SECONDS), _LARGEST_SHARE * total, _MOST_SECONDS)
    excerpts, names = list[Excerpt](), {take.name.casefold() for take in takes}
    # Neighbouring takes say similar things. Steps of the golden ratio spread any number evenly.
    for number in np.argsort(np.arange(len(usable))[::-1] * _GOLDEN_RATIO % 1):
        take = usable[number]
        if wanted < _SHORTEST_PART:
            excerpts.append(Excerpt(take.name, take))
        elif take.seconds() < wanted + _SHORTEST_PART:
            excerpts.append(Excerpt(take.name, take, is_held_out=True))
        else:
            time, name = _division(take, wanted), f"{take.name}-end"
            while name.casefold() in names:
                name += "-end"
            last = Excerpt(name, take, start=time, is_held_out=True)
            excerpts += [Excerpt(take.name, take, end=time), last]
        wanted -= take.seconds()
    return sorted(excerpts, key=lambda excerpt: excerpt.name)


def _division(take: Take, seconds: float) -> float:
    """Return a time after which there are about so many usable seconds."""
    times, tracked = take.lips.times, take.lips.tracked
    wanted = times[tracked][-round(seconds / take.lips.period)]
    speed = np.nan_to_num(np.abs(np.gradient(mouth_size(take.lips)[:, 0])))
    activity = np.convolve(speed, np.ones(5), "same")
    return round(float(times[np.where(abs(times - wanted) < _REACH, activity, np.inf).argmin()]), 2)
