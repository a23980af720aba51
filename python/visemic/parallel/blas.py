"""Keeping each of NumPy's matrix products on one thread, and sharing whole blocks of work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from visemic.parallel.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4
"""Each holds a block's arrays, and more would mostly wait for the GIL."""
_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep BLAS on one thread: the matrices are small, and sharing could change the rounding."""
    libraries = _controller().select(user_api="blas")
    # After a fork, any setting makes OpenBLAS start its threads again, and they spin for a while.
    if all(library["num_threads"] == 1 for library in libraries.info()):
        return nullcontext()
    limit: AbstractContextManager[object] = libraries.limit(limits=1)
    return limit


def on_threads(task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Give `map(task, items)`, for a task that spends its time in large NumPy operations."""
    if len(items) < 2:
        yield from map(task, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(thread_count(), _MOST_THREADS)) as pool:
        yield from pool.map(task, items)
