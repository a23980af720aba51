"""Overlapping the making of items with their use."""

from collections.abc import Iterator
from threading import Thread
from typing import Generic, TypeVar

T = TypeVar("T")


class _Fetch(Thread, Generic[T]):
    """Takes the next item. A thread pool would do, but importing one slows every tool's start."""

    def __init__(self, items: Iterator[T]) -> None:
        super().__init__()
        self._items = items
        self.start()

    def run(self) -> None:
        try:
            self._outcome: T | BaseException = next(self._items)
        except BaseException as error:
            self._outcome = error

    def result(self) -> T:
        self.join()
        if isinstance(self._outcome, BaseException):
            raise self._outcome
        return self._outcome


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Yield the items, making each on another thread while the caller uses the one before."""
    try:
        item = next(items)
        while True:
            following = _Fetch(items)
            yield item  # if the caller stops here, as on Ctrl-C, it does not wait for the thread
            item = following.result()
    except StopIteration:
        return
