"""TC and NC: grouping states by the distances between them."""

from typing import NamedTuple

import numpy as np

from visemic._kernels import tree as kernels
from visemic.arrays import Doubles, Floats, Indices, indices
from visemic.errors import HtkError
from visemic.hmm.editing.mixtures import by_width, log_densities
from visemic.hmm.model_set import ModelSet
from visemic.parallel.threads import thread_count

MAX_STATES = 30_000
"""Their distances fill 3.6 GB."""


class Linkage(NamedTuple):
    """The nearest groups merge while they are closer than `threshold` and exceed `groups`."""

    threshold: float = np.inf
    groups: int = 1
    least_occupancy: float = 0.0
    """Afterwards each group with less absorbs its nearest."""


def group_states(
    models: ModelSet, states: Indices, occupancies: Doubles, rules: Linkage
) -> Indices:
    """Return each state's group, numbered from 0 in the order of the states that represent them."""
    if len(states) > MAX_STATES:
        cause = f"{len(states)} states are more than the {MAX_STATES} that can be compared in pairs"
        raise HtkError(2640, cause, remedy="Cluster each phone apart, or use TB.")
    representatives = kernels.link_furthest(state_distances(models, states), occupancies, *rules)
    return indices(np.unique(representatives, return_inverse=True)[1])


def state_distances(models: ModelSet, states: Indices) -> Floats:
    distances = np.zeros((len(states), len(states)), np.float32)
    streams = [next(by_width(models, pdfs)) for pdfs in models.state_pdfs[states].T]
    all_single = all(mixtures.sizes.max() == 1 for mixtures, _, _ in streams)
    for mixtures, means, variances in streams:
        if all_single:
            columns = [values[:, 0].T.astype(np.float32) for values in (means, variances)]
            kernels.add_gaussian_distances(
                columns[0], columns[1], 1 / models.streams, distances, thread_count()
            )
            continue
        # How unlikely each state finds the other's means.
        shares = mixtures.live / mixtures.live.sum(axis=1, keepdims=True) / models.streams
        for m in range(means.shape[1]):
            scores = log_densities(mixtures.weights, means, variances, means[:, m]) * shares[:, m]
            distances -= scores + scores.T
    return distances
