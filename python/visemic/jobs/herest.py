"""One pass of embedded re-estimation: accumulate, merge, update."""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from visemic.arrays import Ragged
from visemic.errors import HtkError, UnsupportedError, listing
from visemic.formats.files import Outputs
from visemic.formats.mmf_writer import MmfWriter
from visemic.formats.statistics import Statistics, format_statistics
from visemic.hmm import duration_models
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.duration_models import DurationLimit
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import NO_LIMIT, Trellis, TrellisOptions
from visemic.hmm.update import UpdateOptions, update, variance_floors
from visemic.jobs.embedded import Aligned, Durations, Transcripts, report_failures
from visemic.jobs.models import Destination, ModelFiles, load_speakers, save_models
from visemic.jobs.speakers import Speakers, speaker_runs
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Recorder, Reporter, replay

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster


class DurationTraining(NamedTuple):
    """What makes the pass an HSMM's."""

    files: ModelFiles
    destination: Destination
    parts: str = ""
    """The letters after `d` in -u. With none, no duration file is written."""
    limit: DurationLimit = DurationLimit()
    floor_percent: float = 0.0
    """DURVARFLOORPERCENTILE: the floor, as a percentage of each stream's pooled variance."""
    apply_floor: bool = False
    """APPLYDURVARFLOOR"""
    prior_frames: float | None = None
    """DURMAPTAU, for a MAP estimate."""


class Settings(NamedTuple):
    trellis: TrellisOptions = TrellisOptions()
    update: UpdateOptions = UpdateOptions()
    min_examples: int = 3
    confined: bool = False
    """Keep each model within the times of its label (-e)."""
    durations: DurationTraining | None = None
    statistics_file: str | None = None
    """-s"""
    duration_file: str | None = None
    """-g: duration models measured under the input HMMs."""
    alignment: Sequence[ModelFiles] = ()
    """Two-model re-estimation: the HMMs, and any duration models, that align the states."""


class _Shard(NamedTuple):
    sums: list[Accumulators]
    failures: list[str]
    messages: list[tuple[str, str]]

    def merged(self, other: _Shard) -> _Shard:
        sums = [mine + theirs for mine, theirs in zip(self.sums, other.sums, strict=True)]
        return _Shard(sums, self.failures + other.failures, self.messages + other.messages)


