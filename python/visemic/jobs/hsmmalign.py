"""Forced alignment with explicit durations, through every state in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from visemic.arrays import Ragged, indices, starts_of
from visemic.hmm.duration_models import DurationLimit, duration_scores
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import UNDEFINED, Beam, Trellis, TrellisOptions
from visemic.jobs.embedded import Aligned, Durations, Transcripts, report_failures
from visemic.jobs.labels import LabelWriter
from visemic.jobs.speakers import Speakers, speaker_runs
from visemic.jobs.training_data import TrainingData
from visemic.labels.table import LabelTable
from visemic.report import SILENT, Recorder, Reporter, replay

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster

Labelled = tuple[list[str], LabelTable]


class Settings(NamedTuple):
    beams: Sequence[Beam] = (Beam(),)
    duration_weight: float = 1.0
    by_state: bool = False
    confined: bool = False
    undefined: float = UNDEFINED
    end_tolerance: int = 0


class Aligner:
    def __init__(self, hmms: Speakers, durations: Speakers, settings: Settings) -> None:
        """The models' transitions are replaced."""
        models = hmms.models
        sizes = np.sqrt(models.transitions.lengths).round().astype(int)
        models.transitions = Ragged.from_rows([np.eye(size, k=1) for size in sizes], np.float32)
        self._hmms, self._durations, self._settings = hmms, durations, settings

    def run(
        self,
        data: TrainingData,
        writer: LabelWriter,
        reporter: Reporter = SILENT,
        cluster: Cluster | None = None,
    ) -> None:
        """Write labels for each file."""
        failures = list[str]()
        if cluster or self._hmms.files.input or self._durations.files.input or not data.files:
            self._transcripts(data, self._durations.models)  # names every fault in the labels
        if cluster:
            found = self._shared_out(data, failures, reporter, cluster)
        else:
            found = self._labelled(data, failures, reporter)
        for names, table in found:
            reporter.trace("\n".join(f" Processing Data: {name}" for name in names))
            writer.add_table(names, table)
        report_failures(failures, len(data.files), reporter)

    def _transcripts(self, data: TrainingData, durations: ModelSet) -> Transcripts:
        scores = duration_scores(durations, DurationLimit(np.inf))
        scores[..., 1:3] *= self._settings.duration_weight
        timing = Durations(durations, scores, scores_last_state=False)
        return Transcripts(data, self._hmms.models, timing, self._settings.confined)

    def _labelled(
        self, data: TrainingData, failures: list[str], reporter: Reporter
    ) -> Iterator[Labelled]:
        settings = self._settings
        options = TrellisOptions(
            settings.beams,
            best_only=True,
            undefined=settings.undefined,
            end_tolerance=settings.end_tolerance,
        )
        for run in speaker_runs([file.name for file in data.files], [self._hmms, self._durations]):
            own, sample = data._replace(files=data.files[run]), data.files[run.start].name
            transcripts = self._transcripts(own, self._durations.aligning(sample))
            trellis = Trellis(self._hmms.aligning(sample), options)
            for aligned in transcripts.attempt(trellis, failures, reporter):
                names = [file.name for file in aligned.files]
                yield names, _labels(aligned, transcripts.table, settings.by_state)

    def _shared_out(
        self, data: TrainingData, failures: list[str], reporter: Reporter, cluster: Cluster
    ) -> Iterator[Labelled]:
        shards = map(data.only, cluster.shards(data.files))
        for found, failed, recorder in cluster.map(self._shard, shards):
            replay(recorder.messages, reporter)
            failures += failed
            yield from found

    def _shard(self, data: TrainingData) -> tuple[list[Labelled], list[str], Recorder]:
        failures, recorder = list[str](), Recorder(tracing=False)
        return list(self._labelled(data, failures, recorder)), failures, recorder


def _labels(aligned: Aligned, given: LabelTable, by_state: bool) -> LabelTable:
    used, ids = np.unique(given.ids[0][aligned.rows.values], return_inverse=True)
    names, levels = [given.names[index] for index in used.tolist()], [ids]
    lengths, bounds = (
        aligned.duration_moments[:, 1].round().reshape(len(ids), -1),
        aligned.rows.starts,
    )
    if by_state:
        states = np.arange(lengths.shape[1])
        named = len(names) + ids[:, None] * len(states) + states
        levels = [named.ravel(), np.where(states == 0, ids[:, None], -1).ravel()]
        names += [f"{name}[{state + 2}]" for name in names for state in range(len(states))]
        lengths, bounds = lengths.reshape(-1, 1), bounds * len(states)
    times, counts = starts_of(lengths.sum(axis=1)), np.diff(bounds)
    origins, periods = (
        times[bounds[:-1]].repeat(counts),
        np.repeat(aligned.periods, counts).astype(float),
    )
    starts, ends = (((edge - origins) * periods).round() for edge in (times[:-1], times[1:]))
    scores = [np.zeros(0, np.float32)] * len(levels)
    table = LabelTable(
        names, list(map(indices, levels)), scores, starts, ends, bounds, np.arange(len(bounds))
    )
    return table.renamed(names)  # a model may be named like another's state
