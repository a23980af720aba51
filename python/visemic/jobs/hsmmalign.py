"""Forced alignment with explicit durations, through every state in order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from visemic.arrays import Ragged
from visemic.hmm.duration_models import DurationLimit, duration_scores
from visemic.hmm.labels import Auxiliary, Label
from visemic.hmm.lattice import UNDEFINED, Beam, Lattice, LatticeOptions
from visemic.hmm.model_set import ModelSet
from visemic.jobs.embedded import Aligned, Durations, Transcripts
from visemic.jobs.labels import LabelWriter
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Reporter


class Settings(NamedTuple):
    beams: Sequence[Beam] = (Beam(),)
    duration_weight: float = 1.0
    by_state: bool = False
    confined: bool = False
    undefined: float = UNDEFINED


def align(
    models: ModelSet,
    durations: ModelSet,
    data: TrainingData,
    writer: LabelWriter,
    settings: Settings,
    reporter: Reporter = SILENT,
) -> None:
    """Write labels for each file. The models' transitions are replaced."""
    sizes = np.sqrt(models.transitions.lengths).round().astype(int)
    models.transitions = Ragged.from_rows([np.eye(size, k=1) for size in sizes], np.float32)
    scores = duration_scores(durations, DurationLimit(np.inf))
    scores[..., 1:3] *= settings.duration_weight
    timing = Durations(durations, scores, scores_last_state=False)
    transcripts = Transcripts(data, models, timing, settings.confined)
    names = transcripts.table.row_names()
    options = LatticeOptions(settings.beams, best_only=True, undefined=settings.undefined)
    for aligned in transcripts.align(Lattice(models, options), reporter):
        reporter.trace(f" Processing Data: {aligned.file.name}")
        writer.add(aligned.file.name, _labels(aligned, names[aligned.rows], settings.by_state))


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
