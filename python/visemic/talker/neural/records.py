"""Training frames in a file of the work folder, from which each batch is read.

Unlike a spill, the file has a name, so a later run and a cluster's workers can read it. It is not
mapped into memory, since every page that was touched would then count as the process's own.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from visemic.arrays import Offsets, starts_of
from visemic.formats.files import write_file

Rows = NDArray[Any]
"""A structured array with a record for each frame."""


class Records(Sequence[Rows]):
    """Spans of a file's records, such as one for each clip. Indexing reads a span."""

    def __init__(self, path: Path, dtype: np.dtype[Any], spans: ArrayLike) -> None:
        self.path, self.dtype = path, dtype
        self.spans: Offsets = np.asarray(spans, np.int64).reshape(-1, 2)
        """Each one's start and stop in the file."""
        self.lengths: Offsets = np.diff(self.spans)[:, 0]
        self._edges = starts_of(self.lengths)
        self.total = int(self._edges[-1])

    @staticmethod
    def consecutive(path: Path, dtype: np.dtype[Any], lengths: ArrayLike) -> Records:
        edges = starts_of(lengths)
        return Records(path, dtype, np.column_stack([edges[:-1], edges[1:]]))

    def write(self, parts: Iterable[Sequence[ArrayLike]]) -> None:
        """Make the file of consecutive spans, from an array for each field of each."""
        filled = zip(map(partial(np.empty, dtype=self.dtype), self.lengths), parts, strict=True)
        write_file(self.path, (_packed(rows, fields) for rows, fields in filled))

    def over(self, spans: ArrayLike) -> Records:
        """Return other spans of the same file."""
        return Records(self.path, self.dtype, spans)

    def __len__(self) -> int:
        return len(self.spans)

    @overload
    def __getitem__(self, index: int) -> Rows: ...
    @overload
    def __getitem__(self, index: slice) -> Records: ...
    def __getitem__(self, index: int | slice) -> Rows | Records:
        spans = self.spans[index]
        return self.over(spans) if isinstance(index, slice) else self._read(spans[None])

    def joined(self, start: int, stop: int) -> Rows:
        """Read a stretch of what the spans would make if they were joined."""
        first, last = self._edges.searchsorted([start, stop - 1], "right") - 1
        spans = self.spans[first : last + 1].copy()
        spans[0, 0] += start - self._edges[first]
        spans[-1, 1] -= self._edges[last + 1] - stop
        return self._read(spans)

    def take(self, rows: NDArray[np.integer]) -> Rows:
        """Read single records of the same."""
        owners = self._edges.searchsorted(rows, "right") - 1
        return self._read((self.spans[owners, 0] + rows - self._edges[owners])[:, None] + [0, 1])

    def _read(self, spans: Offsets) -> Rows:
        starts, stops = spans.T * self.dtype.itemsize
        with open(self.path, "rb", buffering=0) as file:
            parts = map(os.pread, repeat(file.fileno()), (stops - starts).tolist(), starts.tolist())
            return np.frombuffer(b"".join(parts), self.dtype)


def _packed(rows: Rows, fields: Sequence[ArrayLike]) -> bytes:
    for name, values in zip(rows.dtype.names or (), fields, strict=True):
        rows[name] = values
    return rows.tobytes()
