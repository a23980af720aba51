"""Reading a network's outputs as distributions, and the losses that train them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats

_LOG_TWO_PI = float(np.log(2 * np.pi))
_LARGEST_EXPONENT = 30


class Mixtures(NamedTuple):
    """A Gaussian mixture with diagonal covariances for each frame."""

    log_weights: Floats
    """Shape (frames, components)."""
    means: Floats
    """Shape (frames, components, dimensions)."""
    variances: Floats


class MixtureDensity(NamedTuple):
    """Each component has an output for its weight, then its means, then its log variances.

    >>> density = MixtureDensity(components=2, dimensions=3)
    >>> density.mixtures(np.zeros((50, density.size), np.float32)).means.shape
    (50, 2, 3)
    """

    components: int
    dimensions: int
    floor: float = 1e-4
    """Added to every variance."""

    @property
    def size(self) -> int:
        return self.components * (1 + 2 * self.dimensions)

    def mixtures(self, outputs: Floats) -> Mixtures:
        logits, means, logs = self._parts(outputs)
        variances: Floats = np.exp(np.minimum(logs, _LARGEST_EXPONENT))
        variances += self.floor
        return Mixtures(logits - _log_sum(logits), means, variances)

    def loss(
        self, outputs: Floats, targets: Floats, shares: Floats, loss_weights: Floats | float = 1
    ) -> tuple[float, Floats]:
        """Return the negative log likelihood of (frames, dimensions) targets, and its gradient.

        `shares` weights the frames, and `loss_weights` the log density of each dimension.
        """
        log_weights, means, variances = self.mixtures(outputs)
        differences = means - targets[:, None]
        pulls = differences / variances
        distances = differences * pulls
        terms = (distances + np.log(variances) + _LOG_TWO_PI) * loss_weights
        joint = log_weights - 0.5 * np.einsum("fcd->fc", terms)
        total = _log_sum(joint)
        posteriors = np.exp(np.maximum(joint - total, -_LARGEST_EXPONENT)) * shares[:, None]

        gradient = np.empty(outputs.shape, outputs.dtype)
        to_logits, to_means, to_logs = self._parts(gradient)
        to_logits[:] = np.exp(log_weights) * shares[:, None] - posteriors
        weights = posteriors[..., None] * loss_weights
        to_means[:] = weights * pulls
        to_logs[:] = 0.5 * weights * (1 - distances) * (1 - self.floor / variances)
        return -float(np.sum(total[:, 0] * shares, dtype=float)), gradient

    def _parts(self, outputs: Floats) -> tuple[Floats, Floats, Floats]:
        rows = outputs.reshape(-1, self.components, 1 + 2 * self.dimensions)
        return rows[..., 0], rows[..., 1 : 1 + self.dimensions], rows[..., 1 + self.dimensions :]


def cross_entropy(logits: Floats, targets: Floats) -> tuple[float, Floats]:
    """Return the loss and gradient of a classifier. A row of `targets` sums to its weight."""
    logs = logits - _log_sum(logits)
    shares = targets.sum(axis=-1, keepdims=True)
    gradient = np.exp(np.maximum(logs, -_LARGEST_EXPONENT)) * shares - targets
    return -float(np.sum(logs * targets, dtype=float)), gradient


def _log_sum(logs: Floats) -> Floats:
    if logs.shape[-1] == 1:
        return logs
    peak = logs.max(axis=-1, keepdims=True)
    return np.asarray(peak + np.log(np.exp(logs - peak).sum(axis=-1, keepdims=True)))
