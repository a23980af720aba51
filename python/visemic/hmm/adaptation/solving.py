"""The linear algebra that the estimates of all transforms share, one block of rows at a time."""

from __future__ import annotations

import numpy as np

from visemic._kernels import adapt as kernels
from visemic.arrays import Doubles

WORST_CONDITION = 1e8
"""Directions in which a matrix is weaker than this, beside its strongest, count as unseen."""


def banded_inverses(matrices: Doubles, band: int | None = None) -> Doubles:
    """Invert each row's G, given as (rows, columns, columns), or pseudo-invert it if singular.

    With a `band`, row i may use only the columns within that distance of i, and the bias.
    """
    rows, columns, _ = matrices.shape
    distances = np.abs(np.arange(columns) - np.arange(rows)[:, None])
    used = (distances <= (rows if band is None else band)) | (np.arange(columns) >= rows)
    kept = used[:, :, None] & used[:, None]
    diagonals = np.einsum("ijj->ij", matrices)
    largest = np.maximum((diagonals * used).max(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    padded = matrices * kept
    # The trace of a ridge keeps exactly singular matrices from stopping the whole batch.
    np.einsum("ijj->ij", padded)[:] += largest * np.where(used, 1e-15, 1)
    inverses = np.linalg.inv(padded)
    conditions = np.einsum("ijj->i", padded) * np.abs(np.einsum("ijj->ij", inverses)).sum(axis=1)
    if (doubtful := ~(conditions < WORST_CONDITION)).any():
        inverses[doubtful] = np.linalg.pinv(padded[doubtful], 1 / WORST_CONDITION, hermitian=True)
    return np.asarray(inverses * kept)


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
