"""Passes over a corpus on every core. No result depends on the number of cores."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import pairwise
from typing import TypeVar

from visemic.parallel.blas import one_blas_thread
from visemic.parallel.forking import forked_map
from visemic.parallel.threads import thread_count
from visemic.report import Reporter

Item = TypeVar("Item")
Result = TypeVar("Result")

_CLIPS_IN_A_SHARD, _MOST_SHARDS = 32, 64


@contextmanager
def mapping(task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Iterator[Result]]:
    """Give `map(task, items)`. A task may run in a fork, and so changes nothing but spills."""
    # More processes than this would take longer to start than they save.
    processes = min(thread_count(), math.ceil(math.sqrt(len(items))))
    numbers = range(len(items))
    with one_blas_thread(), forked_map(lambda i: task(items[i]), numbers, processes) as results:
        yield results


def reported(
    results: Iterable[Result], step: str, total: int, reporter: Reporter
) -> Iterator[Result]:
    for done, result in enumerate(results, 1):
        reporter.progress(step, done, total)
        yield result


def even_shards(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Return `count` consecutive runs whose lengths differ by at most one."""
    bounds = [len(items) * shard // (count or 1) for shard in range(count + 1)]
    return [items[start:stop] for start, stop in pairwise(bounds)]


def _shards(items: Sequence[Item]) -> list[Sequence[Item]]:
    count = min(-(-len(items) // _CLIPS_IN_A_SHARD), _MOST_SHARDS)
    return even_shards(items, count)


def each(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return a small result for each item."""
    with mapping(lambda shard: list(map(task, shard)), _shards(items)) as parts:
        return [result for part in parts for result in part]


def merged(
    task: Callable[[Sequence[Item]], Result],
    items: Sequence[Item],
    merge: Callable[[Result, Result], Result],
) -> Result:
    """Merge in order what `task` makes of each run of the items, of which there must be some."""
    with mapping(task, _shards(items)) as parts:
        return reduce(merge, parts)
