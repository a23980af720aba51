"""The mean and covariance of more frames than fit in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.mouth.shapes import Covariance, ShapeModel
from visemic.parallel.passes import merged

_BATCH_FRAMES = 1000


def batches(parts: Iterable[Doubles]) -> Iterator[list[Doubles]]:
    """Group short arrays, on which NumPy's calls would cost more than their work."""
    batch, frames = [], 0
    for part in parts:
        batch.append(part)
        if (frames := frames + len(part)) >= _BATCH_FRAMES:
            yield batch
            batch, frames = [], 0
    if batch:
        yield batch


def covariance_of(
    parts: Sequence[Doubles], change: Callable[[Doubles], Doubles] = np.asarray
) -> Covariance:
    """Measure the frames of all the parts, after a `change` that treats each frame alone."""

    def measure(shard: Sequence[Doubles]) -> Covariance:
        joined = map(np.concatenate, batches(shard))
        return reduce(Covariance.joined, (Covariance.of(change(frames)) for frames in joined))

    return merged(measure, parts, Covariance.joined)


def moving_components(covariance: Covariance, count: int, least: float) -> ShapeModel:
    model = covariance.moving(count, least)
    if not len(model.basis):
        raise VisemicError("the mouth never moves in the corpus", remedy="Check the tracking.")
    return model
