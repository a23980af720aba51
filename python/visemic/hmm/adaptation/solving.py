"""The linear algebra that the estimates of all transforms share, one block of rows at a time."""

from __future__ import annotations

import numpy as np

from visemic._kernels import adapt as kernels
from visemic.arrays import Doubles, Mask

WORST_CONDITION = 1e8
"""For means, directions in which G is this much weaker than in its strongest count as unseen."""
WORST_INFLATION = 1e10
"""G is singular if the other columns explain all but the reciprocal of this share of one."""
RIDGE = 1e-14
"""Keeps an exactly singular matrix from stopping the whole batch."""


def _diagonals(matrices: Doubles) -> Doubles:
    """Return a writable view."""
    return np.asarray(np.einsum("ijj->ij", matrices))


def _banded(matrices: Doubles, band: int | None) -> tuple[Doubles, Mask]:
    """Cut each row's G, given as (rows, columns, columns), off from the columns it may not use.

    With a `band`, row i may use only the columns within that distance of i, and the bias. Returns
    invertible matrices, and the places in them that count.
    """
    rows, columns, _ = matrices.shape
    distances = np.abs(np.arange(columns) - np.arange(rows)[:, None])
    used = (distances <= (rows if band is None else band)) | (np.arange(columns) >= rows)
    kept = used[:, :, None] & used[:, None]
    padded = matrices * kept
    diagonals = _diagonals(padded)
    largest = np.maximum(diagonals.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    diagonals += np.where(used, RIDGE * np.maximum(diagonals, RIDGE * largest), largest)
    return padded, kept


def solve_rows(matrices: Doubles, linear: Doubles, band: int | None = None) -> Doubles:
    """Return the w with w G = k for each row. If there are many, it is the shortest, as in HTK."""
    padded, kept = _banded(matrices, band)
    inverses = np.asarray(np.linalg.inv(padded), float)
    conditions = _diagonals(padded).sum(axis=1) * np.abs(_diagonals(inverses)).sum(axis=1)
    if (doubtful := ~(conditions < WORST_CONDITION)).any():
        inverses[doubtful] = np.linalg.pinv(padded[doubtful], 1 / WORST_CONDITION, hermitian=True)
    return np.asarray(np.einsum("ijk,ik->ij", inverses * kept, linear))


def banded_inverses(matrices: Doubles, band: int | None = None) -> Doubles:
    """Invert each row's G for `maximise_rows`.

    A singular one gives zeros, which leave the row as it is: its likelihood has no maximum.
    """
    padded, kept = _banded(matrices, band)
    inverses, diagonals = np.asarray(np.linalg.inv(padded), float), _diagonals(padded)
    is_sound = np.abs(diagonals * _diagonals(inverses)) < WORST_INFLATION
    is_sound &= diagonals > RIDGE * diagonals.max(axis=1, keepdims=True)
    return np.asarray(inverses * kept * is_sound[..., None].all(axis=1, keepdims=True))


def maximise_rows(
    inverses: Doubles, linear: Doubles, occupancy: float, sweeps: int, start: Doubles | None = None
) -> Doubles:
    """Return the W = [A b] that maximises a likelihood with a Jacobian, given each row's G and k:

    occupancy log |det A| - 1/2 sum over rows of (w G w' - 2 w k')
    """
    transform = np.eye(*linear.shape) if start is None else start.copy()
    cofactors = np.ascontiguousarray(np.linalg.inv(transform[:, : len(transform)]).T)
    kernels.maximise_rows(inverses, linear, occupancy, sweeps, transform, cofactors)
    return transform
