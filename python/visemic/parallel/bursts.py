"""Making small items several at a time.

A step that is repeated stays in the processor's caches. Reading and coding tiny files takes longer
when the steps take turns file by file.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BURST_BYTES, BURST_ITEMS = 1 << 19, 32


def in_bursts(items: Iterable[T], bytes_of: Callable[[T], int]) -> Iterator[T]:
    """Yield the items, making them ahead of their use until a burst is full.

    An error is raised in its turn, after the items that came before it.
    """
    made, size = deque[T](), 0
    try:
        for item in items:
            made.append(item)
            size += bytes_of(item)
            if size >= BURST_BYTES or len(made) == BURST_ITEMS:
                size = 0
                yield from _emptied(made)
    except Exception:
        yield from _emptied(made)
        raise
    yield from _emptied(made)


def _emptied(queue: deque[T]) -> Iterator[T]:
    while queue:
        yield queue.popleft()
