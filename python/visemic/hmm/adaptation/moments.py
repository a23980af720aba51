"""Reading the sums of some Gaussians, in the layout that estimating a transform asks for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import ModelSet


class Moments(NamedTuple):
    """One block of dimensions of some diagonal Gaussians, with a row for each Gaussian."""

    means: Doubles
    variances: Doubles
    counts: Doubles
    """Shape (Gaussians, 1)."""
    sums: Doubles
    """Of x - mean."""
    squares: Doubles
    """Of its squares, or of its outer products if the accumulators have blocks."""


def occupancies(sums: Accumulators) -> Doubles:
    return sums.moments.values[sums.moments.starts[:-1]]


def spans(sizes: Sequence[int]) -> list[slice]:
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]


def block_moments(
    models: ModelSet, sums: Accumulators, gaussians: Indices, sizes: Sequence[int]
) -> Iterator[Moments]:
    """Yield each block in turn."""
    means = models.means.matrix(models.gaussian_means[gaussians]).astype(float)
    variances = models.variances.matrix(models.gaussian_variances[gaussians]).astype(float)
    counts, rest = np.split(sums.moments.matrix(gaussians), [1], axis=1)
    for size, span in zip(sizes, spans(sizes), strict=True):
        if len(sums.blocks):
            firsts, squares, rest = np.split(rest, [size, size + size * size], axis=1)
            squares = squares.reshape(-1, size, size)
        else:
            firsts, squares = (half[:, span] for half in np.split(rest, 2, axis=1))
        yield Moments(means[:, span], variances[:, span], counts, firsts, squares)
