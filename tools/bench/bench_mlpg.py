"""visemic.mlpg beside nnmnkwii, call by call. It is skipped unless nnmnkwii is installed."""

import os
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import visemic
from bench_trajectories import regression_windows
from harness import AVX2, ONE_THREAD, Bench, Result

VALUES_TO_TIME = 50_000


class Case(NamedTuple):
    frames: int
    dimensions: int
    note: str = ""
    reach: int = 1
    """Of the two dynamic windows."""
    spread: float = 0.3
    """Of the dynamic features, over that of the static ones."""
    layout: Callable[[np.ndarray], np.ndarray] = np.asarray


NAMED = [Case(frames, size) for frames in (600, 6000, 120_000) for size in (4, 28)]
OTHERS = [
    Case(600, 1),
    Case(6000, 1),
    Case(6000, 200),
    Case(6000, 28, ", float32", layout=lambda values: values.astype(np.float32)),
    Case(6000, 28, ", every other row", layout=lambda values: values.repeat(2, axis=0)[::2]),
    Case(6000, 28, ", column-major", layout=np.asfortranarray),
    Case(6000, 28, ", tight deltas", spread=0.01),
    Case(6000, 28, ", 9 taps", reach=4),
    Case(6000, 28, ", 21 taps", reach=10),
]


def _compare(title: str, case: Case, repeats: int) -> Result:
    from nnmnkwii.paramgen import mlpg

    def best(call: Callable[[], object], env: dict[str, str]) -> float:
        count = repeats * max(1, VALUES_TO_TIME // (case.frames * case.dimensions))
        with patch.dict(os.environ, env):
            return min(timeit.repeat(call, number=1, repeat=count))

    rng, windows = np.random.default_rng(0), regression_windows(case.reach)
    spread = np.repeat([1, case.spread, case.spread], case.dimensions)
    means = case.layout(spread * rng.normal(size=(case.frames, len(spread))))
    variances = case.layout(spread**2 * rng.uniform(0.5, 2, means.shape))
    triples = [(len(taps) // 2, len(taps) // 2, np.array(taps)) for taps in windows]
    theirs = partial(mlpg, means, variances, triples)
    ours = partial(visemic.mlpg, means, variances, windows)
    agrees = np.allclose(theirs(), ours(), rtol=0, atol=1e-9 if means.itemsize == 8 else 1e-5)
    seconds, alone, avx2 = (best(ours, env) for env in ({}, ONE_THREAD, AVX2))
    reach, aim = (10, 20) if case in NAMED else (3, 10)
    return Result(title, "nnmnkwii", best(theirs, {}), seconds, alone, reach, aim, agrees, avx2)


def results(bench: Bench) -> Iterator[Result | None]:
    if find_spec("nnmnkwii") is None:
        print("The mlpg rows need nnmnkwii in this environment.", file=sys.stderr)
        return
    for case in NAMED + OTHERS:
        title = f"visemic.mlpg, {case.frames:,} x {case.dimensions}{case.note}"
        if bench.only in title:
            yield _compare(title, case, bench.repeats)
