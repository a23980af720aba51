"""Aligning whole data files with the models that their labels name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices, starts_of
from visemic.errors import HtkError, listing, with_near_matches
from visemic.formats.script import DataFile
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.trellis import Outcome, Trellis, Utterance
from visemic.jobs.training_data import TrainingData
from visemic.report import Reporter
from visemic.signal.features import Features


class Durations(NamedTuple):
    """Duration models, and their `duration_scores`."""

    models: ModelSet
    scores: Doubles
    scores_last_state: bool = True


class Aligned(NamedTuple):
    """The files of one batch that have a path."""

    files: list[DataFile]
    rows: Ragged[np.int64]
    """Each file's labels, among those of all the files."""
    frames: list[int]
    periods: list[float]
    outcomes: list[Outcome]

    @property
    def log_likelihoods(self) -> list[float]:
        return [outcome.log_likelihood for outcome in self.outcomes]

    @property
    def duration_moments(self) -> Doubles:
        """Those of every state of every label."""
        return np.concatenate(
            [each.duration_moments for each in self.outcomes if each.duration_moments is not None]
        )


class Transcripts:
    """The labels of every data file, checked against the models before any data is read."""

    def __init__(
        self,
        data: TrainingData,
        models: ModelSet,
        durations: Durations | None = None,
        confined: bool = False,
        trained: Sequence[ModelSet] = (),
    ) -> None:
        """With `confined`, each model keeps to the times of its label, if that has any.

        In two-model re-estimation, `trained` holds the HMMs and any duration models that are
        being trained, and the others only align.
        """
        self._data = data.for_models(models, 7350)
        self._durations = durations
        self._ends: dict[float, Indices] = {}
        self.table = data.labels.table_of(file.name for file in data.files)
        self._confined = confined and len(self.table.ends) > 0
        self.models = self._models_of(models, "model")
        self._check_tee_models(models)
        if durations:
            self.duration_models = self._models_of(durations.models, "duration model")
            self._check_sizes(models, durations.models.streams)
        self._trained = None
        if trained:
            self._trained = self._models_of(trained[0], "model")
            sizes = trained[0].model_states.lengths[self._trained]
            cause = "the model and its alignment model have different numbers of states"
            wrong = sizes != models.model_states.lengths[self.models]
            self._refuse(wrong, 7030, cause, "Use alignment models of the same topology.")
        if durations:
            self.trained_durations = (
                self._models_of(trained[1], "duration model") if trained else self.duration_models
            )

    def attempt(
        self, trellis: Trellis, failures: list[str], reporter: Reporter
    ) -> Iterator[Aligned]:
        """Yield the files that can be aligned, and add the others to `failures`."""
        done, total = 0, len(self._data.files)
        bounds = self.table.alternative_rows.tolist()
        for batch in self._data.loader.batches_for_threads(self._data.files):
            utterances = {
                index: self._utterance(slice(bounds[index], bounds[index + 1]), file, features)
                for index, (file, features) in enumerate(batch, done)
                if bounds[index] < bounds[index + 1]
            }
            outcomes = dict(zip(utterances, trellis.run(list(utterances.values())), strict=True))
            found = []
            for index, (file, (frames, period, _)) in enumerate(batch, done):
                if (outcome := outcomes.get(index)) is None or not outcome.is_aligned:
                    failures.append(f"{file.name} ({_reason(outcome, len(frames))})")
                    continue
                found.append((file, index, len(frames), period, outcome))
                if outcome.forced_beam:
                    beam = f"a beam of {outcome.forced_beam:g}"
                    reporter.notice(f"{file.name} is long, so it was searched with {beam}")
            if found:
                files, numbers, *rest = map(list, zip(*found, strict=True))
                yield Aligned(files, self._rows_of(numbers), *rest)
            done += len(batch)
            reporter.progress("aligning", done, total)

    def _rows_of(self, files: list[int]) -> Ragged[np.int64]:
        bounds = self.table.alternative_rows
        lengths = bounds[1:][files] - bounds[files]
        return Ragged(self.table.sequences().positions(files), starts_of(lengths))

    def _utterance(self, rows: slice, file: DataFile, features: Features) -> Utterance:
        ends = durations = None
        if self._confined and self.table.ends[rows].max() >= 0:
            ends = self._end_frames(features.period)[rows]
        if self._durations:
            durations = self._durations.scores.take(self.duration_models[rows], axis=0)
            if not self._durations.scores_last_state:
                durations[-1, -1, 1:3] = 0
            durations = durations.reshape(-1, 4)
        trained = None if self._trained is None else self._trained[rows]
        summed = self._data.partner_frames(file, features)
        return Utterance(features.frames, self.models[rows], ends, durations, trained, summed)

    def _end_frames(self, period: float) -> Indices:
        if period not in self._ends:
            frames = np.minimum(self.table.ends / period + 0.5, 2**30)
            self._ends[period] = indices(np.where(self.table.ends < 0, -1, frames))
        return self._ends[period]

    def _models_of(self, models: ModelSet, what: str) -> Indices:
        rows = indices([models.logical.get(name, NONE) for name in self.table.names])
        found = rows[self.table.ids[0]]
        if (found == NONE).any():
            ids = dict.fromkeys(self.table.ids[0][found == NONE].tolist())
            missing = with_near_matches([self.table.names[i] for i in ids], list(models.logical))
            cause = f"these labels have no {what}: {listing(missing, 1000)}"
            self._refuse(found == NONE, 7321, cause, "Add them to the list, or correct the labels.")
        return found

    def _check_tee_models(self, models: ModelSet) -> None:
        exits = (
            models.transitions.starts[models.model_transitions] + models.model_states.lengths + 1
        )
        is_tee = models.transitions.values[exits][self.models] > 0
        is_edge = np.zeros(len(is_tee) + 1, bool)
        is_edge[self.table.alternative_rows] = True
        cause = "a tee model may not begin or end a transcription, or follow another"
        misplaced = is_tee & (is_edge[:-1] | is_edge[1:] | np.roll(is_tee, 1))
        self._refuse(misplaced, 7332, cause, "Remove the label, or use a model with no skip.")

    def _check_sizes(self, models: ModelSet, states: int) -> None:
        cause = f"the duration models are for {states} emitting states, and this model is not"
        wrong = models.model_states.lengths[self.models] != states
        self._refuse(wrong, 7030, cause, "Use the duration models made for these HMMs.")

    def _refuse(self, is_wrong: np.ndarray, number: int, cause: str, remedy: str) -> None:
        """Raise an error at the first label that is wrong, if there is one."""
        if not is_wrong.any():
            return
        row = int(is_wrong.argmax())
        file = int(np.searchsorted(self.table.alternative_rows, row, "right")) - 1
        position = row - int(self.table.alternative_rows[file])
        path, line = self._data.labels.place(self._data.files[file].name, position)
        token = self.table.names[self.table.ids[0][row]]
        raise HtkError(number, cause, file=path, line=line, token=token, remedy=remedy)


def _reason(outcome: Outcome | None, frames: int) -> str:
    if outcome is None:
        return "it has no labels"
    if outcome.is_too_large or outcome.forced_beam:
        remedy = "try `tolerances`, or cut the file"
        return f"no beam that fits {frames} frames in memory leaves a path; {remedy}"
    if frames < outcome.frames_needed:
        return f"{outcome.frames_needed} frames needed, {frames} present"
    return f"no path fits: at least {outcome.frames_needed} frames needed, {frames} present"


def report_failures(failures: list[str], total: int, reporter: Reporter) -> None:
    if len(failures) == total:
        remedy = "Check that the labels belong to these files and the frame rate suits the models."
        raise HtkError(7324, f"no file could be aligned: {listing(failures)}", remedy=remedy)
    if failures:
        reporter.warn(7324, f"{len(failures)} files have no path and are left out")
        lines = "".join(f"\n  {failure}" for failure in failures)
        reporter.notice(f"{len(failures)} of {total} files could not be aligned:{lines}")
