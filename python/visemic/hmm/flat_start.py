"""Setting Gaussians straight from data."""

from __future__ import annotations

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.hmm.model_set import NONE, ModelSet

CHUNK_FRAMES = 1024
"""Few enough that their double-precision copy stays in the cache."""


def stream_columns(models: ModelSet, frames: Floats) -> list[Floats]:
    return np.split(frames, np.cumsum(models.stream_widths)[:-1], axis=1)


def defined_widths(values: Floats, undefined: float) -> Offsets:
    """Return each frame's dimension in a multi-space stream."""
    is_defined = values != np.float32(undefined)
    return np.asarray((is_defined * np.arange(1, values.shape[1] + 1)).max(axis=1))


class Moments:
    """The running mean and covariance of vectors."""

    def __init__(self, width: int, full: bool, origin: Floats | None = None) -> None:
        """Sums are about `origin`, or else the first vector, so a large mean costs no digits."""
        self.count = 0
        self._has_origin = origin is not None
        self._origin = np.zeros(width) if origin is None else origin.astype(float)
        self._sum = np.zeros(width)
        self._squares = np.zeros((width, width) if full else width)

    def add(self, values: Floats) -> None:
        if not (self._has_origin or self.count) and len(values):
            self._origin[:] = values[0]
        for first in range(0, len(values), CHUNK_FRAMES):
            self._add_centred(values[first : first + CHUNK_FRAMES] - self._origin)

    def _add_centred(self, centred: Doubles) -> None:
        self.count += len(centred)
        self._sum += np.ones(len(centred)) @ centred
        if self._squares.ndim == 2:
            self._squares += centred.T @ centred
        else:
            self._squares += np.einsum("td,td->d", centred, centred)

    def sums(self) -> Doubles:
        """Return a row of `Accumulators.moments`."""
        return np.concatenate([[self.count], self._sum, self._squares.ravel()])

    @property
    def mean(self) -> Doubles:
        return self._origin + self._sum / self.count

    def covariance(self, floor: float = 0.0) -> Doubles:
        """Return a whole matrix, divided by N, with its diagonal floored."""
        shift = self._sum / self.count
        if self._squares.ndim == 2:
            matrix = self._squares / self.count - np.outer(shift, shift)
        else:
            matrix = np.diag(self._squares / self.count - shift**2)
        np.fill_diagonal(matrix, np.maximum(matrix.diagonal(), floor))
        return matrix


def stream_gaussians(models: ModelSet, stream: int) -> list[int]:
    """Return the Gaussians that the models use in a stream."""
    pdfs = models.state_pdfs[models.model_states.values, stream]
    return sorted(set(models.pdf_gaussians.take(pdfs).values.tolist()) - {NONE})


def set_gaussian(
    models: ModelSet, gaussian: int, mean: Doubles | None, covariance: Doubles
) -> None:
    """Overwrite a Gaussian, which in a multi-space stream may have only the first dimensions."""
    stored = models.means[models.gaussian_means[gaussian]]
    width = len(stored)
    if mean is not None:
        stored[:] = mean[:width]
    if models.gaussian_variances[gaussian] == NONE:
        inverse = np.linalg.inv(covariance[:width, :width])
        models.inverses[models.gaussian_inverses[gaussian]][:] = ((inverse + inverse.T) / 2).ravel()
    else:
        models.variances[models.gaussian_variances[gaussian]][:] = covariance.diagonal()[:width]
