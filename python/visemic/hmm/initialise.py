"""First estimates for one model: uniform segmentation, then k-means in each state."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.errors import VisemicError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.flat_start import defined_widths, stream_columns
from visemic.hmm.model_set import NONE, ModelSet

MAX_PASSES = 11
SETTLED = 1e-3
"""k-means stops when the summed distance falls by less than this share."""


def uniform_statistics(
    model: ModelSet, segments: Sequence[Floats], undefined: float
) -> Accumulators:
    """Share each segment evenly among the states, and each state's frames among its components."""
    states = model.model_states[0]
    frames = np.concatenate(segments)
    owners = np.concatenate([np.arange(len(s)) * len(states) // len(s) for s in segments])
    sums = Accumulators(model)
    for position, state in enumerate(states):
        for stream, values in enumerate(stream_columns(model, frames[owners == position])):
            widths = np.full(len(values), values.shape[1])
            if model.multi_space[stream]:
                widths = defined_widths(values, undefined)
            _add_clusters(model, sums, int(model.state_pdfs[state, stream]), values, widths)
    return sums


def _add_clusters(
    model: ModelSet, sums: Accumulators, pdf: int, values: Floats, widths: Offsets
) -> None:
    places = model.pdf_gaussians.positions([pdf])
    places = places[model.pdf_gaussians.values[places] != NONE]
    sizes = model.means.lengths[model.gaussian_means[model.pdf_gaussians.values[places]]]
    for size in set(sizes.tolist()):
        members = values[widths == size, :size].astype(float)
        clusters = k_means(members, int((sizes == size).sum()))
        for cluster, place in enumerate(places[sizes == size]):
            gaussian = model.pdf_gaussians.values[place]
            centred = members[clusters == cluster] - model.means[model.gaussian_means[gaussian]]
            is_full = model.gaussian_variances[gaussian] == NONE
            squares = (centred.T @ centred).ravel() if is_full else (centred**2).sum(axis=0)
            sums.moments[gaussian][:] += np.concatenate([[len(centred)], centred.sum(0), squares])
            sums.components[place] += len(centred)


def k_means(values: Doubles, count: int) -> Offsets:
    """Return each vector's cluster, splitting the widest cluster until there are `count`."""
    clusters = np.zeros(len(values), np.int64)
    if count == 1 or not len(values):
        return clusters
    if len(values) < count:
        cause = f"a state has {len(values)} frames for {count} mixture components"
        raise VisemicError(7120, cause, remedy="Use fewer components or more data.")
    values = values - (origin := values.mean(axis=0))
    centres, spreads = np.zeros((1, values.shape[1])), np.ones(1)
    while len(centres) < count:
        widest = spreads.argmax()
        step = np.maximum(0.01 * np.abs(centres[widest] + origin), 1e-4)
        centres = np.vstack([centres, centres[widest] - step])
        centres[widest] += step
        clusters, spreads = _settle(values, centres)
    return clusters


def _settle(values: Doubles, centres: Doubles) -> tuple[Offsets, Doubles]:
    """Move the centres in place. Returns each vector's cluster and each one's average distance."""
    lengths, previous = np.einsum("td,td->t", values, values), np.inf
    for _ in range(MAX_PASSES):
        squares = (centres**2).sum(axis=1) - 2 * (values @ centres.T)
        clusters = squares.argmin(axis=1)
        distances = np.sqrt(np.maximum(lengths + squares[np.arange(len(values)), clusters], 0))
        members = (clusters == np.arange(len(centres))[:, None]).astype(float)
        sizes = members.sum(axis=1)
        centres[sizes > 0] = (members @ values)[sizes > 0] / sizes[sizes > 0, None]
        if distances.sum() > (1 - SETTLED) * previous:
            break
        previous = distances.sum()
    return clusters, members @ distances / np.maximum(sizes, 1)
