"""Sharing many small tasks among forked processes.

Threads do not help with work that takes a few hundred microseconds a file: handing the GIL back
and forth around each system call costs more than the calls, and two threads are slower than one.
"""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from typing import BinaryIO, NoReturn, TypeVar

from visemic.errors import HtkError

Item = TypeVar("Item")
Result = TypeVar("Result")


def can_fork() -> bool:
    """Tell whether forking is safe: it copies other threads' locks, and breaks macOS's BLAS."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def forked_map(
    task: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Iterator[Result]]:
    """Give `map(task, items)`, computed by this process and `processes - 1` children.

    Results and exceptions arrive in order. No child outlives the `with` block. Where forking is
    unsafe, this process does all the work.
    """
    count = min(processes, len(items)) if items and can_fork() else 1
    with ExitStack() as children:
        shares: list[Iterator[Result]] = [map(task, items[::count])]
        for first in range(1, count):
            shares.append(children.enter_context(_child(map(task, items[first::count]))))
        yield (next(share) for share in islice(cycle(shares), len(items)))


@contextmanager
def _child(results: Iterator[Result]) -> Iterator[Iterator[Result]]:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        _send(results, reading, writing)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            yield _receive(pipe)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _send(results: Iterator[Result], reading: int, writing: int) -> NoReturn:
    gc.freeze()  # freeing the parent's garbage, such as a codec, could wait for its absent threads
    try:
        os.close(reading)  # so that writing fails if the parent has gone
        with open(writing, "wb") as pipe:
            try:
                for result in results:
                    pickle.dump(result, pipe)
                    pipe.flush()
            except Exception as error:
                pickle.dump(error, pipe)
    finally:
        os._exit(0)  # the parent's buffers and exit handlers are not this process's to run


def _receive(pipe: BinaryIO) -> Iterator[Result]:
    while pipe.peek(1):  # type: ignore[attr-defined]
        try:
            message = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):  # it was killed halfway through a result
            break
        if isinstance(message, Exception):
            raise message
        yield message
    remedy = "If memory ran out, set VISEMIC_THREADS lower."
    raise HtkError(5, "a worker process was killed", remedy=remedy)
