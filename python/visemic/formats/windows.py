"""Window files: the number of taps, then the taps, earliest frame first."""

import math

from visemic.errors import HtkError, StrPath
from visemic.formats.files import read_text, write_file

MAX_TAPS = 255

_REMEDY = "Write the number of taps and then the taps, like 3 -0.5 0.0 0.5."


def read_window(path: StrPath) -> list[float]:
    lines = read_text(path, 2610).split("\n")
    words = [(number, word) for number, line in enumerate(lines, 1) for word in line.split()]
    if not words:
        raise HtkError(2650, "the window file is empty", file=path, remedy=_REMEDY)
    count, *taps = (_number(word, path, line) for line, word in words)
    if count != len(taps) or not 1 <= count <= MAX_TAPS:
        cause = f"a window has 1 to {MAX_TAPS} taps; this declares {count:g} and lists {len(taps)}"
        line, token = words[0]
        raise HtkError(2650, cause, file=path, line=line, token=token, remedy=_REMEDY)
    return taps


def _number(word: str, path: StrPath, line: int) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    raise HtkError(2650, "expected a number", file=path, line=line, token=word, remedy=_REMEDY)


def write_window(path: StrPath, taps: list[float]) -> None:
    write_file(path, f"{len(taps)} {' '.join(repr(float(tap)) for tap in taps)}\n")
