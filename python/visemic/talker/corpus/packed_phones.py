"""Phones in a fifth of the memory that a list takes, since a whole corpus's are held at once."""

from __future__ import annotations

import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from visemic.mouth.phones import Phone


class PackedPhones(Sequence[Phone]):
    __slots__ = ("_names", "_times")

    def __init__(self, names: Iterable[str], times: array[float]) -> None:
        self._names, self._times = tuple(map(sys.intern, names)), times

    @staticmethod
    def of(phones: Sequence[Phone]) -> PackedPhones:
        times = array("d", [time for phone in phones for time in phone[1:]])
        return PackedPhones([phone.name for phone in phones], times)

    def __reduce__(self) -> tuple[object, ...]:
        return PackedPhones, (self._names, self._times)

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Phone]:
        rows = zip(self._names, self._times[::2], self._times[1::2], strict=True)
        return map(Phone._make, rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return Phone(self._names[index], self._times[2 * index], self._times[2 * index + 1])
