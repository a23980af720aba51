"""MD: merging the components of mixtures."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Indices
from visemic.hmm.editing.mixtures import (
    MIN_WEIGHT,
    PaddedMixtures,
    add_diagonal_gaussians,
    blocks,
    by_width,
)
from visemic.hmm.model_set import NONE, ModelSet

_Components = tuple[Doubles, Doubles, Doubles]
"""Weights, means and variances."""


def mix_down(models: ModelSet, pdfs: Indices, targets: ArrayLike) -> None:
    """Drop dead components, then merge the cheapest pair until each pdf is within its target."""
    limits = np.zeros(len(models.pdf_gaussians), np.int32)
    limits[pdfs] = targets
    for mixtures, means, variances in by_width(models, pdfs):
        for some in blocks(len(means), means[0].size):
            block = mixtures.take(some)
            _merge_down(block, means[some], variances[some], limits[block.pdfs])
        live = mixtures.live
        if (merged := live & (mixtures.gaussians == NONE)).any():
            new = add_diagonal_gaussians(models, means[merged], variances[merged])
            mixtures.gaussians[merged] = new
        mixtures.store(models, live)


def _merge_down(
    mixtures: PaddedMixtures, means: Doubles, variances: Doubles, limits: Indices
) -> None:
    """Work in place, marking merged Gaussians NONE. The last component fills each gap."""
    _, _, gaussians, weights = mixtures
    count, everything = weights.shape[1], (weights, means, variances)
    weights *= mixtures.live
    costs = np.full((len(weights), count, count), np.inf)
    for m in range(count - 1):
        costs[:, m, m + 1 :] = costs[:, m + 1 :, m] = _costs(
            _at(everything, np.s_[:, m : m + 1]), _at(everything, np.s_[:, m + 1 :])
        )
    while True:
        live = mixtures.live
        gaps, lasts = live.argmin(axis=1), count - 1 - live[:, ::-1].argmax(axis=1)
        if len(rows := np.flatnonzero(live.sum(axis=1) <= lasts)):
            for table in gaussians, *everything, costs, costs.swapaxes(1, 2):
                table[rows, gaps[rows]] = table[rows, lasts[rows]]
            gone = lasts[rows]
        elif len(rows := np.flatnonzero(live.sum(axis=1) > limits)):
            kept, gone = np.divmod(costs[rows].reshape(len(rows), -1).argmin(axis=1), count)
            a, used = (rows, kept), lasts.max() + 1
            new = _merged(_at(everything, a), _at(everything, (rows, gone)))
            (weights[a], means[a], variances[a]), gaussians[a] = new, NONE
            row = _costs(_at(new, np.s_[:, None]), _at(everything, np.s_[rows, :used]))
            costs[rows, kept, :used] = costs[rows, :used, kept] = row
            costs[rows, kept, kept] = np.inf
        else:
            return
        weights[rows, gone] = 0
        costs[rows, gone] = costs[rows, :, gone] = np.inf


def _merged(a: _Components, b: _Components) -> _Components:
    weight = a[0] + b[0]
    share = (a[0] / np.maximum(weight, MIN_WEIGHT))[..., None]
    variance = share * a[2] + (1 - share) * (b[2] + share * (a[1] - b[1]) ** 2)
    return weight, share * a[1] + (1 - share) * b[1], variance


def _at(components: _Components, where: Any) -> _Components:
    return components[0][where], components[1][where], components[2][where]


def _costs(a: _Components, b: _Components) -> Doubles:
    """Return the likelihood that merging each pair would lose."""
    whole, first, second = (w * np.log(v).sum(axis=-1) for w, _, v in (_merged(a, b), a, b))
    return np.where(a[0] * b[0] > 0, whole - first - second, np.inf)
