"""Filling in only those trisemes of a recorded sentence that training never saw."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Offsets
from visemic.errors import VisemicError
from visemic.hmm.state_search import SearchLimitError, StateChain, best_sequence
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion, interpolate
from visemic.mouth.phones import Phone
from visemic.mouth.visemes import trisemes
from visemic.report import SILENT, Reporter
from visemic.talker.corpus import Recording
from visemic.talker.htk.units import frame_ends
from visemic.talker.speech import speech_of
from visemic.talker.talker import Talker
from visemic.talker.triseme.method import Triseme

_ANCHORS = 25
_KERNEL_SECONDS, _KERNEL_POWER, _CONSTANT, _NOISE = 0.07, 1.5, 0.3, 0.01


class Gap(NamedTuple):
    """One unseen triseme. The arrays hold the talker's features, as (frames, features)."""

    triseme: str
    phone: Phone
    frames: range
    """Those of the recording that lie within the phone."""
    recorded: Doubles
    """NaN where the tracker lost the face."""
    generated: Doubles
    straight: Doubles
    """Straight lines between the neighbouring frames, for comparison."""


class Filled(NamedTuple):
    motion: Motion
    """The recorded mouth without head pose, with the frames of the gaps replaced."""
    gaps: list[Gap]


def fill_unseen(
    talker: Talker, recording: Recording, *, alone: bool = False, reporter: Reporter = SILENT
) -> Filled:
    """Hide the frames of every unseen triseme, and generate them from the models and the rest.

    With `alone`, each is hidden by itself, so that it has recorded neighbours even where two unseen
    trisemes adjoin. Frames are hidden before any upsampling, so they cannot reach the result.

    >>> from visemic.talker.corpus import Corpus
    >>> motion, gaps = fill_unseen(visemic.load("anna"), Corpus("corpus").read("s011"))
    >>> gaps[0].generated.shape == (len(gaps[0].frames), 26)
    True
    """
    sentence = _Sentence(talker, recording, reporter)
    recorded, values, gaps = sentence.recorded, sentence.mouth.values.copy(), []
    visible = recorded.tracked
    if not alone:
        visible[[frame for frames in sentence.unseen.values() for frame in frames]] = False
    anchors = np.flatnonzero(visible)
    for run in [[place] for place in sentence.unseen] if alone else sentence.adjoining():
        whole = range(sentence.unseen[run[0]].start, sentence.unseen[run[-1]].stop)
        near = sentence.nearest(anchors, whole)
        made = sentence.fill(near, run, whole)
        values[whole] = sentence.as_mouth(made)
        for place in run:
            frames = sentence.unseen[place]
            straight = interpolate(
                recorded.times[frames], recorded.times[near], recorded.values[near]
            )
            generated = made[frames.start - whole.start : frames.stop - whole.start]
            parts = frames, recorded.values[frames], generated, straight
            gaps.append(Gap(sentence.names[place], sentence.speech.phones[place], *parts))
    return Filled(sentence.mouth._replace(values=values), gaps)


