"""Script files (-S): file names separated by white space."""

import os
import re
from typing import NamedTuple

from visemic.errors import HtkError, StrPath
from visemic.formats.files import read_text

# Unlike other HTK strings, a path has no escapes: a backslash is itself.
_PATH = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|(\S+)""", re.ASCII)
_PLAIN_PATH = re.compile(r"\S+", re.ASCII)
_CELLS = re.compile(r"([^,;]+)[,;].*")
_EXTENDED = re.compile(r"(?:([^=]+)=)?(.+?)(?:\[(\d+),(\d+)\])?", re.DOTALL)


class DataFile(NamedTuple):
    """A data file, perhaps given as `name=path[first,last]`."""

    name: str
    """What labels and outputs are named after."""
    path: str
    frames: tuple[int, int] | None = None
    """The first and last frame to use, inclusive."""
    partner: "DataFile | None" = None
    """In single-pass retraining, the file that is trained on where this one is aligned."""

    @staticmethod
    def parse(argument: str) -> "DataFile":
        match = ("=" in argument or "[" in argument) and _EXTENDED.fullmatch(argument)
        if not match:
            return DataFile(argument, argument)
        name, path, first, last = match.groups()
        return DataFile(name or path, path, (int(first), int(last)) if first else None)


def read_script(path: StrPath) -> list[str]:
    text = read_text(path, 5010)
    names = _quoted_paths(text, path) if '"' in text or "'" in text else _PLAIN_PATH.findall(text)
    if names and (cells := _CELLS.fullmatch(names[0])) and _is_split(names[0], cells[1]):
        cause = "the paths are separated by commas or semicolons"
        raise HtkError(5051, cause, file=path, token=names[0], remedy="Use spaces or tabs.")
    return names


def _quoted_paths(text: str, path: StrPath) -> list[str]:
    names = []
    for match in _PATH.finditer(text):
        if match[3] and match[3][0] in "'\"":
            raise HtkError(
                5051,
                "a quote is never closed",
                file=path,
                line=text.count("\n", 0, match.start()) + 1,
                token=match[3],
                remedy="Close it on the same line.",
            )
        names.append(match[1] or match[2] or match[3] or "")
    return names


def _is_split(whole: str, first_cell: str) -> bool:
    return os.path.isfile(first_cell) and not os.path.exists(whole)
