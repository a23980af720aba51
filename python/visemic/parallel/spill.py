"""Sequences whose items stay on the disk, so that memory does not grow with the corpus.

frames = spilled(map(analyse, clips.speeches), clips.folder)
doubled = Lazy(lambda part: 2 * part, frames)
"""

from __future__ import annotations

import fcntl
import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from visemic.errors import HtkError, VisemicError

Key = TypeVar("Key")
Item = TypeVar("Item")

Place = tuple[int, int]
"""Where an item starts in a spill, and its size."""

_LONGEST_READ = 1 << 30
"""The system reads at most 2 GB at a time."""


class Lazy(Sequence[Item]):
    """`[make(key) for key in keys]`, with each item made whenever it is asked for."""

    def __init__(self, make: Callable[[Key], Item], keys: Sequence[Key]) -> None:
        self._make: Callable[[Any], Item] = make
        self._keys: Sequence[Any] = keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self._make, self._keys)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        keys = self._keys[index]
        return Lazy(self._make, keys) if isinstance(index, slice) else self._make(keys)


class Spill:
    """Objects pickled in a file that has no name, and so goes with the process however it ends.

    Any thread may get, and one thread of each forked process may put.
    """

    def __init__(self, folder: Path | None) -> None:
        """The file is on the disk of `folder`, made or not, or else among the temporary files."""
        self.folder = folder
        nearest = folder and next(filter(os.path.isdir, [folder, *folder.absolute().parents]))
        try:
            self._file = tempfile.TemporaryFile(dir=nearest, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from None
        weakref.finalize(self, self._file.close)

    def put(self, item: object) -> Place:
        rest = content = memoryview(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX)
            start = self._file.tell()
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise self._failure(error) from None
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN)
        return start, len(content)

    def get(self, place: Place) -> Any:
        start, size = place
        stop, file = start + size, self._file.fileno()
        starts = range(start, stop, _LONGEST_READ)
        return pickle.loads(
            b"".join([os.pread(file, min(stop - s, _LONGEST_READ), s) for s in starts])
        )

    def _failure(self, error: OSError) -> VisemicError:
        cause = f"cannot write a temporary file: {error.strerror}"
        remedy = "Make room there." if self.folder else "Make room, or set TMPDIR."
        return HtkError(11, cause, file=self.folder or tempfile.tempdir, remedy=remedy)


def spilled(items: Iterable[Item], folder: Path | None) -> Sequence[Item]:
    """Take the items one at a time, and return them as a sequence that is read from the disk."""
    spill = Spill(folder)
    return Lazy(spill.get, [spill.put(item) for item in items])
