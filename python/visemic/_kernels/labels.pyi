from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles, Floats, Indices, Mask, Offsets, Ragged
from visemic.labels.table import LabelTable

class TextError(Exception):
    """Its arguments are the kind of fault, the text's index, the line from 0, and the token."""

class MlfEntries:
    def __init__(self, text: bytes, bare: bool) -> None: ...
    def __len__(self) -> int: ...
    def at(self, index: int) -> tuple[str, str, bytes, int]:
        """Return an entry's pattern (unquoted, but with its escapes), arrow, body and line."""

    def columns(self) -> tuple[list[str], list[str], list[bytes], list[int]]:
        """Return the same for every entry."""

    def named_like(self, path: str) -> list[int]:
        """Return the entries whose pattern's last part is exactly the path's."""

    def unnamed(self) -> list[int]:
        """Return the entries whose pattern's last part has wildcards or escapes."""

def parse(
    texts: list[bytes],
) -> tuple[list[str], list[Indices], list[Floats], Doubles, Doubles, Offsets, Offsets, list[int]]:
    """Return the fields of a `LabelTable`, then the indices of the texts timed in seconds."""

def unusual_names(names: list[str], threads: int) -> list[int]:
    """Return the places of those that may be spelt otherwise in a label file."""

class Formatter:
    def __init__(self, table: LabelTable, spellings: Sequence[str | bytes], ending: bytes) -> None:
        """`spellings` is a list, which must not change while the formatter lives."""

    def format(
        self, first: int, headings: list[bytes], group: int, threads: int
    ) -> list[memoryview]:
        """A file for each heading, `group` to a piece. The views last until the next call."""

def split_fields(text: bytes, raw: bool) -> tuple[list[str], Indices, Offsets]:
    """Return the distinct spellings, each field's index into them, and each line's first field."""

def number_contexts(
    sequences: Ragged[np.int32],
    gives_left: Indices,
    gives_right: Indices,
    takes: Indices,
    first_left: int,
    last_right: int,
    bare_ends: bool,
) -> tuple[Indices, Indices]:
    """Return each label's number, and the left, centre and right name of each number."""

def take_rows(rows: Ragged[np.int32], chosen: Indices) -> tuple[Indices, Offsets]:
    """Return the values and starts of `rows.take(chosen)`, without its large temporaries."""

def look_up(table: Indices, ids: Indices) -> Indices:
    """Return `table[ids]`, for which NumPy would first copy the ids to 64 bits."""

def look_up_flags(table: Mask, ids: Indices) -> Mask: ...
def insert(values: Indices, before: Offsets, value: int) -> Indices:
    """Like `np.insert`, for places in rising order."""

def align(
    references: Ragged[np.int32],
    hypotheses: Ragged[np.int32],
    nist: bool,
    keep_steps: bool,
    threads: int,
) -> tuple[Offsets, Indices]:
    """Return four counts for each pair, and two names for each step."""
