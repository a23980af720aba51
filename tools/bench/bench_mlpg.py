"""visemic.mlpg beside nnmnkwii, call by call. It is skipped unless nnmnkwii is installed."""

import os
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np

import visemic
from harness import Bench, Result

WINDOWS = [[1.0], [-0.5, 0.0, 0.5], [1.0, -2.0, 1.0]]
SHAPES = [(600, 4), (600, 28), (6000, 4), (6000, 28), (120_000, 4), (120_000, 28)]
VALUES_TO_TIME = 50_000


def _compare(title: str, frames: int, dimensions: int, repeats: int) -> Result:
    from nnmnkwii.paramgen import mlpg

    def best(call: Callable[[], object]) -> float:
        count = repeats * max(1, VALUES_TO_TIME // (frames * dimensions))
        return min(timeit.repeat(call, number=1, repeat=count))

    rng = np.random.default_rng(0)
    spread = np.repeat([1, 0.3, 0.3], dimensions)
    means = spread * rng.normal(size=(frames, len(spread)))
    variances = spread**2 * rng.uniform(0.5, 2, means.shape)
    triples = [(len(taps) // 2, len(taps) // 2, np.array(taps)) for taps in WINDOWS]
    theirs = partial(mlpg, means, variances, triples)
    ours = partial(visemic.mlpg, means, variances, WINDOWS)
    with patch.dict(os.environ, VISEMIC_THREADS="1"):
        alone = best(ours)
    agrees = np.allclose(theirs(), ours(), rtol=0, atol=1e-9)
    return Result(title, "nnmnkwii", best(theirs), best(ours), alone, 10, 20, agrees)


def results(bench: Bench) -> Iterator[Result | None]:
    if find_spec("nnmnkwii") is None:
        print("The mlpg rows need nnmnkwii in this environment.", file=sys.stderr)
        return
    for frames, dimensions in SHAPES:
        if bench.only in (title := f"visemic.mlpg, {frames:,} x {dimensions}"):
            yield _compare(title, frames, dimensions, bench.repeats)
