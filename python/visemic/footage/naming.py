"""Inputs give their names to the clips of a corpus."""

import os
from collections.abc import Sequence
from pathlib import Path

from visemic.errors import StrPath, VisemicError, listing


def as_paths(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))


def by_name(inputs: StrPath | Sequence[StrPath]) -> dict[str, Path]:
    paths, found = as_paths(inputs), dict[str, Path]()
    if missing := [str(path) for path in paths if not path.exists()]:
        raise VisemicError(f"there is no {listing(missing)}", remedy="Check the paths.")
    if not paths:
        raise VisemicError("there are no inputs", remedy="Name some files.")
    for path in paths:
        name = path.resolve().name if path.is_dir() else path.stem
        if found.setdefault(name, path) != path:
            cause = f"{found[name]} and {path} would both be called {name}"
            raise VisemicError(cause, remedy="Rename one.")
    return found
