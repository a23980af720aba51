"""Array types shared by every layer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]

T = TypeVar("T", bound=np.generic)


def indices(values: ArrayLike) -> Indices:
    return np.ascontiguousarray(values, dtype=np.int32)


def starts_of(lengths: ArrayLike) -> Offsets:
    """Return where each of several consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs_of(lengths: ArrayLike) -> Offsets:
    """Return, for each element of several consecutive runs, the run that it belongs to."""
    return np.arange(np.size(lengths)).repeat(np.asarray(lengths, np.int64))


def ranges(firsts: ArrayLike, lengths: ArrayLike) -> Offsets:
    """Return `first, first + 1, ...` for each first and length, end to end."""
    starts = starts_of(lengths)
    shifts: Offsets = np.asarray(firsts) - starts[:-1]
    return np.repeat(shifts, np.diff(starts)) + np.arange(starts[-1])


class Ragged(Generic[T]):
    """Rows of differing lengths in one array: row i is `values[starts[i]:starts[i + 1]]`."""

    def __init__(self, values: NDArray[T], starts: Offsets) -> None:
        self.values = self._storage = np.ascontiguousarray(values)
        self.starts = starts

    @staticmethod
    def from_rows(rows: Sequence[ArrayLike], dtype: type[T]) -> Ragged[T]:
        flat = [np.asarray(row, dtype).ravel() for row in rows]
        values = np.concatenate(flat) if flat else np.empty(0, dtype)
        return Ragged(values, starts_of([len(row) for row in flat]))

    @staticmethod
    def from_matrix(matrix: ArrayLike, dtype: type[T]) -> Ragged[T]:
        """Make one row of each item along the first axis."""
        array = np.array(matrix, dtype, order="C")
        return Ragged(array.ravel(), np.arange(len(array) + 1) * array[:1].size)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int | np.integer) -> NDArray[T]:
        """Return a writable view of one row."""
        return self.values[self.starts[row] : self.starts[row + 1]]

    def __reduce__(self) -> tuple[object, ...]:
        return Ragged, (self.values, self.starts)

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.starts)

    def lengths_of(self, rows: NDArray[np.integer]) -> Offsets:
        if rows.size >= len(self):  # one look-up for each row, rather than two
            return self.lengths.take(rows)
        return self.starts[1:].take(rows) - self.starts.take(rows)

    def positions(self, rows: ArrayLike) -> Offsets:
        """Return the places in `values` of the given rows' elements, row after row."""
        chosen = indices(rows).ravel()
        return ranges(self.starts[chosen], self.lengths_of(chosen))

    def take(self, rows: ArrayLike) -> Ragged[T]:
        """Return copies of the given rows."""
        chosen = indices(rows).ravel()
        lengths = self.lengths_of(chosen)
        if len(chosen) > 100 and lengths.min() == lengths.max() > 4:  # spares an index per value
            return Ragged(self.matrix(chosen).ravel(), starts_of(lengths))
        return Ragged(self.values[ranges(self.starts[chosen], lengths)], starts_of(lengths))

    def matrix(self, rows: ArrayLike) -> NDArray[T]:
        """Return copies of rows of one length, with shape `rows.shape + (length,)`."""
        chosen = np.asarray(rows)
        lengths = self.lengths_of(chosen)
        length = int(lengths.max(initial=0))
        if (lengths != length).any():
            raise ValueError("the rows differ in length")
        windows = np.lib.stride_tricks.sliding_window_view(self.values, length)
        return np.asarray(windows[self.starts[chosen].ravel()]).reshape(*chosen.shape, length)

    def assign(self, rows: ArrayLike, values: ArrayLike) -> None:
        """Overwrite the given rows, whose lengths stay as they are."""
        self.values[self.positions(rows)] = np.ravel(values)

    def extend(self, rows: Ragged[T]) -> Indices:
        """Append rows in amortised constant time for each value, and return their indices."""
        values, (new, room) = rows.values, self.grow(rows.lengths)
        room[:] = values
        return new

    def grow(self, lengths: Offsets) -> tuple[Indices, NDArray[T]]:
        """Add rows, and return their indices and their values, which are still to be set."""
        used, count = len(self.values), len(self)
        self.starts = np.concatenate([self.starts, lengths])
        np.cumsum(self.starts[count:], out=self.starts[count:])
        needed = int(self.starts[-1])
        if needed > len(self._storage):
            self._storage = np.empty(needed + needed // 2, self.values.dtype)
            self._storage[:used] = self.values
        self.values = self._storage[:needed]
        return np.arange(count, len(self), dtype=np.int32), self.values[used:]
