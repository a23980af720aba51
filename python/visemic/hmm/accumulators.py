"""The sums from which models are re-estimated. Threads, shards and clusters all add them up."""

from __future__ import annotations

import copy

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Indices, Ragged, starts_of
from visemic.hmm.model_set import NONE, ModelSet


class Accumulators:
    """Float64 sums for one model set."""

    def __init__(self, models: ModelSet, blocks: Ragged[np.int32] | None = None) -> None:
        """With each Gaussian's block sizes, keep each block's sum and outer products."""
        widths = models.means.lengths[models.gaussian_means]
        squares = np.where(models.gaussian_variances == NONE, widths**2, widths)
        self.blocks = Ragged.from_rows([], np.int32) if blocks is None else blocks
        if blocks is not None:
            squares = np.diff(starts_of(blocks.values**2)[blocks.starts])
        starts = starts_of(1 + widths + squares)
        # For each Gaussian: its occupancy, then the sums of x - mean and of its squares.
        self.moments = Ragged(np.zeros(starts[-1]), starts)
        self.components = np.zeros(len(models.pdf_weights.values))
        self.states = np.zeros(len(models.state_weights))
        self.transitions = np.zeros(len(models.transitions.values))
        self.examples = np.zeros(len(models.model_states))
        # For each state of each model: sums of 1, d and d^2 over its visits of d frames.
        self.duration_moments = np.zeros((len(models.model_states.values), 3))
        self.totals = np.zeros(3)

    @property
    def utterances(self) -> int:
        return int(self.totals[0])

    @property
    def frames(self) -> int:
        return int(self.totals[1])

    @property
    def log_likelihood(self) -> float:
        return float(self.totals[2])

    def count(self, models: Indices, frames: ArrayLike, log_likelihoods: ArrayLike) -> None:
        """Record aligned utterances, whose models are joined end to end."""
        np.add.at(self.examples, models, 1.0)
        rows = np.column_stack([np.ones_like(frames), frames, log_likelihoods])
        # One by one, so that the size of a batch changes no bit.
        self.totals[:] = np.vstack([self.totals, rows]).cumsum(axis=0)[-1]

    def count_durations(
        self, models: ModelSet, transcription: Indices, duration_moments: Doubles
    ) -> None:
        np.add.at(
            self.duration_moments, models.model_states.positions(transcription), duration_moments
        )

    def arrays(self) -> list[Doubles]:
        """Return every sum, as writable flat arrays."""
        return [
            self.moments.values,
            self.components,
            self.states,
            self.transitions,
            self.examples,
            self.duration_moments.reshape(-1),
            self.totals,
        ]

    @property
    def size(self) -> int:
        return sum(map(len, self.arrays()))

    def __sizeof__(self) -> int:
        """Tell Dask the size, by which it decides what to move and what to put on disk."""
        return sum(array.nbytes for array in self.arrays())

    def __add__(self, other: Accumulators) -> Accumulators:
        total = copy.deepcopy(self)
        for mine, theirs in zip(total.arrays(), other.arrays(), strict=True):
            mine += theirs
        return total

    def merge(self, values: Doubles) -> None:
        """Add another shard's `arrays`, joined end to end."""
        for mine in self.arrays():
            mine += values[: len(mine)]
            values = values[len(mine) :]
