"""Forced alignment with explicit durations, through every state in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from visemic.arrays import Ragged
from visemic.hmm.duration_models import DurationLimit, duration_scores
from visemic.hmm.labels import Auxiliary, Label
from visemic.hmm.lattice import UNDEFINED, Beam, Lattice, LatticeOptions
from visemic.hmm.model_set import ModelSet
from visemic.jobs.embedded import Aligned, Durations, Transcripts, report_failures
from visemic.jobs.labels import LabelWriter
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Recorder, Reporter, replay

if TYPE_CHECKING:
    from visemic.jobs.cluster import Cluster

Labelled = tuple[str, list[Label]]


class Settings(NamedTuple):
    beams: Sequence[Beam] = (Beam(),)
    duration_weight: float = 1.0
    by_state: bool = False
    confined: bool = False
    undefined: float = UNDEFINED


class Aligner:
    def __init__(self, models: ModelSet, durations: ModelSet, settings: Settings) -> None:
        """The models' transitions are replaced."""
        sizes = np.sqrt(models.transitions.lengths).round().astype(int)
        models.transitions = Ragged.from_rows([np.eye(size, k=1) for size in sizes], np.float32)
        scores = duration_scores(durations, DurationLimit(np.inf))
        scores[..., 1:3] *= settings.duration_weight
        self._timing = Durations(durations, scores, scores_last_state=False)
        self._models, self._settings = models, settings

    def run(
        self,
        data: TrainingData,
        writer: LabelWriter,
        reporter: Reporter = SILENT,
        cluster: Cluster | None = None,
    ) -> None:
        """Write labels for each file."""
        transcripts, failures = self._transcripts(data), list[str]()
        if cluster:
            found = self._shared_out(data, failures, reporter, cluster)
        else:
            found = self._labelled(transcripts, failures, reporter)
        for name, labels in found:
            reporter.trace(f" Processing Data: {name}")
            writer.add(name, labels)
        report_failures(failures, len(data.files), reporter)

    def _transcripts(self, data: TrainingData) -> Transcripts:
        return Transcripts(data, self._models, self._timing, self._settings.confined)

    def _labelled(
        self, transcripts: Transcripts, failures: list[str], reporter: Reporter
    ) -> Iterator[Labelled]:
        settings, names = self._settings, transcripts.table.row_names()
        options = LatticeOptions(settings.beams, best_only=True, undefined=settings.undefined)
        for aligned in transcripts.attempt(Lattice(self._models, options), failures, reporter):
            yield aligned.file.name, _labels(aligned, names[aligned.rows], settings.by_state)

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
        return list(self._labelled(self._transcripts(data), failures, recorder)), failures, recorder


def _labels(aligned: Aligned, names: list[str], by_state: bool) -> list[Label]:
    assert aligned.outcome.stays is not None
    lengths = aligned.outcome.stays[:, 1].round()
    times = [0, *(lengths.cumsum() * aligned.period).round().astype(int).tolist()]
    states = len(lengths) // len(names)
    if not by_state:
        return list(map(Label, names, times[::states], times[states::states]))
    return [
        Label(f"{name}[{state + 2}]", start, end, auxiliary=() if state else (Auxiliary(name),))
        for (name, state), (start, end) in zip(
            product(names, range(states)), pairwise(times), strict=True
        )
    ]
