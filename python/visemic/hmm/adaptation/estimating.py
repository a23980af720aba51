"""Maximum-likelihood estimates of MLLR and CMLLR transforms from accumulators."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import require_diagonal
from visemic.hmm.adaptation.classes import chunks
from visemic.hmm.adaptation.moments import Moments, block_moments, occupancies
from visemic.hmm.adaptation.solving import banded_inverses, maximise_rows, solve_rows
from visemic.hmm.adaptation.transforms import FEATURE_KINDS, Affine, Transform, TransformKind
from visemic.hmm.adaptation.tying import Group, Tying
from visemic.hmm.model_set import ModelSet
from visemic.parallel.blas import on_threads, one_blas_thread

LEAST_SCALE = 1e-6
"""Keeps MLLRVAR from making a variance zero, when the new means fit the data exactly."""


class EstimationOptions(NamedTuple):
    kind: TransformKind = "MLLRMEAN"
    """TRANSKIND"""
    has_bias: bool = True
    """USEBIAS"""
    sweeps: int = 10
    """MAXXFORMITER: how often each row is improved, for the kinds that have no closed form."""
    scales_variances: bool = False
    """MLLRDIAGCOV: follow MLLRMEAN with MLLRVAR."""


class Estimator:
    def __init__(self, tying: Tying, options: EstimationOptions) -> None:
        self._tying, self._options = tying, options
        self._blocks = tying.gaussian_blocks() if options.kind in FEATURE_KINDS else None

    def accumulators(self, models: ModelSet) -> Accumulators:
        require_diagonal(models, "estimating a transform")
        return Accumulators(models, self._blocks)

    def estimate(
        self, models: ModelSet, sums: Accumulators, name: str, parent: Transform | None = None
    ) -> Transform:
        """Return the best transform of `models`, to which any `parent` is already applied."""
        if parent and name in [step.name for step in parent.chain()]:
            remedy = "Give the new transforms another extension."
            raise HtkError(7420, f"{name} would be its own parent", remedy=remedy)
        counts = occupancies(sums)
        groups = self._tying.groups(counts)
        seen = [g._replace(gaussians=g.gaussians[counts[g.gaussians] > 0]) for g in groups]
        base = self._tying.base
        choices = self._tying.choices(groups)
        from_tree = bool(self._tying.tree)
        kind = self._options.kind
        with one_blas_thread():
            affines = list(on_threads(partial(self._affine, models, sums), seen))
            if kind == "MLLRMEAN" and self._options.scales_variances:
                parent = Transform(None, kind, base, affines, choices, parent, from_tree)
                kind, affines = "MLLRVAR", list(map(partial(_scales, models, sums), seen, affines))
        return Transform(name, kind, base, affines, choices, parent, from_tree)

    def _affine(self, models: ModelSet, sums: Accumulators, group: Group) -> Affine:
        kind, has_bias, sweeps, _ = self._options
        occupancy = sums.moments.values[sums.moments.starts[group.gaussians]].sum()
        terms, blocks, biases = self._terms(models, sums, group), [], []
        for (quadratic, linear), band in zip(terms, group.shape.bands, strict=True):
            size = len(linear)
            columns = size + has_bias
            quadratic, linear = quadratic[:, :columns, :columns], linear[:, :columns]
            if kind == "MLLRMEAN":
                rows = solve_rows(quadratic, linear, band)
            else:
                rows = maximise_rows(banded_inverses(quadratic, band), linear, occupancy, sweeps)
            blocks.append(rows[:, :size])
            biases.append(rows[:, size:].ravel())
        affine = Affine(blocks, np.concatenate(biases) if has_bias else None)
        return affine if kind == "MLLRMEAN" else affine.measured()

    def _terms(
        self, models: ModelSet, sums: Accumulators, group: Group
    ) -> list[tuple[Doubles, Doubles]]:
        """Return each block's G (rows, columns, columns) and k (rows, columns), bias last."""
        sizes, terms_of = group.shape.sizes, _TERMS[self._options.kind]
        totals = [(np.zeros((n, n + 1, n + 1)), np.zeros((n, n + 1))) for n in sizes]
        for chunk in chunks(group.gaussians):
            blocks = block_moments(models, sums, chunk, sizes)
            for (quadratic, linear), moments in zip(totals, blocks, strict=True):
                products, targets, sources = terms_of(moments)
                precisions = 1 / moments.variances
                quadratic += np.tensordot(precisions, products, (0, 0))
                linear += (precisions * targets).T @ sources
        return totals


def _extended(rows: Doubles, last: Doubles | float) -> Doubles:
    return np.hstack([rows, np.broadcast_to(last, (len(rows), 1))])


def _outer(left: Doubles, right: Doubles) -> Doubles:
    return left[:, :, None] * right[:, None]


# Each gives, for every Gaussian, its part of G before weighting, and the two factors of its k.


def _mean_terms(moments: Moments) -> tuple[Doubles, Doubles, Doubles]:
    means, _, counts, sums, _ = moments
    sources = _extended(means, 1.0)
    return _outer(counts * sources, sources), sums + counts * means, sources


def _feature_terms(moments: Moments) -> tuple[Doubles, Doubles, Doubles]:
    means, _, counts, sums, squares = moments
    sources = _extended(sums + counts * means, counts)
    products = _outer(sources, sources / counts)
    products[:, :-1, :-1] += squares - _outer(sums, sums / counts)
    return products, means, sources


def _covariance_terms(moments: Moments) -> tuple[Doubles, Doubles, Doubles]:
    nothing = np.zeros_like(moments.means)
    return np.pad(moments.squares, [(0, 0), (0, 1), (0, 1)]), nothing, _extended(nothing, 0.0)


_TERMS = {"MLLRMEAN": _mean_terms, "CMLLR": _feature_terms, "MLLRCOV": _covariance_terms}


def _scales(models: ModelSet, sums: Accumulators, group: Group, of_means: Affine) -> Affine:
    """Return the factor for each variance that best fits the data about the transformed means."""
    ((means, variances, counts, firsts, squares),) = block_moments(
        models, sums, group.gaussians, [of_means.width]
    )
    shifts = means @ of_means.matrix.T + of_means.offset - means
    errors = squares - shifts * (2 * firsts - counts * shifts)
    scales = np.maximum((errors / variances).sum(axis=0) / counts.sum(), LEAST_SCALE)
    return Affine(list(scales.reshape(-1, 1, 1))).measured()
