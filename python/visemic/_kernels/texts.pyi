import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles, Indices, Offsets, Ragged

_Texts = Ragged[np.uint8]
_Arrays = tuple[NDArray[np.uint8], Offsets]

def matches(pattern: str, name: str) -> bool: ...
def masked(mask: str, name: str) -> str | None:
    """Return the part of `name` that falls under the `%` signs of `mask`, if it matches."""

def pack(names: list[str]) -> _Arrays: ...
def unpack(texts: _Texts, chosen: Indices) -> list[str]: ...
def rank(texts: _Texts, chosen: Indices) -> Indices: ...
def escape(texts: _Texts, octal: bool) -> _Arrays: ...
def print_rows(
    columns: list[tuple[str, int, int, object, _Texts | None]], ending: str, first: int, last: int
) -> bytes:
    """A column is the text before it, its width, its decimals, its values and what they index."""

def read_entries(
    text: bytes, raw: bool, header_lines: int, comment_marks: list[bytes]
) -> tuple[
    _Arrays,
    Indices,
    Indices,
    Doubles,
    Indices,
    list[str],
    tuple[Indices, Offsets],
    list[tuple[int, str, str]],
]:
    """Return the fields of a `DictionaryRows`."""

def read_usual_lines(
    text: bytes, start: int, end: int, letters: str, count: int
) -> tuple[list[Doubles], list[str]] | None:
    """Return the columns and spellings of cpp/labels/slf_lines.hpp; None if a line is unusual."""
