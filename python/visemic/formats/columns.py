"""Many short texts in one array, and long tables printed from columns of them and of numbers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import texts as kernel
from visemic.arrays import Doubles, Indices, Ragged, indices

Texts = Ragged[np.uint8]

_ROWS_AT_ONCE = 2048
_FIELD = re.compile(r"%(?:-(\d+))?(?:\.([1-6]))?[dfs]")


class Chosen(NamedTuple):
    """A column of texts: one for each row, or a run of them."""

    texts: Texts
    ids: Indices | Ragged[np.int32]

    @staticmethod
    def every(texts: Texts) -> "Chosen":
        return Chosen(texts, np.arange(len(texts), dtype=np.int32))


def packed(names: Sequence[str]) -> Texts:
    return Ragged(*kernel.pack(list(names)))


def unpacked(texts: Texts, ids: ArrayLike) -> list[str]:
    return kernel.unpack(texts, indices(ids))


def ranks(texts: Texts, ids: ArrayLike) -> Indices:
    """Number the chosen texts in the order of their bytes, equal ones alike."""
    return kernel.rank(texts, indices(ids))


def escaped(texts: Texts, *, octal: bool = True) -> Texts:
    """Spell names with backslashes and no quotes, as in dictionaries, bigrams and networks."""
    return Ragged(*kernel.escape(texts, octal))


def escaped_names(names: Sequence[str], *, octal: bool = True) -> list[str]:
    return unpacked(escaped(packed(names), octal=octal), np.arange(len(names)))


def printed(template: str, *columns: Chosen | Indices | Doubles) -> Iterator[bytes]:
    r"""Yield, in pieces, `template % row` for each row. It may hold %s, %d and %.2f, or %-8s.

    >>> b"".join(printed("%-3s%.1f\n", Chosen.every(packed(["a", "bc"])), np.array([1, 0.25])))
    b'a  1.0\nbc 0.2\n'
    """
    parts = _FIELD.split(template)
    fields = [
        (before, int(width or 0), int(decimals or 0), *_values_and_texts(column))
        for before, width, decimals, column in zip(
            parts[:-1:3], parts[1::3], parts[2::3], columns, strict=True
        )
    ]
    rows = len(fields[0][3])
    for first in range(0, rows, _ROWS_AT_ONCE):
        yield kernel.print_rows(list(fields), parts[-1], first, min(first + _ROWS_AT_ONCE, rows))


def _values_and_texts(
    column: Chosen | Indices | Doubles,
) -> tuple[Ragged[np.int32] | Indices | Doubles, Texts | None]:
    return (column.ids, column.texts) if isinstance(column, Chosen) else (column, None)
