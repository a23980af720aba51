"""Applying transforms. The results are new sets, which share what is unchanged with the old."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.adaptation.classes import Classifier, chunks, grouped
from visemic.hmm.adaptation.transforms import FEATURE_KINDS, Affine, Transform
from visemic.hmm.editing.variances import make_full
from visemic.hmm.model_set import NONE, ModelSet

BAD_TRANSFORM = 7430


def adapted(models: ModelSet, transform: Transform, classify: Classifier) -> ModelSet:
    """Apply a transform and its ancestors. Those that act on the features become feature maps."""
    for step in transform.chain():
        models = _applied(models, step, classify)
    return replace(models, parent_transform=None, nuisance_size=0)


def _applied(models: ModelSet, transform: Transform, classify: Classifier) -> ModelSet:
    kind = transform.kind
    labels = np.hstack([transform.choices, NONE])[classify(transform.base).of_gaussians]
    groups = zip(transform.affines, grouped(labels, len(transform.affines)), strict=True)
    parts = [(affine, group) for affine, group in groups if len(group)]
    for affine, group in parts:
        if (classify.widths[group] != affine.width).any():
            cause = f"a transform has {affine.width} dimensions, and its Gaussians do not"
            remedy = "Use a transform that was made for these models."
            raise HtkError(BAD_TRANSFORM, cause, token=transform.name, remedy=remedy)
    if kind in ("MLLRMEAN", "MLLRCOV"):
        models = with_own_means(models)
        for affine, group in parts:
            rows = models.gaussian_means[group]
            models.means.assign(rows, models.means.matrix(rows) @ affine.matrix.T + affine.offset)
    if kind == "MLLRVAR":
        require_diagonal(models, kind)
        models = with_own_variances(models)
        for affine, group in parts:
            rows = models.gaussian_variances[group]
            models.variances.assign(rows, models.variances.matrix(rows) * affine.matrix.diagonal())
    return _with_maps(models, parts) if kind in FEATURE_KINDS else models


def require_diagonal(models: ModelSet, purpose: str) -> None:
    if (models.gaussian_variances == NONE).any():
        cause = f"{purpose} needs diagonal covariances"
        raise HtkError(BAD_TRANSFORM, cause, remedy="Convert the models with HHEd's DV.")


def with_own_means(models: ModelSet) -> ModelSet:
    """Return a set whose means are copies, none of them shared between Gaussians."""
    means, rows = _unshared(models.means, models.gaussian_means)
    return replace(models, means=means, gaussian_means=rows)


def with_own_variances(models: ModelSet) -> ModelSet:
    variances, rows = _unshared(models.variances, models.gaussian_variances)
    return replace(models, variances=variances, gaussian_variances=rows)


def _unshared(table: Ragged[np.float32], rows: Indices) -> tuple[Ragged[np.float32], Indices]:
    table, rows = Ragged(table.values.copy(), table.starts), rows.copy()
    is_shared = (np.bincount(rows + 1)[rows + 1] > 1) & (rows != NONE)
    if is_shared.any():
        rows[is_shared] = table.extend(table.take(rows[is_shared]))
    return table, rows


def _with_maps(models: ModelSet, parts: list[tuple[Affine, Indices]]) -> ModelSet:
    """Add feature maps, each composed with the one that its Gaussians had before."""
    earlier = models.gaussian_maps
    earlier = earlier if len(earlier) else np.full(len(models.gaussian_means), NONE, np.int32)
    maps, chosen = [models.feature_maps[m] for m in range(len(models.feature_maps))], earlier.copy()
    for affine, group in parts:
        for old in set(earlier[group].tolist()):
            matrix, bias = affine.matrix, affine.offset
            if old != NONE:
                inner, offset = _feature_map(models, old)
                matrix, bias = matrix @ inner, matrix @ offset + bias
            chosen[group[earlier[group] == old]] = len(maps)
            maps.append(np.hstack([np.linalg.slogdet(matrix)[1], bias, matrix.T.ravel()]))
    return replace(models, feature_maps=Ragged.from_rows(maps, np.float32), gaussian_maps=chosen)


def _feature_map(models: ModelSet, row: int) -> tuple[Doubles, Doubles]:
    values = models.feature_maps[row][1:].astype(float)
    width = int(len(values) ** 0.5)
    return values[width:].reshape(width, width).T, values[:width]


def _maps_in_use(models: ModelSet) -> Iterator[tuple[Doubles, Doubles, Indices]]:
    """Yield each feature map's matrix and bias with its Gaussians, a few at a time."""
    for row, group in enumerate(grouped(models.gaussian_maps, len(models.feature_maps))):
        for chunk in chunks(group) if len(group) else []:
            yield *_feature_map(models, row), chunk


def for_saving(models: ModelSet, *, full: bool) -> ModelSet:
    """Return `in_model_space`, with every covariance full if any is, as HTS's files need."""
    if not (full and len(models.feature_maps)):
        return in_model_space(models, full=False)
    models = copy.deepcopy(in_model_space(models, full=True))
    make_full(models)
    return models


def in_model_space(models: ModelSet, *, full: bool) -> ModelSet:
    """Move any feature maps into the means and covariances.

    The likelihoods stay the same if the covariances may become `full`. Otherwise, only the
    diagonals of their inverses are kept, as in HTS.
    """
    if not len(models.feature_maps):
        return models
    require_diagonal(models, "moving a transform from the features into the models")
    moved = with_own_variances(with_own_means(models))
    moved.inverses, moved.gaussian_inverses = _unshared(moved.inverses, moved.gaussian_inverses)
    for matrix, bias, group in _maps_in_use(models):
        inverse = np.linalg.inv(matrix)
        means, variances = moved.gaussian_means[group], moved.gaussian_variances[group]
        moved.means.assign(means, (moved.means.matrix(means) - bias) @ inverse.T)
        diagonals = moved.variances.matrix(variances).astype(float)
        if full and len(matrix) > 1:
            precisions = Ragged.from_matrix((matrix.T / diagonals[:, None]) @ matrix, np.float32)
            moved.gaussian_inverses[group] = moved.inverses.extend(precisions)
            moved.gaussian_variances[group] = NONE
        else:
            moved.variances.assign(variances, 1 / (1 / diagonals @ matrix**2))
    return replace(moved, feature_maps=Ragged.from_rows([], np.float32), gaussian_maps=indices([]))
