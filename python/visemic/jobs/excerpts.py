"""The part of a data file that HCopy keeps, and the labels that go with it."""

from __future__ import annotations

import math
from typing import NamedTuple

from visemic.errors import HtkError, with_near_matches
from visemic.labels.label import Label, Transcription
from visemic.signal.features import Features


class TimeRange(NamedTuple):
    """In units of 100 ns. An end of 0 or less counts back from the end of the file."""

    start: float = 0
    end: float = 0


class LabelRange(NamedTuple):
    """Positions from 1, both included; -1 is the last label."""

    first: int
    last: int

    def pick(self, labels: list[Label]) -> tuple[Label, Label]:
        first, last = (n - 1 if n >= 0 else len(labels) + n for n in self)
        if not 0 <= first <= last < len(labels):
            cause = f"there are no labels {self.first} to {self.last} among {len(labels)}"
            raise HtkError(1030, cause, remedy="Count from 1, or back from -1.")
        return labels[first], labels[last]


class Occurrence(NamedTuple):
    name: str
    number: int = 1

    def pick(self, labels: list[Label]) -> tuple[Label, Label]:
        found = [label for label in labels if label.name == self.name]
        if not 1 <= self.number <= len(found):
            known = [label.name for label in labels]
            name = self.name if found else with_near_matches([self.name], known)[0]
            cause = f"there is no occurrence {self.number} of the label {name}"
            raise HtkError(6571, cause, remedy="Check the labels, and `level`.")
        return found[self.number - 1], found[self.number - 1]


class Selection(NamedTuple):
    part: TimeRange | LabelRange | Occurrence
    margin: float = 0
    level: int = 1
    """Of the labels that `part` refers to."""

    def times(self, duration: float, labels: list[Label]) -> TimeRange:
        """Return the start and end, with the margin, within a file that lasts `duration`."""
        if isinstance(self.part, TimeRange):
            start, end = self.part
            end += duration if end <= 0 else 0
        else:
            first, last = self.part.pick(labels)
            start, end = _times_of(first).start, _times_of(last).end
        return TimeRange(max(start - self.margin, 0), min(end + self.margin, duration))


def _times_of(label: Label) -> TimeRange:
    if label.start is None or label.end is None:
        remedy = "Give every label a start and an end."
        raise HtkError(1031, "cutting needs timed labels", token=label.name, remedy=remedy)
    return TimeRange(label.start, label.end)


def duration_of(features: Features) -> float:
    return len(features.frames) * features.period


def cut_frames(features: Features, times: TimeRange) -> Features:
    # The nudge keeps the last sample when the end is a fractional period times the count.
    first, end = (math.floor(time / features.period + 1e-6) for time in times)
    if first >= end:
        cause = (
            f"no frame lies from {times.start:.0f} to {times.end:.0f}, "
            f"in a file that lasts {duration_of(features):.0f}"
        )
        raise HtkError(1030, cause, remedy="Give times in units of 100 ns.")
    return features._replace(frames=features.frames[first:end])


def cut_labels(transcription: Transcription, times: TimeRange) -> Transcription:
    """Keep the labels that lie wholly within `times`, timed from its start."""

    def is_inside(label: Label) -> bool:
        start, end = _times_of(label)
        return times.start <= start and end <= times.end

    return delayed([list(filter(is_inside, labels)) for labels in transcription], -times.start)


def delayed(transcription: Transcription, delay: float) -> Transcription:
    def moved(time: int | None) -> int | None:
        return None if time is None else round(time + delay)

    return [
        [label._replace(start=moved(label.start), end=moved(label.end)) for label in labels]
        for labels in transcription
    ]
