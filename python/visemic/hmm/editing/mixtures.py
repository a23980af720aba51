"""MU and JO: splitting the components of mixtures, and pooling them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import mmf as kernels
from visemic.arrays import Doubles, Indices, Mask, Ragged, indices, starts_of
from visemic.errors import HtkError
from visemic.hmm.editing.parts import (
    PartCopier,
    add_macros,
    take_numbers,
    used_rows,
    with_rows_replaced,
)
from visemic.hmm.model_set import NONE, ModelSet
from visemic.parallel.threads import thread_count

MIN_WEIGHT = 1e-5
"""A component with no more than this is dead."""
MAX_COMPONENTS = 32767
"""What a binary model file can count."""

_SHIFT = 0.2
"""How many standard deviations the halves of a split component move."""
_LAST_RESORT = 5000.0
_LOG_OF_NOTHING = -1e30
_VALUES_AT_ONCE = 1 << 16
"""So few that temporaries stay in the cache."""


class PaddedMixtures(NamedTuple):
    """Pdfs as matrices, padded with dead components."""

    pdfs: Indices
    sizes: Indices
    gaussians: Indices
    weights: Doubles

    @staticmethod
    def of(models: ModelSet, pdfs: Indices, width: int = 0) -> PaddedMixtures:
        rows = models.pdf_gaussians.take(pdfs)
        present = np.arange(rows.lengths.max(initial=width)) < rows.lengths[:, None]
        gaussians, weights = np.full(present.shape, NONE, np.int32), np.zeros(present.shape)
        gaussians[present], weights[present] = rows.values, models.pdf_weights.take(pdfs).values
        return PaddedMixtures(pdfs, indices(rows.lengths), gaussians, weights)

    @property
    def live(self) -> Mask:
        return self.weights > MIN_WEIGHT

    def take(self, rows: Mask | slice) -> PaddedMixtures:
        return PaddedMixtures._make(column[rows] for column in self)

    def store(self, models: ModelSet, kept: Mask) -> None:
        starts = starts_of(kept.sum(axis=1))
        gaussians = Ragged(self.gaussians[kept], starts)
        weights = Ragged(self.weights[kept].astype(np.float32), starts)
        models.pdf_gaussians = with_rows_replaced(models.pdf_gaussians, self.pdfs, gaussians)
        models.pdf_weights = with_rows_replaced(models.pdf_weights, self.pdfs, weights)


def live_counts(models: ModelSet, pdfs: Indices) -> Indices:
    return indices(PaddedMixtures.of(models, pdfs).live.sum(axis=1))


def diagonals(models: ModelSet, gaussians: Indices) -> Ragged[np.float32]:
    """Return each Gaussian's variances, whichever way its covariance is held."""
    full = models.gaussian_variances[gaussians] == NONE
    if not full.any():
        return take_numbers(models.variances, models.gaussian_variances[gaussians])
    result = models.means.take(models.gaussian_means[gaussians])
    plain = np.flatnonzero(~full)
    result.assign(plain, diagonals(models, gaussians[plain]).values)
    for size in np.unique(result.lengths[full & (result.lengths > 0)]):
        chosen = np.flatnonzero(full & (result.lengths == size))
        rows = models.gaussian_inverses[gaussians[chosen]]
        variances = np.empty((len(rows), size), np.float32)
        kernels.inverse_diagonals(models.inverses, rows, size, variances, thread_count())
        result.assign(chosen, variances)
    return result


def narrow_gconst(models: ModelSet) -> float:
    """Return the GCONST under which a component is too narrow to be worth splitting."""
    gconsts = models.gconsts(used_rows(models, "m"))
    return float(gconsts.mean() - 4 * gconsts.std() - 1e-6)


def shifted_copies(
    models: ModelSet, gaussians: Indices, steps: ArrayLike, *, only_to_save: bool = False
) -> Indices:
    """Return new Gaussians, each some steps above or below a given one.

    They share nothing, except that with `only_to_save` they share their covariances.
    """
    is_source = np.zeros(len(models.gaussian_means), bool)
    is_source[gaussians] = True
    shifts = diagonals(models, indices(np.flatnonzero(is_source)))
    np.sqrt(shifts.values, out=shifts.values)
    shifts.values *= np.float32(_SHIFT)
    users = (is_source.cumsum(dtype=np.int32) - 1).take(gaussians)
    first = len(models.means.values)
    copies = PartCopier(models, deep=True, shared="vi" if only_to_save else "").copies(
        "m", gaussians
    )
    kernels.add_rows(shifts, users, steps, models.means.values[first:], thread_count())
    return copies


def mix_up(
    models: ModelSet,
    pdfs: Indices,
    targets: ArrayLike,
    narrow: float,
    *,
    only_to_save: bool = False,
) -> None:
    """Split components until each pdf has its target of live ones. Dead slots are filled first."""
    wanted = np.broadcast_to(indices(targets), pdfs.shape)
    if wanted.max() > MAX_COMPONENTS:
        cause = f"a mixture cannot have more than {MAX_COMPONENTS} components"
        raise HtkError(2651, cause, remedy="Ask for fewer.")
    mixtures = PaddedMixtures.of(models, pdfs, int(wanted.max()))
    _, sizes, gaussians, weights = mixtures
    live, penalties = mixtures.live, np.full(weights.shape, np.inf)
    penalties[live] = _LAST_RESORT * (models.gconsts(gaussians[live]) < narrow)
    if models.multi_space.any():  # a component with no dimensions has nothing to split
        widths = models.means.lengths[models.gaussian_means[gaussians[live]]]
        penalties[live] += 2 * _LAST_RESORT * (widths == 0)
    steps, halved = kernels.halve_components(gaussians, weights, penalties, wanted)
    if halved.any():
        gaussians[halved] = shifted_copies(
            models, gaussians[halved], steps[halved], only_to_save=only_to_save
        )
    mixtures.store(models, np.arange(weights.shape[1]) < np.maximum(sizes, wanted)[:, None])


