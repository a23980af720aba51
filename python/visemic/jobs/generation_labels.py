"""From HMGenS's label files to the states of each utterance and their durations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Mask, Offsets, Ragged, indices, starts_of
from visemic.errors import HtkError, VisemicError, listing, with_near_matches
from visemic.hmm.duration_models import duration_moments
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.timing import (
    MAX_FRAMES,
    UNTIMED,
    DurationPdfs,
    Visits,
    ends_of_visits,
    fitted_durations,
    free_durations,
)
from visemic.jobs.labels import LabelSource, place_of_row
from visemic.report import Reporter

LABEL_ERROR = 9999
NO_MODEL = 9935

_STATE_LABEL = re.compile(r"(.*)\[(\d{1,5})\]|s(\d{1,5})", re.DOTALL)


class ObeyedTimes(Enum):
    """Which of the labels' times are obeyed."""

    NONE = 0
    PHONES = 1
    STATES = 2


class Pace(NamedTuple):
    times: ObeyedTimes = ObeyedTimes.NONE
    period: float = 50_000
    """Of a frame, in 100 ns."""
    rate: float = 1.0
    """Stretches utterances whose times are not obeyed."""


class Timed(NamedTuple):
    visits: Visits
    durations: Indices
    means: Doubles
    """The mean duration of each visit."""
    frames: Offsets
    """The frames before each visit, counted through all the utterances, and then their total."""


