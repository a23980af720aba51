"""The loss of a network over a fixed set of frames."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Architecture, Network
from visemic.talker.neural.records import Records, Rows

_SHARD = 1024
"""Frames that one thread takes. It is fixed, so that the number of threads changes nothing."""


def _shards(frames: Records) -> range:
    return range(0, frames.total, _SHARD)


def _shard(frames: Records, start: int) -> Rows:
    return frames.joined(start, min(start + _SHARD, frames.total))


class Objective(NamedTuple):
    """The mean negative log likelihood of a frame. `gradient` adds the weights' decay.

    Each frame is a record of `inputs` and `targets`.
    """

    architecture: Architecture
    density: MixtureDensity
    loss_weights: Floats
    decay: float
    pool: Executor

    def loss(self, frames: Records, weights: Floats) -> float:
        def of(start: int) -> float:
            shard = _shard(frames, start)
            outputs = Network(self.architecture, weights).outputs(shard["inputs"][None])
            return self._share(shard, frames.total, outputs)[0]

        return sum(self.pool.map(of, _shards(frames)))

    def gradient(self, frames: Records, weights: Floats) -> tuple[float, Floats]:
        def of(start: int) -> tuple[float, Floats]:
            return self._part(_shard(frames, start), frames.total, weights)

        return self._decayed(self.pool.map(of, _shards(frames)), weights)

    def batch_gradient(self, batch: Rows, weights: Floats) -> Floats:
        return self._decayed([self._part(batch, len(batch), weights)], weights)[1]

    def _decayed(
        self, parts: Iterable[tuple[float, Floats]], weights: Floats
    ) -> tuple[float, Floats]:
        total = self.decay / 2 * float(np.square(weights).sum(dtype=float))
        gradient = self.decay * weights
        for loss, part in parts:
            total += loss
            gradient += part
        return total, gradient

    def _part(self, shard: Rows, total: int, weights: Floats) -> tuple[float, Floats]:
        loss = partial(self._share, shard, total)
        return Network(self.architecture, weights).gradient(shard["inputs"][None], loss)

    def _share(self, shard: Rows, total: int, outputs: Floats) -> tuple[float, Floats]:
        shares = np.full(len(shard), 1 / total, outputs.dtype)
        return self.density.loss(outputs, shard["targets"], shares, self.loss_weights)