class _Sentence:
    def __init__(self, talker: Talker, recording: Recording, reporter: Reporter) -> None:
        self.mouth = mouth_of(recording.points)
        if not isinstance(talker.method, Triseme):
            raise VisemicError("only a triseme talker fills unseen trisemes", file=talker.folder)
        if not recording.phones or {*self.mouth.columns} != {*talker.manifest.columns}:
            raise VisemicError(f"{recording.name} needs phones, and the talker's own columns")
        self.mouth = self.mouth.select(talker.manifest.columns)
        self._method, self._reporter = talker.method, reporter
        self.speech = speech_of(recording.name, recording.phones)
        features = self._method.coding.features(self.mouth.values)
        self.recorded = Motion((), self.mouth.times, features)
        self._period = self.recorded.period
        self.names = trisemes(self._method.table.visemes(p.name for p in self.speech.phones))
        seen = self._method.seen
        spans = np.searchsorted(self.mouth.times + 1e-6, [p[1:] for p in self.speech.phones])
        self.unseen = {
            place: range(*span)
            for place, span in enumerate(spans.tolist())
            if self.names[place] not in seen and span[0] < span[1]
        }

    def as_mouth(self, features: Doubles) -> Doubles:
        values, layout = self._method.coding.mouth(features), LipLayout.of(self.mouth.columns)
        return layout.kept_apart(values) if layout else values

    def nearest(self, anchors: Offsets, frames: range) -> Offsets:
        """Return the few anchors on each side of these frames."""
        before, after = np.searchsorted(anchors, [frames.start, frames.stop])
        near = np.r_[anchors[:before][-_ANCHORS:], anchors[after:][:_ANCHORS]]
        if not len(near):
            raise VisemicError(f"{self.speech.name} has no frame outside its unseen trisemes")
        return np.asarray(near)

    def fill(self, near: Offsets, run: list[int], frames: range) -> Doubles:
        """Generate the frames of a run of phones, seeing only the recorded frames in `near`."""
        known = Motion((), self.recorded.times[near], self.recorded.values[near])
        by_search = self._method.settings.fill == "search"
        if by_search and (found := self._searched(known, run, frames)) is not None:
            return found
        errors = known._replace(values=known.values - self._free[near])
        return self._free[frames] + _predicted(errors, self.recorded.times[frames])

    @cached_property
    def _rows(self) -> list[int]:
        return self._method.model_rows(self.speech.phones, self._reporter)

    @cached_property
    def _free(self) -> Doubles:
        """The trajectory that the models give unaided, at the recorded frames."""
        trajectory = self._method.trajectory(self.speech, self._reporter)
        times = np.arange(len(trajectory)) / self._method.rate
        return interpolate(self.recorded.times, times, trajectory)

    def adjoining(self) -> list[list[int]]:
        runs: list[list[int]] = []
        for place in self.unseen:
            if runs and self.unseen[runs[-1][-1]].stop == self.unseen[place].start:
                runs[-1].append(place)
            else:
                runs.append([place])
        return runs

    def _searched(self, known: Motion, run: list[int], frames: range) -> Doubles | None:
        """Solve Arb's equations 3 to 11 on the upsampled frames between the recorded ones."""
        method, wanted = self._method, self.recorded.times[frames]
        first, last = wanted[0] - self._period, wanted[-1] + self._period
        times = first + np.arange(1, round((last - first) * method.rate)) / method.rate
        if len(times) < len(run) * method.settings.states:
            self._reporter.notice(f"{self.speech.name}: a gap is too short to search; anchored.")
            return None
        reach = np.arange(len(method.settings.windows) - 1) / method.rate
        before = known.at(first - reach[::-1]).values if frames[0] > 0 else None
        after = known.at(last + reach).values if frames[-1] < len(self.recorded.times) - 1 else None
        phones = [Phone("", 0, self.speech.phones[place].end - times[0]) for place in run]
        ends = frame_ends(phones, method.rate, len(times), method.settings.states)
        chain = StateChain.of_models(method.models, [self._rows[place] for place in run], ends)
        try:
            windows = method.settings.windows
            best = best_sequence(chain, len(times), windows, before=before, after=after)
        except SearchLimitError as limit:
            if limit.best is None:
                raise
            self._reporter.notice(f"{self.speech.name}: {limit.cause}.")
            best = limit.best
        return interpolate(wanted, times, best.trajectory)


def _predicted(errors: Motion, wanted: Doubles) -> Doubles:
    """Predict a freely generated trajectory's errors from those at nearby frames (kriging).

    An error is taken to have a lasting part, such as the head's turn, and a part that fades.
    """

    def covariance(times: Doubles) -> Doubles:
        apart = np.abs(times[:, None] - errors.times)
        return np.asarray(np.exp(-((apart / _KERNEL_SECONDS) ** _KERNEL_POWER)) + _CONSTANT)

    among = covariance(errors.times) + _NOISE * np.eye(len(errors.times))
    return np.asarray(covariance(wanted) @ np.linalg.solve(among, errors.values))
