"""Who is seen in a take, and in which frames each one's mouth can be measured."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter1d, median_filter, rank_filter

from visemic.arrays import Doubles, Mask, Offsets
from visemic.footage.faces.mesh import COLUMNS, LAYOUT
from visemic.footage.takes.observing import Observed
from visemic.mouth.motion import Motion

SAME_PERSON = 0.7
"""Portraits correlate over 0.8 within one sitting. Those of two people seldom reach 0.65."""

_MOST_PEOPLE = 4
_WIDEST_YAW, _STEEPEST_PITCH = 35, 30
_SHORTEST_SHOT, _MARGIN = 0.5, 0.1
_LEAST_CHANGE, _LEAST_JUMP, _SPIKE = 2.0, 0.05, 3
"""A cut changes the picture by grey levels, or moves the head by radii, far more than usual."""
_LEAST_COVER, _COVER, _USUAL_SHARE, _RIDGE = 0.06, 3.2, 0.3, 5


class Verdict(IntEnum):
    """What becomes of a frame."""

    KEPT = 0
    NO_FACE = 1
    ANOTHER_FACE = 2
    CUT = 3
    TURNED_HEAD = 4
    COVERED_MOUTH = 5
    SPEECH_FROM_OFF_SCREEN = 6

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Person(NamedTuple):
    """One person throughout a take. `verdicts`, `frontal` and `place` are by frame."""

    portrait: Doubles
    """A unit vector. The product of two tells how alike the faces are."""
    verdicts: Offsets
    frontal: Motion
    place: Doubles
    rows: Offsets
    """Those of the observations that show this person."""

    @property
    def kept(self) -> Mask:
        return np.asarray(self.verdicts == Verdict.KEPT)

    @property
    def prominence(self) -> float:
        """How much of the video they take up: the head's radius, summed over the frames."""
        return float(np.nansum(self.place[:, 2]))

    def without(self, frames: Mask, verdict: Verdict) -> Person:
        return self._replace(verdicts=np.where(frames & self.kept, verdict, self.verdicts))


def people_in(observed: Observed) -> list[Person]:
    """Return those who are seen longest. Each shot goes to the first person whom it resembles."""
    groups = list[tuple[Doubles, list[Offsets]]]()
    for shot in sorted(shots_in(observed), key=len, reverse=True):
        portrait = _portrait(observed, shot)
        for known, shots in groups:
            is_apart = not np.isin(observed.frame[shot], observed.frame[np.hstack(shots)]).any()
            if known @ portrait >= SAME_PERSON and is_apart:
                shots.append(shot)
                break
        else:
            groups.append((portrait, [shot]))
    groups.sort(key=lambda group: -sum(map(len, group[1])))
    return [_person(observed, shots) for _, shots in groups[:_MOST_PEOPLE]]


def widened(frames: Mask, seconds: float, period: float) -> Mask:
    """Add the frames that are within some seconds of those marked."""
    return np.asarray(maximum_filter1d(frames, 2 * round(seconds / max(period, 1e-3)) + 1))


def shots_in(observed: Observed) -> Iterator[Offsets]:
    """Yield the rows of each track between two cuts."""
    cuts = _spikes(observed.change, _LEAST_CHANGE)
    for track in np.unique(observed.track):
        rows = np.flatnonzero(observed.track == track)
        place = observed.place[rows]
        jumps = np.linalg.norm(np.diff(place, axis=0, prepend=place[:1]), axis=1) / place[:, 2]
        is_cut = cuts[observed.frame[rows]] | _spikes(jumps, _LEAST_JUMP)
        yield from np.split(rows, np.flatnonzero(is_cut[1:]) + 1)


def _spikes(values: Doubles, least: float) -> Mask:
    """Compare each value with the third largest near it, so that a flash gives two spikes."""
    return np.asarray(values > least + _SPIKE * rank_filter(values, -3, 11, mode="constant"))


def _is_turned(angles: Doubles) -> Mask:
    return np.asarray((np.abs(angles[:, :2]) > (_WIDEST_YAW, _STEEPEST_PITCH)).any(axis=1))


def _portrait(observed: Observed, rows: Offsets) -> Doubles:
    """Average the most frontal half of the frames, and take out the lighting."""
    turns = np.linalg.norm(observed.angles[rows, :2], axis=1)
    mean = np.log(observed.portrait[rows[turns <= np.median(turns)]].mean(axis=0) + 10)
    detail = mean - gaussian_filter(mean, 2)
    even = (detail / np.sqrt(gaussian_filter(detail**2, 4) + 1e-4)).ravel()
    return np.asarray(even / (np.linalg.norm(even) + 1e-9))


def _person(observed: Observed, shots: list[Offsets]) -> Person:
    count, rows = len(observed.times), np.hstack(shots)
    frontal = Motion(COLUMNS, observed.times, np.full((count, len(COLUMNS)), np.nan))
    verdicts, place = np.full(count, Verdict.NO_FACE), np.full((count, 3), np.nan)
    verdicts[observed.frame.astype(int)] = Verdict.ANOTHER_FACE
    frames, period = observed.frame[rows], frontal.period
    frontal.values[frames], place[frames] = observed.frontal[rows], observed.place[rows]
    for shot in shots:
        verdicts[observed.frame[shot]] = _verdicts(observed, shot, period)
    return Person(_portrait(observed, rows), verdicts, frontal, place, rows)


def _verdicts(observed: Observed, shot: Offsets, period: float) -> Offsets:
    frames, turned = observed.frame[shot], _is_turned(observed.angles[shot])
    at_a_cut = np.full(len(shot), len(shot) * period < _SHORTEST_SHOT)
    at_a_cut[0] |= frames[0] > 0
    at_a_cut[-1] |= frames[-1] < len(observed.times) - 1
    faults = {
        Verdict.TURNED_HEAD: turned,
        Verdict.COVERED_MOUTH: (cover(observed, shot) > 1) | ~observed.is_in_view[shot],
        Verdict.CUT: at_a_cut,
    }
    return np.select([widened(f, _MARGIN, period) for f in faults.values()], list(faults))


def cover(observed: Observed, shot: Offsets) -> Doubles:
    """Return how odd the mouth looks in each frame. Over 1, it may be covered.

    The mesh invents lips behind a hand, but they then have other colours than usual.
    What is usual depends on the head's pose and the mouth's size, by a ridge regression.
    """
    logs = np.log(observed.colours[shot] + 20.0)
    colours = (logs[:, 1:] - logs[:, :1]).reshape(len(shot), -1)
    causes = np.hstack([observed.angles[shot], LAYOUT.size(observed.frontal[shot].astype(float))])
    causes = (causes - causes.mean(axis=0)) / (causes.std(axis=0) + 1e-6)
    colours -= np.median(colours, axis=0)
    distances = np.abs(colours).mean(axis=1)
    usual = distances <= 2 * np.quantile(distances, _USUAL_SHARE)
    scatter = causes[usual].T @ causes[usual] + _RIDGE * np.eye(causes.shape[1])
    expected = causes @ np.linalg.solve(scatter, causes[usual].T @ colours[usual])
    # Tightly pressed lips look unusual too, but only for a frame or two.
    distances = median_filter(np.abs(colours - expected).mean(axis=1), 5)
    return np.asarray(distances / max(_LEAST_COVER, _COVER * np.quantile(distances, _USUAL_SHARE)))
