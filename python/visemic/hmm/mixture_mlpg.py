"""MLPG when each frame has a mixture, as a mixture density network gives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels.mlpg import expect, solve
from visemic.arrays import Doubles, Mask
from visemic.hmm.mlpg import Windows, mlpg
from visemic.parallel.threads import thread_count
from visemic.signal.dynamics import with_dynamics


class MixtureFit(NamedTuple):
    trajectory: Doubles
    """(frames, dimensions)"""
    log_likelihoods: list[float]
    """The average over frames before each iteration. It never falls."""


def mixture_mlpg(
    weights: ArrayLike,
    means: ArrayLike,
    variances: ArrayLike,
    windows: Windows,
    iterations: int = 20,
    least_change: float = 1e-4,
) -> MixtureFit:
    """Climb by EM from the trajectory of each frame's heaviest components.

    Each iteration finds the components' posteriors g given the trajectory's features, and solves
    with the precision sum(g / variance) and the precision times mean sum(g mean / variance).
    Windows that leave the utterance count in neither step.

    Args:
        weights: (frames, components) for one mixture over a frame's whole vector; (frames,
            components, dimensions) for one in each dimension; or (frames, components, windows x
            dimensions) for one in each value.
        means: (frames, components, windows x dimensions), laid out as for `visemic.mlpg`.
        variances: anything that broadcasts to the means.

    The middle frame favours the component at 2, but its neighbours draw it to the one at 0:

    >>> weights, means = [[0.9, 0.1], [0.4, 0.6], [0.9, 0.1]], [[[0, 0], [2, 0]]] * 3
    >>> fit = mixture_mlpg(weights, means, 1, [[1], [-1, 1]])
    >>> fit.trajectory.ravel().round(1).tolist()
    [0.3, 0.5, 0.0]
    """
    mean = np.ascontiguousarray(means, float)
    weight = np.atleast_3d(np.asarray(weights, float))
    variance = np.broadcast_to(np.asarray(variances, float), mean.shape)
    _check(weight, mean, variance, len(windows))
    frames, _, width = mean.shape
    groups = weight.shape[2]
    heaviest = np.tile(weight.argmax(axis=1, keepdims=True), width // groups)
    start = (np.take_along_axis(values, heaviest, 1)[:, 0] for values in (mean, variance))
    trajectory = mlpg(next(start), next(start), windows)
    if weight.shape[1] == 1 or frames == 0:
        return MixtureFit(trajectory, [])
    counts = np.repeat(_fits_inside(frames, windows), trajectory.shape[1], axis=1)[:, None]
    precision = np.divide(counts, variance, order="C")
    log_variances = np.log(variance)
    log_variances += np.log(2 * np.pi)
    log_variances *= counts
    with np.errstate(divide="ignore"):
        constants = (
            np.log(weight) - log_variances.reshape(frames, -1, width // groups, groups).sum(2) / 2
        )
    scores: list[float] = []
    while len(scores) < iterations:
        features = with_dynamics(trajectory, windows)
        weighted, summed, total = expect(features, mean, precision, constants, thread_count())
        trajectory = solve(weighted, summed, windows, None, None, True, thread_count)
        scores.append(total / frames)
        if len(scores) > 1 and scores[-1] - scores[-2] < least_change:
            break
    return MixtureFit(trajectory, scores)


def _check(weights: Doubles, means: Doubles, variances: Doubles, windows: int) -> None:
    width = means.shape[-1]
    shapes = [(*means.shape[:2], groups) for groups in (1, width // max(windows, 1), width)]
    if means.ndim != 3 or 0 in means.shape[1:] or weights.shape not in shapes:
        raise ValueError(f"weights of shape {weights.shape} do not go with means of {means.shape}")
    if not ((weights >= 0).all() and (weights.sum(axis=1) > 0).all() and (variances > 0).all()):
        raise ValueError("each mixture needs some weight, none negative, and variances above zero")
    if not all(np.isfinite(values).all() for values in (weights, means, variances)):
        raise ValueError("weights, means and variances must be finite")


def _fits_inside(frames: int, windows: Windows) -> Mask:
    """Return (frames, windows)."""
    room = np.minimum(np.arange(frames), np.arange(frames)[::-1])
    return np.asarray(room[:, None] >= [np.size(taps) // 2 for taps in windows])