class Sentences:
    """The phones of some label files, whose lines are phones or, with `by_state`, states."""

    def __init__(
        self, source: LabelSource, files: Sequence[str], models: ModelSet, by_state: bool
    ) -> None:
        self.models = models
        self.texts = source.find_all(files)
        self.table = source.parse(self.texts).alternative(0)
        self.file_rows = self.table.alternative_rows
        if empty := np.flatnonzero(np.diff(self.file_rows) == 0).tolist():
            cause = f"there are no labels in {listing([self.texts[i].name for i in empty])}"
            raise HtkError(LABEL_ERROR, cause, remedy="List at least one phone in each.")
        self.names = list(self.table.names)
        self.ids = self.table.ids[0]
        """For each phone, an index into `names`."""
        self.phone_rows: Offsets = np.arange(len(self.ids) + 1)
        """Each phone's first row, and then the number of rows."""
        self.positions = self._group_states() if by_state else None
        self.starts = np.searchsorted(self.phone_rows, self.file_rows)
        """Each file's first phone, and then the number of phones."""

    def error(self, number: int, row: int, cause: str, remedy: str) -> VisemicError:
        file, line = place_of_row(self.texts, self.table, row)
        token = self.table.names[self.table.ids[0][row]]
        return HtkError(number, cause, file=file, line=line, token=token, remedy=remedy)

    def _refuse_any(self, rows: Mask, cause: str, remedy: str) -> None:
        if rows.any():
            raise self.error(LABEL_ERROR, int(rows.argmax()), cause, remedy)

    def _group_states(self) -> Indices:
        """Find the phones among state labels, and return each label's place in its model."""
        matches = [_STATE_LABEL.fullmatch(name) for name in self.names]
        positions = indices([int(m[2] or m[3]) - 2 if m else NONE for m in matches])[self.ids]
        remedy = "With `state_times`, write lines like: 0 500000 sil[2] sil."
        self._refuse_any(positions < 0, "this is not the label of an emitting state", remedy)
        stems: dict[str, int] = {}
        of_name = indices([stems.setdefault((m and m[1]) or "", len(stems)) for m in matches])
        ids = of_name[self.ids]
        if self._names_its_models(list(stems), ids):
            ids = self.table.ids[1]
            is_first = ids >= 0
            unnamed = np.zeros(len(ids), bool)
            unnamed[self.file_rows[:-1]] = ~is_first[self.file_rows[:-1]]
            self._refuse_any(unnamed, "a phone's first state must name its model", remedy)
        else:
            self.names = list(stems)
            is_first = (np.diff(ids, prepend=NONE) != 0) | (np.diff(positions, prepend=0) <= 0)
            is_first[self.file_rows[:-1]] = True
        self.ids = ids[is_first]
        self.phone_rows = np.hstack([np.flatnonzero(is_first), len(ids)])
        return positions

    def _names_its_models(self, stems: list[str], stem_ids: Indices) -> bool:
        """Whether the second level holds the models; HVite -f and Merlin put them in the first."""

        def are_models(names: list[str], ids: Indices) -> bool:
            return all(names[i] in self.models.logical for i in set(ids.tolist()) - {NONE})

        return len(self.table.ids) > 1 and (
            are_models(self.names, self.table.ids[1]) or not are_models(stems, stem_ids)
        )

    def rows_in(self, models: ModelSet, kind: str, phones: Offsets | None = None) -> Indices:
        """Return the model of each phone, or of those given."""
        chosen = np.arange(len(self.ids)) if phones is None else phones
        rows = indices([models.logical.get(name, NONE) for name in self.names])[self.ids[chosen]]
        if len(unknown := chosen[rows == NONE]):
            missing = [self.names[i] for i in dict.fromkeys(self.ids[unknown].tolist())]
            described = listing(with_near_matches(missing, list(models.logical)))
            remedy = "Add them to the list; HHEd's AU makes unseen contexts from trees."
            row = int(self.phone_rows[unknown[0]])
            raise self.error(NO_MODEL, row, f"there is no {kind} for {described}", remedy)
        return rows

    def end_frames(self, period: float) -> Offsets:
        """Return each line's end, or else the next line's start, as a frame or UNTIMED."""
        absent = np.full(self.file_rows[-1], UNTIMED, float)
        starts, ends = (t if len(t) else absent for t in (self.table.starts, self.table.ends))
        following = np.hstack([starts[1:], UNTIMED])
        following[self.file_rows[1:] - 1] = UNTIMED
        times = np.where(ends < 0, following, ends)
        cause = f"this label ends more than {MAX_FRAMES} frames in"
        self._refuse_any(times > MAX_FRAMES * period, cause, "Check the times and `period`.")
        return np.where(times < 0, UNTIMED, np.floor(times / period + 0.5)).astype(np.int64)

    def timed(self, duration_models: ModelSet | None, pace: Pace, reporter: Reporter) -> Timed:
        visits = self._visits(may_skip=pace.times is ObeyedTimes.NONE)
        pdfs = self._duration_pdfs(visits, duration_models, pace, reporter)
        ends = None if pace.times is ObeyedTimes.NONE else self.end_frames(pace.period)
        if ends is None:
            durations = free_durations(visits, pdfs, pace.rate)
        elif pace.times is ObeyedTimes.PHONES:
            durations = fitted_durations(visits, pdfs, ends_of_visits(visits, ends))
        else:
            self._refuse_any(ends < 0, "this state has no end time", "-s needs every state's.")
            durations = fitted_durations(visits, pdfs, ends)
        timed = Timed(visits, durations, pdfs.means, starts_of(durations))
        self._check_lengths(timed, ends if pace.times is ObeyedTimes.PHONES else None, reporter)
        return timed

    def _visits(self, may_skip: bool) -> Visits:
        phones = Ragged(self.rows_in(self.models, "model"), self.starts)
        if self.positions is None:
            return Visits.likeliest(self.models, phones, may_skip)
        visits = Visits(phones, Ragged(self.positions, self.phone_rows))
        sizes = self.models.model_states.lengths[visits.each_visit(phones.values)]
        remedy = "Use the models that these labels were aligned with."
        self._refuse_any(self.positions >= sizes, "the model has no such emitting state", remedy)
        return visits

    def _duration_pdfs(
        self, visits: Visits, duration_models: ModelSet | None, pace: Pace, reporter: Reporter
    ) -> DurationPdfs:
        if duration_models is None:
            loops = visits.self_loops(self.models)
            if pace.times is not ObeyedTimes.STATES and not loops.any():
                cause = "the models have no self-loops to take durations from"
                reporter.notice(f"{cause}: add `duration_mmfs`.")
            return DurationPdfs.of_self_loops(loops)
        means, variances = duration_moments(duration_models)
        sizes = self.models.model_states.lengths[visits.phones.values]
        cause = f"this model has more emitting states than the {means.shape[1]} durations given"
        self._refuse_any(sizes > means.shape[1], cause, "Use matching duration models.")
        rows = visits.each_visit(self.rows_in(duration_models, "duration model"))
        return DurationPdfs(
            means[rows, visits.positions.values], variances[rows, visits.positions.values]
        )

    def phone_ends(self, timed: Timed) -> Indices:
        """Return the frame of its utterance at which each phone ends."""
        firsts = timed.frames[timed.visits.utterance_starts[:-1]]
        ends = timed.frames[timed.visits.positions.starts[1:]]
        return indices(ends - np.repeat(firsts, np.diff(self.starts)))

    def _check_lengths(self, timed: Timed, ends: Offsets | None, reporter: Reporter) -> None:
        lengths = np.diff(timed.frames[timed.visits.utterance_starts])
        if lengths.max() > MAX_FRAMES:
            cause = f"the utterance would last more than {MAX_FRAMES} frames"
            file, remedy = self.texts[lengths.argmax()].file, "Split it, or check the models."
            raise HtkError(LABEL_ERROR, cause, file=file, remedy=remedy)
        if ends is None:
            return
        if len(late := np.flatnonzero((ends >= 0) & (self.phone_ends(timed) > ends))):
            file, line = place_of_row(self.texts, self.table, int(late[0]))
            others = f", as are {len(late) - 1} more" if len(late) > 1 else ""
            text = f"{file}, line {line}: the phone is too short for its states{others}"
            reporter.warn(LABEL_ERROR, text)
