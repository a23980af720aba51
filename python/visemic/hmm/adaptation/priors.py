"""MAP adaptation: the old models count as imaginary frames beside the real ones."""

from __future__ import annotations

import copy

import numpy as np

from visemic.hmm.accumulators import Accumulators
from visemic.hmm.adaptation.applying import require_diagonal
from visemic.hmm.model_set import ModelSet


def with_prior(
    models: ModelSet, sums: Accumulators, frames: float, *, moves_means: bool
) -> Accumulators:
    """Return sums whose ordinary update is the MAP estimate."""
    require_diagonal(models, "MAP")
    sums, widths = copy.deepcopy(sums), models.means.lengths[models.gaussian_means]
    for width in set(widths.tolist()):
        gaussians = np.flatnonzero(widths == width)
        moments = sums.moments.matrix(gaussians)
        moments[:, 0] += frames
        shifts = moments[:, 1 : 1 + width] / np.maximum(moments[:, :1], np.finfo(float).tiny)
        # HTK centres the imaginary frames' variance on the new mean.
        variances = models.variances.matrix(models.gaussian_variances[gaussians])
        moments[:, 1 + width :] += frames * (variances - shifts**2 * moves_means)
        sums.moments.assign(gaussians, moments)
    weights = models.pdf_weights.values.astype(float)
    prior = np.maximum(weights * widths[models.pdf_gaussians.values] * frames - 1, 0)
    is_seen = np.add.reduceat(sums.components, models.pdf_weights.starts[:-1]) > 0
    sums.components += prior * is_seen.repeat(models.pdf_weights.lengths)
    return sums
