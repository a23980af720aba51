"""Points files: CSV with a `time` column in seconds, and one column for each channel."""

import csv
import io
import re
from collections import Counter

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text, write_file
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion

MAX_SECONDS = 24 * 3600

_OWN_COLUMN = re.compile(r"time|(outer\d\d|inner\d\d|teeth_upper|teeth_lower)_[xy]", re.IGNORECASE)
_LOST = frozenset(["", "na", "n/a", "#n/a", "null", "none"])

Row = tuple[int, str]
"""A line's number and text."""


def read_points(path: StrPath) -> Motion:
    """Cells are separated by commas, semicolons or tabs. An empty cell or `nan` is a lost value."""
    lines = read_text(path, 0).split("\n")
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(' ,;\t"')]
    try:
        if len(rows) < 2:
            raise VisemicError(0, "there are no frames", remedy="Export the points again.")
        separator = max(",;\t", key=rows[0][1].count)
        names = _header(rows[0], separator)
        names, table = _numbers(rows[1:], separator, names)
        place = names.index("time")
        _check_times(table[:, place], rows[1:])
        LipLayout.of(names)
    except VisemicError as error:
        raise error.located(path) from None
    columns = tuple(name for name in names if name != "time")
    return Motion(columns, table[:, place].copy(), np.delete(table, place, axis=1))


def _cells(row: Row, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([row[1]], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise VisemicError(0, f"this is not CSV: {error}", line=row[0]) from None
    return [cell.strip() for cell in cells]


def _header(row: Row, separator: str) -> list[str]:
    names = [
        name.lower() if _OWN_COLUMN.fullmatch(name) else name for name in _cells(row, separator)
    ]
    while not names[-1] and len(names) > 1:
        names.pop()
    if "time" not in names or len(names) < 2 or "" in names:
        remedy = "The first row must name every column: time, and at least one channel."
        raise VisemicError(0, "this is not the header", line=row[0], token=row[1], remedy=remedy)
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise VisemicError(0, "two columns share a name", line=row[0], token=name)
    return names


def _numbers(rows: list[Row], separator: str, names: list[str]) -> tuple[list[str], Doubles]:
    """Return the columns that hold numbers; a column of notes, with none at all, is left out."""
    try:
        table = np.loadtxt([text for _, text in rows], delimiter=separator, comments=None, ndmin=2)
        if table.shape[1] == len(names):
            return names, table
    except ValueError:
        pass  # the slower reader takes more forms, and can say what is wrong
    columns = {}
    every_row = [_data_cells(row, separator, len(names)) for row in rows]
    for name, cells in zip(names, zip(*every_row, strict=True), strict=True):
        numbers = [_number(cell.replace(",", ".") if separator == ";" else cell) for cell in cells]
        if None not in numbers:
            columns[name] = numbers
        elif _OWN_COLUMN.fullmatch(name) or any(n is not None and np.isfinite(n) for n in numbers):
            bad, remedy = numbers.index(None), "Write numbers like 12.5, and nan for a lost value."
            raise VisemicError(
                0, "not a number", line=rows[bad][0], token=cells[bad], remedy=remedy
            )
    if len(columns) < 2:
        raise VisemicError(0, "no channel holds numbers", remedy="Export the points again.")
    return list(columns), np.array(list(columns.values()), float).T


def _data_cells(row: Row, separator: str, width: int) -> list[str]:
    cells = _cells(row, separator)
    if len(cells) < width or any(cells[width:]):
        cause = f"the row has {len(cells)} cells, but the header has {width}"
        raise VisemicError(0, cause, line=row[0], remedy="Write nan for a lost value.")
    return cells[:width]


def _number(cell: str) -> float | None:
    try:
        return np.nan if cell.lower() in _LOST else float(cell)
    except ValueError:
        return None


def _check_times(times: Doubles, rows: list[Row]) -> None:
    good = np.abs(times) <= MAX_SECONDS
    good[1:] &= times[1:] > times[:-1]
    if not good.all():
        bad = int(good.argmin())
        remedy = "Give each frame's time in seconds from the start of the audio, in rising order."
        cause = "the time is missing, out of order or over a day"
        raise VisemicError(0, cause, line=rows[bad][0], token=f"{times[bad]:g}", remedy=remedy)


def format_points(motion: Motion) -> str:
    header = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name[:1] in "=+-@" else name for name in motion.columns]
    csv.writer(header, lineterminator="\n").writerow(["time", *names])
    row = "%.5f" + ",%.6g" * len(names) + "\n"
    table = np.column_stack([motion.times, motion.values.round(6) + 0.0])
    return header.getvalue() + row * len(table) % tuple(table.ravel().tolist())


def write_points(path: StrPath, motion: Motion) -> None:
    write_file(path, format_points(motion))
