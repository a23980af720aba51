"""Semi-tied covariances and HLDA: a space, for each class, in which its Gaussians are diagonal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import with_own_means, with_own_variances
from visemic.hmm.adaptation.classes import Classifier
from visemic.hmm.adaptation.moments import Moments, block_moments, occupancies
from visemic.hmm.adaptation.solving import banded_inverses, maximise_rows
from visemic.hmm.adaptation.transforms import Affine, InputTransform, Transform
from visemic.hmm.adaptation.tying import Group, Tying
from visemic.hmm.model_set import NO_VARIANCE, NONE, ModelSet
from visemic.parallel.blas import on_threads, one_blas_thread

FLOOR_SCALE = 0.1
"""In the new space, variances are floored at this share of a state's average, as in HTK."""


class SemiTiedOptions(NamedTuple):
    iterations: int = 10
    """MAXSEMITIEDITER: how often the transform and the variances are improved in turn."""
    sweeps: int = 10
    """MAXXFORMITER"""
    nuisance_size: int = 0
    """NUMNUISANCEDIM: HLDA makes this many of the last dimensions the same for all Gaussians."""
    sorts_dimensions: bool = True
    """INITNUISANCEFR: HLDA starts with the dimensions of least Fisher ratio as the nuisance."""


class _Fit(NamedTuple):
    """A transform, and its Gaussians in the new space."""

    affine: Affine
    means: Doubles
    variances: Doubles


def estimate_semi_tied(
    models: ModelSet,
    sums: Accumulators,
    tying: Tying,
    options: SemiTiedOptions,
    name: str,
) -> tuple[Transform, ModelSet]:
    """Return the transform, and the models with new means and variances in its space."""
    groups = tying.groups(occupancies(sums))
    if options.nuisance_size:
        _require_global(models, groups, options.nuisance_size)
    with one_blas_thread():
        fits = list(on_threads(partial(_fit, models, sums, options), groups))
    models = with_own_variances(with_own_means(models))
    for group, fit in zip(groups, fits, strict=True):
        models.means.assign(models.gaussian_means[group.gaussians], fit.means)
        models.variances.assign(models.gaussian_variances[group.gaussians], fit.variances)
    models.parent_transform, models.nuisance_size = name, options.nuisance_size
    affines = [fit.affine for fit in fits]
    return Transform(name, "SEMIT", tying.base, affines, tying.choices(groups)), models


def _require_global(models: ModelSet, groups: Sequence[Group], nuisance_size: int) -> None:
    is_global = (
        models.streams == len(groups) == len(groups[0].shape.sizes) == 1 if groups else False
    )
    if not is_global or nuisance_size >= models.vector_size:
        cause = (
            "this needs one stream, one class with enough data, one block and a dimension to keep"
        )
        raise HtkError(7430, f"HLDA or an input transform: {cause}", remedy="Check the settings.")


def _fit(
    models: ModelSet,
    sums: Accumulators,
    options: SemiTiedOptions,
    group: Group,
) -> _Fit:
    sizes, bands = group.shape
    blocks = block_moments(models, sums, group.gaussians, sizes)
    pdfs = np.zeros(len(models.gaussian_means) + 1, np.int32)
    pdfs[models.pdf_gaussians.values] = np.arange(len(models.pdf_weights)).repeat(
        models.pdf_weights.lengths
    )
    fits = list(map(partial(_fit_block, options, pdfs[group.gaussians]), blocks, bands))
    affine = Affine(
        [fit.affine.blocks[0] for fit in fits],
        floor=np.hstack([fit.affine.floor for fit in fits if fit.affine.floor is not None]),
    )
    means, variances = np.hstack([f.means for f in fits]), np.hstack([f.variances for f in fits])
    return _Fit(affine.measured(), means, variances)


def _scatter(means: Doubles, counts: Doubles, labels: Indices) -> Doubles:
    """Return the covariance of means about the centre of those that have the same label."""
    sums = np.zeros((labels.max() + 1, means.shape[1]))
    np.add.at(sums, labels, counts * means)
    offsets = means - sums[labels] / np.bincount(labels, counts[:, 0])[labels, None]
    return np.asarray((counts * offsets).T @ offsets / counts.sum())


