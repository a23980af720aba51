"""Explicit state durations.

A duration model has one emitting state, whose stream k is a Gaussian over the number of frames
spent in state k of the HMM with the same name.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import NONE, Macro, ModelSet

LEAST_VARIANCE = 1e-6
"""Keeps a state whose visits all have one length from getting a variance of zero."""


class DurationLimit(NamedTuple):
    """A state lasts at most max(least, mean + deviations * standard deviation) frames."""

    deviations: float = 10.0
    """MAXSTDDEVCOEF"""
    least: int = 5
    """MINDUR"""


def duration_gaussians(durations: ModelSet) -> Indices:
    """Return the Gaussian of each model and state, with shape (models, states)."""
    pdfs = durations.state_pdfs[durations.model_states.values]
    if (
        (durations.model_states.lengths != 1).any()
        or (durations.stream_widths != 1).any()
        or (durations.pdf_gaussians.lengths[pdfs] != 1).any()
        or len(durations.inverses)
    ):
        cause = "a duration model needs one emitting state, with one Gaussian in streams of width 1"
        raise HtkError(7030, cause, remedy="Make them with HERest -g or HRest -g.")
    return indices(durations.pdf_gaussians.values[durations.pdf_gaussians.starts[pdfs]])


def duration_moments(durations: ModelSet) -> tuple[Doubles, Doubles]:
    """Return means and variances, each with shape (models, states)."""
    gaussians = duration_gaussians(durations)
    means = durations.means.matrix(durations.gaussian_means[gaussians])
    variances = durations.variances.matrix(durations.gaussian_variances[gaussians])
    if not len(durations.feature_maps):
        return means[..., 0].astype(float), variances[..., 0].astype(float)
    bias, scale = _feature_maps(durations, gaussians)
    return (means[..., 0] - bias) / scale, variances[..., 0] / scale**2


def _feature_maps(durations: ModelSet, gaussians: Indices) -> tuple[Doubles, Doubles]:
    """Return b and a, where each Gaussian sees a duration d as a d + b."""
    maps = np.vstack([durations.feature_maps.values.reshape(-1, 3), [0, 0, 1]])
    chosen = maps[durations.gaussian_maps[gaussians]]
    return chosen[..., 1], chosen[..., 2]


def duration_scores(durations: ModelSet, limit: DurationLimit) -> Doubles:
    """Return the (mean, curvature, constant, longest) of each model and state.

    Staying d frames, for d from 1 to longest, scores constant - curvature * (d - mean)^2.
    """
    means, variances = duration_moments(durations)
    longest = np.maximum(limit.least, np.floor(means + limit.deviations * np.sqrt(variances) + 0.5))
    return np.stack([means, 0.5 / variances, -0.5 * np.log(2 * np.pi * variances), longest], -1)


def remove_self_loops(models: ModelSet) -> None:
    """Make HMMs into HSMMs, whose durations come from duration models."""
    lengths = models.transitions.lengths
    for length in set(lengths.tolist()):
        size, rows = round(length**0.5), np.flatnonzero(lengths == length)
        matrices = models.transitions.matrix(rows).reshape(-1, size, size).astype(float)
        matrices[:, np.arange(size), np.arange(size)] = 0
        totals = matrices.sum(axis=2, keepdims=True)
        models.transitions.assign(rows, matrices / np.where(totals > 0, totals, 1))


def add_durations(
    durations: ModelSet, sums: Accumulators, gaussians: Indices, moments: Doubles
) -> None:
    """Add rows of sums of 1, d and d^2 to the accumulators of duration Gaussians."""
    mean = durations.means.values[durations.means.starts[durations.gaussian_means[gaussians]]]
    count, frames, squares = moments.T
    if len(durations.feature_maps):
        bias, scale = _feature_maps(durations, gaussians)
        squares = scale**2 * squares + bias * (2 * scale * frames + bias * count)
        frames = scale * frames + bias * count
    centred = frames - count * mean
    moments = np.stack([count, centred, squares - mean * (frames + centred)], axis=1)
    np.add.at(sums.moments.values, sums.moments.starts[gaussians, None] + np.arange(3), moments)


def pooled_variances(durations: ModelSet, sums: Accumulators) -> Doubles:
    """Return, for each stream, the variance of all its durations taken together."""
    result = []
    for column in duration_gaussians(durations).T:
        gaussians = np.unique(column)
        mean = durations.means.matrix(durations.gaussian_means[gaussians])[:, 0].astype(float)
        count, centred, squares = sums.moments.matrix(gaussians).T
        total = max(count.sum(), np.finfo(float).tiny)
        offset = mean - (centred + count * mean).sum() / total
        result.append((squares + offset * (2 * centred + count * offset)).sum() / total)
    return np.array(result)


def from_durations(models: ModelSet, sums: Accumulators, min_variance: float = 0.0) -> ModelSet:
    """Make a duration model for each HMM from the durations that forward-backward counted.

    A state that was never visited takes the geometric duration of its self-loop.
    """
    sizes = set(models.model_states.lengths.tolist())
    if len(sizes) > 1:
        cause = f"duration models need HMMs of one size, but these have {sorted(sizes)} states"
        raise HtkError(7030, cause, remedy="Give every model the same number of states.")
    (states,) = sizes
    loops = models.transitions.matrix(models.model_transitions)[:, :: states + 3][:, 1:-1].ravel()
    leave = np.maximum(1 - loops.astype(float), 1e-6)
    prior = np.stack([np.ones_like(leave), 1 / leave, (2 - leave) / leave**2], axis=1)
    count, frames, squares = np.where(
        sums.duration_moments[:, :1] > 1e-12, sums.duration_moments, prior
    ).T
    means = frames / count
    variances = np.maximum(squares / count - means**2, max(min_variance, LEAST_VARIANCE))
    return _duration_set(models, means.reshape(-1, states), variances.reshape(-1, states))


def _duration_set(models: ModelSet, means: Doubles, variances: Doubles) -> ModelSet:
    count, states = means.shape
    made = ModelSet("USER", indices([1] * states), indices([0] * states), hts_dialect=True)
    gaussians = made.add_gaussians(
        made.means.extend(Ragged.from_matrix(means.ravel(), np.float32)),
        made.variances.extend(Ragged.from_matrix(variances.ravel(), np.float32)),
        NONE,
    )
    weights = Ragged.from_matrix(np.ones(len(gaussians)), np.float32)
    rows = made.add_states(made.add_pdfs(Ragged.from_matrix(gaussians, np.int32), weights))
    made.transitions.extend(Ragged.from_rows([np.eye(3, k=1)], np.float32))
    made.macros["t"]["trP_1"] = Macro(0)
    made.add_models(Ragged.from_matrix(rows, np.int32), np.zeros(count))
    made.macros["h"] = {name: Macro(macro.row) for name, macro in models.macros["h"].items()}
    made.logical = dict(models.logical)
    return made
