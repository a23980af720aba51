"""Training one network on scenes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from visemic.arrays import Floats
from visemic.mdn.adam import Trainer, scheduled
from visemic.mdn.density import cross_entropy
from visemic.mdn.network import Architecture, Network
from visemic.talker.pretrained.outputs import LIPS, NAMES, SHUT, VOICE

Example = tuple[Floats, Floats]
"""A network's inputs and its targets, with a row of each for every step."""

_LIP_WEIGHTS = np.array([2, 1, 0.5, 0.2], np.float32)


def loss(targets: Floats, naming: float, outputs: Floats) -> tuple[float, Floats]:
    """Add Huber's loss for the measures to cross-entropies for the rest. Pauses count for less."""
    known, targets = np.isfinite(targets), np.nan_to_num(targets)
    share = np.float32(1 / targets[..., 0].size)
    weights = known * (0.2 + 0.8 * targets[..., VOICE, None]) * share
    gradient, errors = np.empty_like(outputs), outputs[..., LIPS] - targets[..., LIPS]
    gradient[..., LIPS] = errors.clip(-1, 1) * weights[..., LIPS] * _LIP_WEIGHTS
    value = float(np.sum(gradient[..., LIPS] * (errors - errors.clip(-1, 1) / 2)))
    for column, weight in (SHUT, weights[..., SHUT] / 2), (VOICE, share / 2):
        logits, truth = outputs[..., column], targets[..., column]
        gradient[..., column] = (sigmoid(logits) - truth) * weight
        value += float(np.sum((np.logaddexp(0, logits) - truth * logits) * weight))
    phones = targets[..., NAMES] * weights[..., NAMES] * np.float32(naming)
    named, gradient[..., NAMES] = cross_entropy(outputs[..., NAMES], phones)
    return value + named, gradient


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def fitted(
    shape: Architecture,
    batch: Callable[[], Sequence[Example]],
    steps: int,
    random: np.random.Generator,
    *,
    decay: float,
    dropout: float,
    naming: float = 0.5,
    rate: float = 0.01,
) -> Network:
    network = Network.initial(shape, random)
    trainer = Trainer(network, decay, orthogonal=True)
    for step in range(steps):
        inputs, targets = (np.stack(parts, axis=1) for parts in zip(*batch(), strict=True))
        _, gradient = network.gradient(inputs, partial(loss, targets, naming), dropout, random)
        trainer.step(gradient, rate * scheduled(step, steps))
    return network


class Pool:
    """Encoded examples, from which stretches are drawn at random speeds."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._inputs, self._targets = map(np.vstack, zip(*examples, strict=True))

    def draw(self, steps: int, dropout: float, random: np.random.Generator) -> Example:
        places = np.arange(steps) * np.exp(random.uniform(-0.15, 0.15))
        rows = (random.integers(len(self._inputs)) + places.astype(int)) % len(self._inputs)
        kept = (random.random(self._inputs.shape[1]) > dropout) / np.float32(1 - dropout)
        return self._inputs[rows] * kept, self._targets[rows]