def _fit_block(options: SemiTiedOptions, pdfs: Indices, moments: Moments, band: int | None) -> _Fit:
    size, seen = moments.means.shape[1], moments.counts[:, 0] > 0
    counts, kept = moments.counts[seen], size - options.nuisance_size
    shifts = moments.sums[seen] / counts
    means = moments.means.copy()
    means[seen] += shifts
    within = moments.squares[seen] / counts[:, :, None] - shifts[:, :, None] * shifts[:, None]
    centre = (counts * means[seen]).sum(axis=0) / counts.sum()
    pooled = np.tensordot(counts[:, 0], within, 1) / counts.sum()
    total = pooled + (between := _scatter(means[seen], counts, np.zeros_like(pdfs[seen])))
    in_states = pooled + _scatter(means[seen], counts, pdfs[seen])
    matrix = np.eye(size)
    if options.nuisance_size and options.sorts_dimensions:
        matrix = matrix[np.argsort(-between.diagonal() / total.diagonal(), kind="stable")]
        matrix[0] *= np.sign(np.linalg.det(matrix))  # HTK's determinant is always positive

    def variances_under(matrix: Doubles) -> tuple[Doubles, Doubles]:
        products = matrix[:, :, None] * matrix[:, None]
        variances = np.tensordot(within, products, ((1, 2), (1, 2)))
        floor = np.maximum(FLOOR_SCALE * np.tensordot(products, in_states), NO_VARIANCE)
        variances[:, kept:] = np.tensordot(products[kept:], total)
        return np.maximum(variances, floor), floor

    fitted, floor = variances_under(matrix)
    fitted = fitted if options.nuisance_size else moments.variances[seen]
    for _ in range(options.iterations):
        weights = counts / fitted
        quadratic = np.tensordot(weights, within, (0, 0))
        quadratic[kept:] = weights[:, kept:].sum(axis=0)[:, None, None] * total
        inverses = banded_inverses(quadratic, band)
        matrix = maximise_rows(
            inverses, np.zeros_like(matrix), counts.sum(), options.sweeps, matrix
        )
        fitted, floor = variances_under(matrix)
    variances = moments.variances @ (matrix**2).T
    variances[seen] = fitted
    variances[:, kept:] = variances[seen][0, kept:]
    means = means @ matrix.T
    means[:, kept:] = matrix[kept:] @ centre
    return _Fit(Affine([matrix], floor=floor), means, variances)


@contextmanager
def kept_semi_tied(
    models: ModelSet, transform: Transform, classify: Classifier, floors: Ragged[np.float32] | None
) -> Iterator[None]:
    """Surround an unfloored update, to keep the nuisance dimensions and then apply floors.

    A transform's own floor takes the place of its stream's, which is for the old space.
    """
    means, variances = models.means.values.copy(), models.variances.values.copy()
    yield
    for members, choice in zip(classify(transform.base).members, transform.choices, strict=True):
        if floors is None or not len(members):
            continue
        floor = None if choice == NONE else transform.affines[choice].floor
        usual = floors[classify.streams[members[0]]][: classify.widths[members[0]]]
        places = models.variances.positions(models.gaussian_variances[members])
        new, old = (
            v[places].reshape(len(members), -1) for v in (models.variances.values, variances)
        )
        floored = np.where(new == old, old, np.maximum(new, usual if floor is None else floor))
        models.variances.values[places] = floored.ravel()
    for table, rows, values in (
        (models.means, models.gaussian_means, means),
        (models.variances, models.gaussian_variances, variances),
    ):
        nuisance = table.starts[rows + 1, None] + np.arange(-models.nuisance_size, 0)
        table.values[nuisance] = values[nuisance]


def projected(models: ModelSet, transform: Transform) -> ModelSet:
    """Make a global semi-tied transform the set's input transform, less any nuisance dimensions."""
    if models.streams > 1 or transform.choices.tolist() != [0] or models.input_transform:
        cause = "only a global transform of one stream can become the input transform"
        raise HtkError(
            7430, cause, remedy="Use one base class, and models with no input transform."
        )
    (affine,), kept = transform.affines, models.vector_size - models.nuisance_size

    def cut(table: Ragged[np.float32]) -> Ragged[np.float32]:
        return Ragged.from_matrix(table.matrix(np.arange(len(table)))[:, :kept], np.float32)

    blocks = [affine.matrix[:kept]] if models.nuisance_size else affine.blocks
    projection = Affine(blocks, None, affine.measured().log_determinant)
    models = replace(
        models,
        stream_widths=indices([kept]),
        means=cut(models.means),
        variances=cut(models.variances),
        input_transform=InputTransform(transform.name, models.kind, projection),
        parent_transform=None,
        nuisance_size=0,
    )
    if (floor := models.variance_floor(0)) is not None and affine.floor is not None:
        floor[:] = affine.floor[:kept]
    return models
