from visemic.arrays import Doubles, Floats, Indices, Offsets
from visemic.hmm.label_table import LabelTable

class TextError(Exception):
    """Its arguments are the kind of fault, the text's index, the line from 0, and the token."""

def index_mlf(text: bytes) -> tuple[list[str], list[str], list[bytes], list[int]]:
    """Return each entry's pattern as spelt, arrow, body and line."""

def parse(
    texts: list[bytes],
) -> tuple[
    list[str], list[Indices], list[Floats], Doubles, Doubles, Indices, Offsets, Offsets, list[int]
]:
    """Return the fields of a `LabelTable`, then the indices of the texts timed in seconds."""

def format(
    table: LabelTable,
    spellings: list[bytes],
    headings: list[bytes],
    ending: bytes,
    group: int,
    threads: int,
) -> list[bytes]:
    """Write each file between its heading and `ending`, with `group` files in each piece."""