class Pass:
    """The models of one pass. `sums` holds the HMMs' accumulators, then any duration models'."""

    def __init__(self, files: ModelFiles, settings: Settings, reporter: Reporter = SILENT) -> None:
        self._settings, self._reporter = settings, reporter
        self.speakers = self._load(
            [files, settings.durations.files] if settings.durations else [files]
        )
        self.sets = [speakers.models for speakers in self.speakers]
        self.models = self.sets[0]
        self._aligners = self._load(settings.alignment) if settings.alignment else self.speakers
        if self._aligners[0].models.stream_widths.tolist() != self.models.stream_widths.tolist():
            cause = "the alignment models have other streams than the models"
            raise HtkError(7030, cause, remedy="Use models of the same features.")
        self.sums: list[Accumulators] = []
        self.new_kind: str | None = None
        """After single-pass retraining, the parameter kind that the models are then for."""
        logical, physical = len(self.models.logical), len(self.models.model_states)
        size = self.models.vector_size
        reporter.trace(f"{logical} Logical/{physical} Physical Models Loaded, VecSize={size}")

    def _load(self, sets: Sequence[ModelFiles]) -> list[Speakers]:
        loaded = [load_speakers(files, self._reporter) for files in sets]
        if self._settings.durations:
            duration_models.remove_self_loops(loaded[0].models)
        return loaded

    def accumulate(self, data: TrainingData, cluster: Cluster | None = None) -> None:
        failures = self._share_out(data, cluster) if cluster else self._add_up(data)
        report_failures(failures, len(data.files), self._reporter)

    def _share_out(self, data: TrainingData, cluster: Cluster) -> list[str]:
        self._transcripts(data)  # so that every fault in the labels is named, and at once
        theirs, shards = self._remote(), map(data.only, cluster.shards(data.files))
        size = sum(map(sys.getsizeof, self.new_sums()))
        self.sums, failures, messages = cluster.merged(theirs._shard, shards, _Shard.merged, size)
        replay(messages, self._reporter)
        return failures

    def _remote(self) -> Self:
        """Return a copy that can be sent to workers."""
        theirs = copy.copy(self)
        theirs._reporter = Recorder(self._reporter.tracing)
        return theirs

    def _shard(self, data: TrainingData) -> _Shard:
        """Add up one shard, on a worker's own copy of the pass."""
        self._reporter = recorder = Recorder(self._reporter.tracing)
        failures = self._add_up(data)
        return _Shard(self.sums, failures, recorder.messages)

    def _transcripts(self, data: TrainingData) -> Transcripts:
        """Prepare files that all have the same transforms."""
        settings, durations = self._settings, None
        if settings.durations:
            aligners = self._aligners[1]
            own = aligners.aligning(data.files[0].name) if data.files else aligners.models
            scores = duration_models.duration_scores(own, settings.durations.limit)
            scores[..., 1:3] *= settings.trellis.temperature
            durations = Durations(own, scores)
        trained = self.sets if settings.alignment else ()
        return Transcripts(data, self._aligners[0].models, durations, settings.confined, trained)

    def new_sums(self) -> list[Accumulators]:
        return [Accumulators(models) for models in self.sets]

    def _add_up(self, data: TrainingData) -> list[str]:
        """Make the sums, and return the files that could not be aligned."""
        self.sums, failures = self.new_sums(), list[str]()
        runs = speaker_runs([file.name for file in data.files], self.speakers + self._aligners)
        if len(runs) != 1:
            self._transcripts(data)  # so that every fault in the labels is named, and at once
        for run in runs:
            self._add_run(data._replace(files=data.files[run]), failures)
        return failures

    def _add_run(self, data: TrainingData, failures: list[str]) -> None:
        settings, transcripts, sample = self._settings, self._transcripts(data), data.files[0].name
        aligning = self._aligners[0].aligning(sample)
        trained, *durations = (self._trained(speakers, sample) for speakers in self.speakers)
        gaussians = duration_models.duration_gaussians(durations[0]) if durations else None
        trellis = Trellis(
            aligning, settings.trellis, self.sums[0], trained, two_models=bool(settings.alignment)
        )
        for aligned in transcripts.attempt(trellis, failures, self._reporter):
            if self._reporter.tracing:
                self._trace(aligned, data)
            if gaussians is not None:
                used = transcripts.trained_durations[aligned.rows.values]
                self.sums[1].count(used, aligned.frames, aligned.log_likelihoods)
                duration_models.add_durations(
                    durations[0], self.sums[1], gaussians[used].ravel(), aligned.duration_moments
                )
        if settings.duration_file and not durations:
            self._count_durations(transcripts, aligning)

    def _trained(self, speakers: Speakers, file: str) -> ModelSet:
        """Return the set that the sums are for. It may see the features through a transform."""
        parent, models = speakers.trained(file)
        if parent and (kinds := {step.kind for step in parent.chain()} - {"CMLLR", "SEMIT"}):
            cause = (
                f"training models under a parent transform of kind {min(kinds)} is not supported"
            )
            raise UnsupportedError(1, cause, token=parent.name, remedy="Use CMLLR.")
        return models

    def _trace(self, aligned: Aligned, data: TrainingData) -> None:
        for file, frames, total in zip(
            aligned.files, aligned.frames, aligned.log_likelihoods, strict=True
        ):
            self._reporter.trace(
                f" Processing Data: {os.path.basename(file.name)};"
                f" Label {os.path.basename(data.labels.label_name(file.name))}\n"
                f" Utterance prob per frame = {total / frames:e}"
            )

    def _count_durations(self, transcripts: Transcripts, models: ModelSet) -> None:
        """Measure durations with no posterior dropped, which takes a pass of its own."""
        options = self._settings.trellis._replace(posterior_limit=NO_LIMIT, count_durations=True)
        for aligned in transcripts.attempt(Trellis(models, options), [], SILENT):
            rows = transcripts.models[aligned.rows.values]
            self.sums[0].count_durations(self.models, rows, aligned.duration_moments)

    def merge(self, paths: Sequence[str]) -> None:
        """Add up accumulator files (-p 0)."""
        from visemic.formats.accumulators import merge_accumulator_files
        from visemic.jobs.shards import check_shards

        self.sums = merge_accumulator_files(paths, self.sets, self.new_sums())
        check_shards(paths, self._reporter)
        if not self.sums[0].frames or self.sums[0].frames != self.sums[-1].frames:
            remedy = "Give every file that the shards wrote."
            raise HtkError(7150, "accumulator files are missing", remedy=remedy)

    def save_shard(self, shard: int, folder: str | None) -> None:
        """Write the accumulators for a later `merge` (-p N)."""
        from visemic.formats.accumulators import format_accumulators

        endings = [".hmm.acc", ".dur.acc"] if self._settings.durations else [".acc"]
        with Outputs(7111) as outputs:
            for ending, sums, models in zip(endings, self.sums, self.sets, strict=True):
                path = os.path.join(folder or "", f"HER{shard}{ending}")
                outputs.write(path, format_accumulators(sums, models))

    def finish(self, destination: Destination) -> float:
        """Update and save the models. Returns the average log probability under the old ones."""
        settings, sums = self._settings, self.sums[0]
        with Outputs(7011) as outputs:
            if settings.statistics_file:
                text = format_statistics(statistics(self.models, sums))
                outputs.write(settings.statistics_file, text)
            if settings.duration_file:
                measured = duration_models.from_durations(
                    self.models, sums, settings.update.min_variance
                )
                outputs.write(settings.duration_file, MmfWriter(measured, destination.style).file())
            self.models.kind = self.new_kind or self.models.kind
            save_models(self._updated(outputs), destination, outputs)
            if settings.durations and settings.durations.parts:
                self._update_durations(settings.durations)
                save_models(self.sets[1], settings.durations.destination, outputs)
        average = sums.log_likelihood / sums.frames
        self._reporter.trace(
            f"Reestimation complete - average log prob per frame = {average:e}\n"
            f"     - total frames seen          = {sums.frames:e}"
        )
        return average

    def _updated(self, outputs: Outputs) -> ModelSet:
        """Return the new HMMs, and write any other file that they need."""
        models, speakers, options = self.models, self.speakers[0], self._settings.update
        if self._settings.alignment and "t" in options.parts:
            self._reporter.warn(7392, "transitions are not updated when a second set aligns")
        if not models.parent_transform:
            self._update(models, self.sums[0], options)
            return models
        from visemic.hmm.adaptation.semi_tied import kept_semi_tied

        transform = speakers.library.find("a", models.parent_transform)
        floors = variance_floors(models, options) if options.apply_floor else None
        with kept_semi_tied(models, transform, speakers.classify, floors):
            self._update(models, self.sums[0], options._replace(apply_floor=False))
        return models

    def _update(self, models: ModelSet, sums: Accumulators, options: UpdateOptions) -> None:
        least = self._settings.min_examples
        chosen = sums.examples >= least
        if not chosen.all():
            rare = [name for name, macro in models.macros["h"].items() if not chosen[macro.row]]
            text = f"{len(rare)} models copied, with under {least} examples: {listing(rare)}"
            self._reporter.warn(2331, text)
        update(models, sums, options, chosen, self._reporter)

    def _update_durations(self, training: DurationTraining) -> None:
        from visemic.hmm.editing.variances import set_floor

        models, sums = self.sets[1], self.sums[1]
        if training.floor_percent > 0 and "v" in training.parts:
            floors = duration_models.pooled_variances(models, sums) * training.floor_percent / 100
            for stream, floor in enumerate(floors):
                set_floor(models, stream, [floor])
        parts = training.parts.replace("t", "").replace("w", "")
        least = duration_models.LEAST_VARIANCE
        self._update(
            models,
            sums,
            UpdateOptions(parts, 0, training.apply_floor, 0, least, training.prior_frames),
        )


def statistics(models: ModelSet, sums: Accumulators) -> Statistics:
    rows = [macro.row for macro in models.macros["h"].values()]
    states = models.model_states.take(rows)
    occupancies = Ragged(sums.states[states.values], states.starts)
    return Statistics(list(models.macros["h"]), sums.examples[rows].astype(np.int64), occupancies)