def by_width(models: ModelSet, pdfs: Indices) -> Iterator[tuple[PaddedMixtures, Doubles, Doubles]]:
    """Group diagonal pdfs by width, with means and variances of shape (pdfs, components, width)."""
    everything = PaddedMixtures.of(models, pdfs)
    gaussians = everything.gaussians
    # A dead component borrows the numbers of the heaviest, which its weight of 0 then cancels.
    heaviest = gaussians[np.arange(len(pdfs)), everything.weights.argmax(axis=1)]
    filled = np.where(everything.live, gaussians, heaviest[:, None])
    widths = models.means.lengths[models.gaussian_means[filled]]
    if (models.gaussian_variances[filled] == NONE).any() or np.ptp(widths, axis=1).any():
        cause = "this command needs diagonal covariances, and streams that are not multi-space"
        raise HtkError(2640, cause, remedy="Leave such streams out, or convert them (DV).")
    for width in np.unique(widths[:, 0]):
        chosen = widths[:, 0] == width
        mixtures = everything.take(chosen)
        means = models.means.matrix(models.gaussian_means[filled[chosen]])
        variances = models.variances.matrix(models.gaussian_variances[filled[chosen]])
        yield mixtures, means.astype(np.float64), variances.astype(np.float64)


def log_densities(weights: Doubles, means: Doubles, variances: Doubles, points: Doubles) -> Doubles:
    """Return the log density of each mixture at each point, with shape (pdfs, points)."""
    centre = points.mean(axis=0)
    means, points = means - centre, points - centre
    with np.errstate(divide="ignore"):
        constants = np.log(weights * (weights > MIN_WEIGHT)).clip(_LOG_OF_NOTHING)
    constants -= 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=2)
    factors = np.concatenate([means / variances, -0.5 / variances, constants[..., None]], axis=2)
    powers = np.vstack([points.T, points.T**2, np.ones(len(points))])
    result = np.empty((len(weights), len(points)))
    for some in blocks(len(weights), weights.shape[1] * len(points)):
        terms = (factors[some].reshape(-1, len(powers)) @ powers).reshape(*weights[some].shape, -1)
        largest = terms.max(axis=1, keepdims=True)
        ratios = np.exp(np.maximum(terms - largest, -80, dtype=np.float32))
        result[some] = largest[:, 0] + np.log(ratios.sum(axis=1))
    return result


def blocks(rows: int, values_in_a_row: int) -> Iterator[slice]:
    step = _VALUES_AT_ONCE // max(values_in_a_row, 1) + 1
    return (slice(first, first + step) for first in range(0, rows, step))


def add_diagonal_gaussians(models: ModelSet, means: ArrayLike, variances: ArrayLike) -> Indices:
    """Append a Gaussian for each row of two matrices."""
    return models.add_gaussians(
        models.means.extend(Ragged.from_matrix(means, np.float32)),
        models.variances.extend(Ragged.from_matrix(variances, np.float32)),
    )


def join_mixtures(models: ModelSet, prefix: str, pdfs: Indices, size: int, floor: float) -> None:
    """Make the pdfs share one pool of `size` components, each with weights of its own."""
    (mixtures, means, variances), *others = by_width(models, pdfs)
    if others:
        raise HtkError(2630, "the mixtures differ in width", remedy="Tie one stream at a time.")
    shared = _pool(models, mixtures, size)
    add_macros(models, "m", [f"{prefix}{n + 1}" for n in range(size)], shared)
    centres = models.means.matrix(models.gaussian_means[shared]).astype(np.float64)
    scores = log_densities(mixtures.weights, means, variances, centres)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    low = weights <= floor
    room = 1 - floor * low.sum(axis=1, keepdims=True)
    weights = np.where(low, floor, weights * room / (weights * ~low).sum(axis=1, keepdims=True))
    joined = PaddedMixtures(pdfs, mixtures.sizes, np.tile(shared, (len(pdfs), 1)), weights)
    joined.store(models, np.ones(weights.shape, bool))


def _pool(models: ModelSet, mixtures: PaddedMixtures, size: int) -> Indices:
    """Return the heaviest components, split if they are too few. Later ones win ties."""
    weights, gaussians = mixtures.weights[mixtures.live], mixtures.gaussians[mixtures.live]
    while True:
        order = np.argsort(weights, kind="stable")[-size:]
        weights, gaussians = weights[order], gaussians[order]
        if len(weights) == size:
            return PartCopier(models).copies("m", gaussians[::-1])
        gaussians = np.hstack(
            [gaussians[:-1], shifted_copies(models, gaussians[[-1, -1]], [1, -1])]
        )
        weights = np.hstack([weights[:-1], [weights[-1] / 2] * 2])
