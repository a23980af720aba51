"""From videos to takes: one person's usable lips, from the front and in step with the sound."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Offsets
from visemic.errors import listing
from visemic.footage.faces.mesh import COLUMNS
from visemic.footage.takes import synchrony
from visemic.footage.takes.observing import Observed
from visemic.footage.takes.people import SAME_PERSON, Person, Verdict, people_in
from visemic.mouth.motion import Motion
from visemic.report import Reporter

_OTHER_PERSON = 0.5
"""One person's portraits from different days correlate from about this much."""


class Speaker(NamedTuple):
    person: Person
    fit: synchrony.Agreement

    @property
    def seconds(self) -> float:
        """For how long the person is seen to speak."""
        return float(self.fit.speaking.sum() * self.person.frontal.period)


class Take(NamedTuple):
    """The arrays have a row for each frame of the video."""

    name: str
    video: Path
    lips: Motion
    """On the sound's clock, with NaN in the frames that are left out."""
    verdicts: Offsets
    place: Doubles
    """x and y of the head's middle, and its radius, in square pixels."""
    lag: float
    """How many seconds late the lips were."""

    def seconds(self, verdict: Verdict = Verdict.KEPT) -> float:
        return float((self.verdicts == verdict).sum() * self.lips.period)


def speakers_in(observed: Observed, predicted: Motion) -> list[Speaker]:
    """Return at least one candidate, with whoever speaks longest first."""
    speakers = []
    for person in people_in(observed) or [_nobody(observed.times)]:
        fit = synchrony.fit(person.frontal, person.kept, predicted)
        speakers.append(
            Speaker(person.without(fit.off_screen, Verdict.SPEECH_FROM_OFF_SCREEN), fit)
        )
    return sorted(speakers, key=lambda speaker: -speaker.seconds)


def _nobody(times: Doubles) -> Person:
    lost = np.full((len(times), len(COLUMNS)), np.nan)
    verdicts = np.full(len(times), Verdict.NO_FACE)
    return Person(np.zeros(1), verdicts, Motion(COLUMNS, times, lost), lost[:, :3], verdicts[:0])


def takes_of(
    videos: Mapping[str, Path],
    speakers: Mapping[str, list[Speaker]],
    same_person: bool,
    reporter: Reporter,
) -> list[Take]:
    """Follow whoever speaks longest in all the footage, or with `same_person` in each video."""
    chosen = {name: found[0] for name, found in speakers.items()}
    heard = [speaker for found in speakers.values() for speaker in found if speaker.seconds]
    if heard and not same_person:
        chosen = _subject_in_each(speakers, _subject(heard), reporter)
    radii = np.hstack([s.person.place[s.person.kept, 2] for s in chosen.values()])
    radius = float(np.median(radii)) if len(radii) else 1.0
    return [_take(name, videos[name], speaker, radius) for name, speaker in chosen.items()]


def _subject(speakers: Sequence[Speaker]) -> Doubles:
    """Return the mean portrait of the person who speaks longest."""
    portraits = np.array([speaker.person.portrait for speaker in speakers])
    weights = (portraits @ portraits.T >= SAME_PERSON) * [speaker.seconds for speaker in speakers]
    mean = weights[weights.sum(axis=1).argmax()] @ portraits
    return np.asarray(mean / np.linalg.norm(mean))


def _subject_in_each(
    speakers: Mapping[str, list[Speaker]], subject: Doubles, reporter: Reporter
) -> dict[str, Speaker]:
    def likeness(speaker: Speaker) -> float:
        return float((speaker.person.portrait * subject).sum())

    chosen, unlike, doubtful = {}, [], []
    for name, found in speakers.items():
        alike = [speaker for speaker in found if likeness(speaker) >= SAME_PERSON]
        best = alike[0] if alike else max(found, key=lambda s: (s.seconds > 0, likeness(s)))
        if best.seconds and likeness(best) < _OTHER_PERSON:
            best = best._replace(person=best.person.without(best.person.kept, Verdict.ANOTHER_FACE))
            unlike.append(name)
        elif best.seconds and not alike:
            doubtful.append(name)
        chosen[name] = best
    if unlike:
        remedy = "If it is the same person, set `same_person`."
        reporter.notice(f"left out, as another person's face: {listing(unlike, 20)}. {remedy}")
    if doubtful:
        remedy = "If it is another person, train without it."
        reporter.notice(f"kept, but the face looks different: {listing(doubtful, 20)}. {remedy}")
    return chosen


def _take(name: str, video: Path, speaker: Speaker, radius: float) -> Take:
    """Leave a lag of up to half a frame, which is within the error of finding it."""
    person, times = speaker.person, speaker.person.frontal.times
    lag = speaker.fit.lag if abs(speaker.fit.lag) > person.frontal.period / 2 + 1e-4 else 0.0
    values = np.where(person.kept[:, None], person.frontal.values * radius, np.nan).round(3)
    lips = Motion(COLUMNS, times - lag, values)
    return Take(name, video, lips, person.verdicts, person.place, lag)
