"""Embedded forward-backward: the E step of every kind of training, for HMMs and HSMMs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from visemic._kernels import hmm as kernels
from visemic.arrays import Doubles, Floats, Indices, Ragged
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import ModelSet
from visemic.parallel.threads import thread_count

UNDEFINED = -1e10
"""Fills the undefined part of a multi-space stream."""

NO_LIMIT = 1e3
"""A posterior limit that drops nothing."""

MAX_BEAM_STEPS = 100


class Beam(NamedTuple):
    """Limits on the backward pass; with neither, nothing is pruned."""

    width: float = math.inf
    nodes: int = 0
    """The most states to keep at a frame, or 0 for any number."""


def widening(first: float, increment: float = 0, limit: float = 0) -> list[float]:
    """Return the widths that `-t first increment limit` tries, then some wider ones.

    A first width of 0 means no beam.
    """
    if first <= 0:
        return []
    steps = int(min((limit - first) / increment, MAX_BEAM_STEPS)) if increment > 0 else 0
    widths = [first + increment * step for step in range(max(steps, 0) + 1)]
    return widths + [widths[-1] * factor for factor in (2, 8)]


def widening_beams(first: float, increment: float = 0, limit: float = 0) -> list[Beam]:
    """Return beams that end with no pruning at all."""
    return [*map(Beam, widening(first, increment, limit)), Beam()]


class TrellisOptions(NamedTuple):
    beams: Sequence[Beam] = (Beam(),)
    """Tried in order until one leaves a path."""
    posterior_limit: float = 10.0
    """Posteriors under exp(-limit) are dropped."""
    best_only: bool = False
    """Use only the best path, and in each state the component with the highest density."""
    count_durations: bool = False
    """Measure the durations of an HMM's states. HSMMs always do."""
    choice_budget: int = 8 << 20
    """How many floats a thread may keep; longer utterances repeat the backward pass in parts."""
    undefined: float = UNDEFINED
    temperature: float = 1.0
    """For annealing, a factor on the log probability of each transition and mixture component."""
    end_tolerance: int = 0
    """How many frames a model may end before or after its place in `Utterance.ends`."""


class Utterance(NamedTuple):
    frames: Floats
    """Shape (frames, vector size), with the streams as consecutive slices."""
    models: Indices
    """The physical models of its transcription."""
    ends: Indices | None = None
    """The frame at which each model must end, if it is confined; -1 for any."""
    durations: Doubles | None = None
    """For an HSMM, a row of `duration_scores` for each state of the transcription."""
    trained_models: Indices | None = None
    """In two-model re-estimation, the transcription in the set that is being trained."""
    trained_frames: Floats | None = None
    """In single-pass retraining, what is summed in place of `frames`."""


class Outcome(NamedTuple):
    is_aligned: bool
    is_too_large: bool
    """Whether an HSMM trellis outgrew its memory limit."""
    log_likelihood: float
    frames_needed: int
    duration_moments: Doubles | None
    """For each state of the transcription, the sums of 1, d and d^2 over its visits of d frames."""
    forced_beam: float = 0
    """The width that an HSMM trellis was pruned to, if it did not fit as asked."""


class Trellis:
    """Aligns utterances with models, which must not change meanwhile, and adds to `sums`."""

    def __init__(
        self,
        models: ModelSet,
        options: TrellisOptions,
        sums: Accumulators | None = None,
        trained: ModelSet | None = None,
        *,
        two_models: bool = False,
    ) -> None:
        """The sums are for `trained`, if given: the same set under other transforms.

        With `two_models` it is any other set, and `models` only aligns the states.
        """
        self._models = trained = trained or models
        self._sums = sums
        self._log_jacobian = (
            models.input_transform and models.input_transform.affine.log_determinant
        )
        if options.temperature != 1:
            annealed = (models.transitions.values**options.temperature).astype(np.float32)
            models = replace(models, transitions=Ragged(annealed, models.transitions.starts))
        self._kernel = kernels.Trellis(
            models, options, sums, thread_count(), options.undefined, trained, two_models
        )

    def run(self, batch: Sequence[Utterance]) -> list[Outcome]:
        """Work on a batch with all threads. What cannot be aligned counts for nothing."""
        outcomes = list(map(Outcome._make, self._kernel.run(list(batch))))
        if self._log_jacobian:
            outcomes = [
                outcome._replace(
                    log_likelihood=outcome.log_likelihood + len(u.frames) * self._log_jacobian
                )
                for u, outcome in zip(batch, outcomes, strict=True)
            ]
        aligned = [pair for pair in zip(batch, outcomes, strict=True) if pair[1].is_aligned]
        if self._sums is not None and aligned:
            models = np.concatenate(
                [u.models if u.trained_models is None else u.trained_models for u, _ in aligned]
            )
            frames = [len(utterance.frames) for utterance, _ in aligned]
            self._sums.count(models, frames, [outcome.log_likelihood for _, outcome in aligned])
            if moments := [
                outcome.duration_moments
                for _, outcome in aligned
                if outcome.duration_moments is not None
            ]:
                self._sums.count_durations(self._models, models, np.concatenate(moments))
        return outcomes
