"""One network for both the paper's perceptron and the deep talker."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.mdn import layers
from visemic.mdn.layers import Backward, Filter, Step

Loss = Callable[[Floats], tuple[float, Floats]]
"""From a network's outputs to a loss and its gradient."""


class Architecture(NamedTuple):
    """A linear layer, a residual convolution of three taps for each dilation, and a linear layer.

    With no dilations it is a perceptron with one layer of tanh units. Otherwise a rectifier comes
    before each layer but the first.
    """

    inputs: int
    hidden: int
    outputs: int
    dilations: tuple[int, ...] = ()
    """A dilation of 0 is a layer of one tap that reads the mean of the whole sequence. A negative
    one is a causal layer."""

    @property
    def shapes(self) -> list[tuple[int, int, int]]:
        inner = [(3 if step else 1, self.hidden, self.hidden) for step in self.dilations]
        return [(1, self.inputs, self.hidden), *inner, (1, self.hidden, self.outputs)]

    @property
    def size(self) -> int:
        return sum(math.prod(shape) + shape[2] for shape in self.shapes)

    def filters(self, values: Floats) -> list[Filter]:
        """Return each layer's view of a vector of all the weights."""
        result, start = [], 0
        for shape in self.shapes:
            middle = start + math.prod(shape)
            end = middle + shape[2]
            result.append(Filter(values[start:middle].reshape(shape), values[middle:end]))
            start = end
        return result


class Network(NamedTuple):
    """Inputs and outputs have shape (time, sequences, channels), and the type of the weights.

    >>> network = Network.initial(Architecture(3, 8, 2, (1, 2)), np.random.default_rng(0))
    >>> network.outputs(np.zeros((50, 4, 3), np.float32)).shape
    (50, 4, 2)
    """

    architecture: Architecture
    weights: Floats

    @staticmethod
    def initial(architecture: Architecture, random: np.random.Generator) -> Network:
        weights = np.zeros(architecture.size, np.float32)
        gains = [1, *(0.5 for _ in architecture.dilations), 0.1]
        for (taps, _), gain in zip(architecture.filters(weights), gains, strict=True):
            taps[:] = random.normal(0, gain / math.sqrt(taps[..., 0].size), taps.shape)
        return Network(architecture, weights)

    def outputs(self, inputs: Floats) -> Floats:
        """Give the same as the pass in `gradient`, but keep nothing for backpropagation."""
        first, *inner, last = self.architecture.filters(self.weights)
        x = layers.convolve(inputs, first)
        for weights, dilation in zip(inner, self.architecture.dilations, strict=True):
            x += layers.convolve(_read(layers.rectify(x), dilation), weights, dilation)
        return layers.convolve(layers.rectify(x) if inner else np.tanh(x), last)

    def gradient(
        self,
        inputs: Floats,
        loss: Loss,
        dropout: float = 0,
        random: np.random.Generator | None = None,
    ) -> tuple[float, Floats]:
        """Return the loss, and its gradient with respect to the weights."""
        there = _Pass(self, dropout, random)
        value, errors = loss(there.run(inputs))
        return value, there.back(inputs, errors)


def _read(active: Floats, dilation: int) -> Floats:
    return active if dilation else active.mean(axis=0, keepdims=True)


class _Pass:
    """One run through a network, which keeps what backpropagation needs."""

    def __init__(
        self, network: Network, dropout: float, random: np.random.Generator | None
    ) -> None:
        self.dilations = network.architecture.dilations
        self.dropout, self.random = dropout, random
        self.gradient = np.zeros_like(network.weights)
        self.filters = network.architecture.filters(network.weights)
        self.gradients = network.architecture.filters(self.gradient)
        self.backwards: list[Backward] = []

    def run(self, inputs: Floats) -> Floats:
        x = layers.convolve(inputs, self.filters[0])
        for layer, dilation in enumerate(self.dilations, 1):
            x = self._taken(self._residual(x, layer, dilation))
        x = self._taken(layers.rectifier(x, 0, None) if self.dilations else layers.tanh(x))
        return self._taken(layers.convolution(x, self.filters[-1], self.gradients[-1]))

    def back(self, inputs: Floats, errors: Floats) -> Floats:
        for backward in reversed(self.backwards):
            errors = backward(errors)
        layers.filter_gradient(inputs, errors, self.gradients[0])
        return self.gradient

    def _taken(self, step: Step) -> Floats:
        self.backwards.append(step[1])
        return step[0]

    def _residual(self, x: Floats, layer: int, dilation: int) -> Step:
        active, unrectify = layers.rectifier(x, self.dropout, self.random)
        read = _read(active, dilation)
        y, unfilter = layers.convolution(read, self.filters[layer], self.gradients[layer], dilation)

        def backward(dy: Floats) -> Floats:
            if dilation:
                errors = unfilter(dy)
            else:
                errors = unfilter(dy.sum(axis=0, keepdims=True)).repeat(len(x), axis=0)
                errors /= len(x)
            return np.add(dy, unrectify(errors), out=dy)

        return x + y, backward
