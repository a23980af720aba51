"""Tables with a header row, whose cells are separated by commas, semicolons, tabs or bars."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text

QUOTED = r'"(?:[^"]|"")*+"'
"""The pattern of a cell as a spreadsheet quotes it."""

_TIME_NAMES = frozenset(["time", "timestamp", "timecode"])
_LOST = frozenset(["", "na", "n/a", "#n/a", "null", "none"])
_MOST_TITLE_ROWS = 50
_DECIMAL = re.compile(r"[-+]?\d*+([.,])\d++(e[-+]?\d+)?", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"[-+\u2212(]?[.,]?\d[\d.,'\s]*+(e[-+]?\d+)?(%|°|px|mm|cm|-|\))?", re.I)
"""A column with such a cell is a channel written wrongly, and not one of notes."""


class Row(NamedTuple):
    line: int
    text: str


class TableHeader(NamedTuple):
    row: Row
    names: list[str]
    rows: list[Row]
    """Those below it."""
    separator: str


def find_header(rows: list[Row], is_header: Callable[[list[str]], object]) -> TableHeader | None:
    """Return the first row whose cells pass for a header. The rows above it are a title."""
    for place, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
        separator = max(",;\t|", key=row.text.count)
        names = text_cells(row.text, separator)
        while not names[-1] and len(names) > 1:
            names.pop()
        if is_header(names):
            return TableHeader(row, names, rows[place + 1 :], separator)
    return None


def plain_key(name: str) -> str:
    """Return a column's name in lower case, without spaces, hyphens, underscores or a unit."""
    return re.sub(r"\([^()]*\)|[\s_-]", "", name.lower())


def column_of(names: list[str], wanted: Iterable[str]) -> int | None:
    """Return the place of the first wanted name that is among the `plain_key`s of the names."""
    plain = list(map(plain_key, names))
    return next((plain.index(name) for name in wanted if name in plain), None)


def text_cells(text: str, separator: str) -> list[str]:
    """Split a row. Quotation marks are text, unless they enclose a whole cell."""
    mark, blanks = re.escape(separator), " *" if separator == "\t" else r"[ \t]*"
    cells = re.findall(rf"(?:{blanks}({QUOTED}){blanks}|([^{mark}]*)){mark}", text + separator)
    return [(quoted[1:-1].replace('""', '"') or plain).strip() for quoted, plain in cells]


class Table(NamedTuple):
    """Its errors give the line; the caller adds the file."""

    header: Row
    names: list[str]
    rows: list[Row]
    separator: str

    @staticmethod
    def read(path: StrPath) -> Table:
        lines = enumerate(read_text(path).split("\n"), 1)
        rows = [Row(number, text) for number, text in lines if text.strip(' ,;\t"')]
        if len(rows) < 2:
            raise VisemicError("there are no frames", remedy="Export the points again.")
        timed = find_header(rows, lambda names: _TIME_NAMES & set(map(str.lower, names)))
        header = timed if timed and timed.rows else find_header(rows, bool)
        assert header
        return Table(*header)

    def not_the_header(self, remedy: str) -> VisemicError:
        line, text = self.header
        return VisemicError("this is not the header", line=line, token=text, remedy=remedy)

    def check_names(self) -> None:
        if "" in self.names or all(_number(name) is not None for name in self.names):
            raise self.not_the_header("The first row must name every column.")
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise VisemicError("two columns share a name", line=self.header.line, token=name)

    def texts(self, name: str) -> list[str]:
        place, between, count = self.names.index(name), self.separator, len(self.names) - 1
        return [
            row.text.split(between, place + 1)[place].strip()
            if '"' not in row.text and row.text.count(between) == count
            else self._data_cells(row)[place]
            for row in self.rows
        ]

    def numbers(self, is_required: Callable[[str], object]) -> dict[str, Doubles]:
        """Return the columns that hold numbers; one of notes, with none at all, is left out."""
        notes = self._notes(is_required)
        options: dict[str, Any] = {"delimiter": self.separator, "comments": None, "ndmin": 2}
        for spelling in (self._as_written, self._respelt):
            with suppress(ValueError):
                table = np.loadtxt(spelling(), converters=dict.fromkeys(notes, len), **options)
                if table.shape[1] == len(self.names):
                    columns = enumerate(zip(self.names, table.T, strict=True))
                    return dict(column for place, column in columns if place not in notes)
        return self._cell_by_cell(is_required)

    def _notes(self, is_required: Callable[[str], object]) -> list[int]:
        """Find the columns that start with text, such as timecodes, and have no number."""
        first = self._data_cells(self.rows[0])
        return [
            place
            for place, (name, cell) in enumerate(zip(self.names, first, strict=True))
            if _number(cell) is None
            and not is_required(name)
            and not any(map(_LIKE_A_NUMBER.fullmatch, self.texts(name)))
        ]

    def _as_written(self) -> list[str]:
        return [row.text for row in self.rows]

    def _respelt(self) -> Iterator[str]:
        """Give the rows with nan in empty cells, and with decimal points for decimal commas."""
        between = self.separator
        has_commas = between != "," and not any("." in row.text for row in self.rows)
        for _, text in self.rows:
            cells = (text.replace(",", ".") if has_commas else text).split(between)
            yield between.join([cell or "nan" for cell in cells] if "" in cells else cells)

    def _cell_by_cell(self, is_required: Callable[[str], object]) -> dict[str, Doubles]:
        """Convert each cell alone, which is slow but takes more forms and names a fault."""
        columns = {}
        every_row = list(map(self._data_cells, self.rows))
        mark = _decimal_mark(self.rows, every_row)
        for name, cells in zip(self.names, zip(*every_row, strict=True), strict=True):
            numbers = [_number(cell.replace(mark, ".")) for cell in cells]
            if None not in numbers:
                columns[name] = np.array(numbers, float)
            elif is_required(name) or any(map(_LIKE_A_NUMBER.fullmatch, cells)):
                bad = numbers.index(None)
                remedy = "Write numbers like 12.5, and nan for a lost value."
                line = self.rows[bad].line
                raise VisemicError("not a number", line=line, token=cells[bad], remedy=remedy)
        return columns

    def _data_cells(self, row: Row) -> list[str]:
        cells, width = text_cells(row.text, self.separator), len(self.names)
        if len(cells) < width or any(cells[width:]):
            cause = f"the row has {len(cells)} cells, but the header has {width}"
            raise VisemicError(cause, line=row.line, remedy="Write nan for a lost value.")
        return cells[:width]


def _decimal_mark(rows: list[Row], cells: list[list[str]]) -> str:
    """Find the decimal mark. With both 1,5 and 1.250, either might group thousands."""
    first: dict[str, tuple[int, str]] = {}
    for row, own in zip(rows, cells, strict=True):
        if any(mark not in first and mark in "".join(own) for mark in ".,"):
            for match in filter(None, map(_DECIMAL.fullmatch, own)):
                first.setdefault(match[1], (row.line, match[0]))
    if len(first) < 2:
        return next(iter(first), ".")
    (line, example), (later, token) = first.values()
    cause = f"line {line} has {example}, so the decimal mark is in doubt"
    remedy = "Write every number like 1234.5, with no mark between thousands."
    raise VisemicError(cause, line=later, token=token, remedy=remedy)


def _number(cell: str) -> float | None:
    try:
        return np.nan if cell.lower() in _LOST else float(cell)
    except ValueError:
        return None
