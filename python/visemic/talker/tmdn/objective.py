"""The loss of a network over a fixed set of frames."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Offsets
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Architecture, Network

_SHARD = 1024
"""Frames that one thread takes. It is fixed, so that the number of threads changes nothing."""


class Frames(NamedTuple):
    inputs: Floats
    targets: Floats

    @property
    def total(self) -> int:
        return len(self.targets)

    def part(self, rows: slice | Offsets) -> Frames:
        return Frames(self.inputs[:, rows], self.targets[rows])

    def shards(self) -> list[Frames]:
        return [self.part(slice(first, first + _SHARD)) for first in range(0, self.total, _SHARD)]


class Objective(NamedTuple):
    """The mean negative log likelihood of a frame. `gradient` adds the weights' decay."""

    architecture: Architecture
    density: MixtureDensity
    emphasis: Floats
    decay: float
    pool: Executor

    def loss(self, frames: Frames, weights: Floats) -> float:
        def of(shard: Frames) -> float:
            outputs = Network(self.architecture, weights).outputs(shard.inputs)
            return self._share(shard, frames.total, outputs)[0]

        return sum(self.pool.map(of, frames.shards()))

    def gradient(self, frames: Frames, weights: Floats) -> tuple[float, Floats]:
        def of(shard: Frames) -> tuple[float, Floats]:
            loss = partial(self._share, shard, frames.total)
            return Network(self.architecture, weights).gradient(shard.inputs, loss)

        total = self.decay / 2 * float(np.square(weights).sum(dtype=float))
        gradient = self.decay * weights
        for loss, part in (self.pool.map if frames.total > _SHARD else map)(of, frames.shards()):
            total += loss
            gradient += part
        return total, gradient

    def _share(self, shard: Frames, total: int, outputs: Floats) -> tuple[float, Floats]:
        shares = np.full(shard.total, 1 / total, outputs.dtype)
        return self.density.loss(outputs, shard.targets, shares, self.emphasis)
