"""Optimisers that take one step for each small batch."""

import numpy as np

from visemic.arrays import Floats
from visemic.mdn.network import Network

_WARM_UP, _COOLING_SHARE = 30, 0.7


def scheduled(step: int, steps: int) -> float:
    """Return a step's share of the learning rate, which rises, holds and then falls to zero."""
    return min((step + 1) / _WARM_UP, 1, (1 - step / steps) / _COOLING_SHARE)


class Adam:
    """Kingma and Ba's method. `weights` changes in place."""

    def __init__(self, weights: Floats, betas: tuple[float, float] = (0.9, 0.99)) -> None:
        self.weights, self.betas = weights, betas
        self.mean, self.square = np.zeros_like(weights), np.zeros_like(weights)
        self.steps = 0

    def step(self, gradient: Floats, rate: float) -> None:
        first, second = self.betas
        self.steps += 1
        self.mean += (1 - first) * (gradient - self.mean)
        self.square += (1 - second) * (gradient * gradient - self.square)
        deviation = np.sqrt(self.square / (1 - second**self.steps)) + 1e-8
        self.weights -= rate / (1 - first**self.steps) * self.mean / deviation


class Muon:
    """Momentum whose steps have all their singular values near one, for a hidden layer's taps.

    Rare directions then learn as fast as common ones. A step is about as large as Adam's.
    """

    def __init__(self, weights: Floats, beta: float = 0.9) -> None:
        self.weights, self.beta = weights.reshape(-1, weights.shape[-1]), beta
        self.momentum = np.zeros_like(self.weights)

    def step(self, gradient: Floats, rate: float) -> None:
        gradient = gradient.reshape(self.weights.shape)
        self.momentum *= self.beta
        self.momentum += gradient
        direction = orthogonalised(gradient + self.beta * self.momentum)
        self.weights -= 0.2 * rate * max(direction.shape) ** 0.5 * direction


def orthogonalised(matrix: Floats) -> Floats:
    """Push the singular values towards one by Newton-Schulz steps, keeping the singular vectors.

    The steps act on the small Gram matrix, so the long side is multiplied only twice.
    """
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (np.abs(matrix).max() + np.float32(1e-30))
    gram = matrix.T @ matrix
    bound = float(np.linalg.norm(gram)) + 1e-30  # no eigenvalue is larger
    gram /= bound
    transform = None
    for remaining in reversed(range(4)):
        factor = gram @ gram
        factor *= 2.0315
        factor -= 4.775 * gram
        factor.flat[:: len(gram) + 1] += 3.4445
        transform = factor / bound**0.5 if transform is None else transform @ factor
        if remaining:
            gram = factor @ gram @ factor
    return np.asarray(matrix @ transform)


class Trainer:
    """Steps a whole network, with decoupled weight decay on the taps.

    Biases and the last layer use Adam; so do the other layers, unless `orthogonal`.

    >>> from visemic.mdn.network import Architecture
    >>> network = Network.initial(Architecture(3, 8, 2), np.random.default_rng(0))
    >>> Trainer(network, decay=0.1, orthogonal=False).step(np.ones_like(network.weights), 0.01)
    """

    def __init__(self, network: Network, decay: float, orthogonal: bool) -> None:
        self.architecture, self.decay = network.architecture, decay
        self.filters = self.architecture.filters(network.weights)
        self.optimisers = [
            (Muon(taps) if orthogonal and layer < len(self.filters) else Adam(taps), Adam(bias))
            for layer, (taps, bias) in enumerate(self.filters, 1)
        ]

    def step(self, gradient: Floats, rate: float) -> None:
        for taps, _ in self.filters:
            taps *= 1 - rate * self.decay
        for pair, parts in zip(self.optimisers, self.architecture.filters(gradient), strict=True):
            for optimiser, part in zip(pair, parts, strict=True):
                optimiser.step(part, rate)
