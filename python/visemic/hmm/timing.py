"""Which states generation visits, and for how many frames."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import generation as kernels
from visemic.arrays import Doubles, Indices, Offsets, Ragged, indices
from visemic.errors import HtkError, listing
from visemic.hmm.model_set import ModelSet

MAX_FRAMES = 5_000_000
"""The longest utterance that is generated."""

UNTIMED = -1

_LEAST_DURATION_VARIANCE = 1e-6


class Visits(NamedTuple):
    """The states that a number of utterances pass through, one after another."""

    phones: Ragged[np.int32]
    """For each utterance, the physical model of each phone."""
    positions: Ragged[np.int32]
    """For each phone, the emitting states visited, counting from 0 within its model."""

    @staticmethod
    def likeliest(models: ModelSet, phones: Ragged[np.int32], may_skip: bool = True) -> Visits:
        """Follow each state's likeliest exit; without `may_skip`, enter every tee model."""
        values, starts, stuck = kernels.likeliest_paths(models, phones.values, may_skip)
        if stuck:
            names = [name for name, macro in models.macros["h"].items() if macro.row in set(stuck)]
            cause = f"the likeliest transitions never lead out of {listing(names)}"
            raise HtkError(9999, cause, remedy="Use left-to-right models, or give state times.")
        return Visits(phones, Ragged(values, starts))

    @property
    def utterance_starts(self) -> Offsets:
        """Each utterance's first visit, and then the number of visits."""
        return self.positions.starts[self.phones.starts]

    def each_visit(self, of_phones: Indices) -> Indices:
        """Repeat each phone's value for each of its visits."""
        return np.repeat(of_phones, self.positions.lengths)

    def states(self, models: ModelSet) -> Indices:
        firsts = models.model_states.starts[self.each_visit(self.phones.values)]
        return indices(models.model_states.values[firsts + self.positions.values])

    def self_loops(self, models: ModelSet) -> Doubles:
        rows = self.each_visit(self.phones.values)
        size = models.model_states.lengths[rows] + 2
        firsts = models.transitions.starts[models.model_transitions[rows]]
        places = firsts + (self.positions.values + 1) * (size + 1)
        return np.asarray(models.transitions.values[places], float)


class DurationPdfs(NamedTuple):
    """The mean and variance of each visit's length, in frames."""

    means: Doubles
    variances: Doubles

    @staticmethod
    def of_self_loops(self_loops: Doubles) -> DurationPdfs:
        """Return the means that self-loops imply, for sets that have no duration models.

        The variances make states share the frames after their first in proportion. The geometric
        distribution's own would let a long state shrink below a short one.
        """
        leave = np.maximum(1 - self_loops, 1 / MAX_FRAMES)
        return DurationPdfs(1 / leave, np.maximum(self_loops / leave, _LEAST_DURATION_VARIANCE))


def free_durations(visits: Visits, pdfs: DurationPdfs, rate: float = 1.0) -> Indices:
    """Stretch each utterance by `rate`, each state in proportion to its variance, and round."""
    means = pdfs.means.copy()
    for first, end in pairwise(visits.utterance_starts.tolist() if rate != 1 else []):
        if first < end:
            variances = pdfs.variances[first:end]
            means[first:end] += (rate - 1) * means[first:end].sum() / variances.sum() * variances
    return indices(np.clip(np.floor(means + 0.5), 1, MAX_FRAMES + 1))


def fitted_durations(visits: Visits, pdfs: DurationPdfs, ends: ArrayLike) -> Indices:
    """Return the likeliest durations by which each visit ends at its frame in `ends`.

    Visits that are UNTIMED share the frames of the next timed one, or else take their means. Each
    gets at least one frame, and those that follow make up for any excess.
    """
    means = Ragged(pdfs.means, visits.utterance_starts)
    fitted = kernels.fit_durations(means, pdfs.variances, np.minimum(ends, MAX_FRAMES + 1))
    return np.where(fitted > 0, fitted, free_durations(visits, pdfs))


def ends_of_visits(visits: Visits, phone_ends: ArrayLike) -> Offsets:
    """Give each phone's end frame to its last visit."""
    ends = np.full(len(visits.positions.values), UNTIMED, np.int64)
    is_visited = visits.positions.lengths > 0
    ends[visits.positions.starts[1:][is_visited] - 1] = np.asarray(phone_ends)[is_visited]
    return ends


def state_sequence(
    models: ModelSet, phones: ArrayLike, ends: ArrayLike | None = None
) -> tuple[Indices, Indices]:
    """Return the states of one utterance and their durations, from the transitions alone.

    `phones` are rows of the model table, as in `models.logical`; `ends` are their end frames.

    >>> from visemic.formats.mmf import read_mmf
    >>> models = read_mmf("hmmdefs")  # each has two states
    >>> states, durations = state_sequence(models, [models.logical["a"]], ends=[10])
    >>> states.shape, int(durations.sum())
    ((2,), 10)
    """
    visits = Visits.likeliest(models, Ragged.from_rows([phones], np.int32), may_skip=ends is None)
    pdfs = DurationPdfs.of_self_loops(visits.self_loops(models))
    if ends is None:
        return visits.states(models), free_durations(visits, pdfs)
    return visits.states(models), fitted_durations(visits, pdfs, ends_of_visits(visits, ends))
