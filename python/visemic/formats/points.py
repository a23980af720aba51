"""Points files: CSV with a `time` column in seconds, and one column for each channel."""

import csv
import io
import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from visemic._kernels import curves
from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError, in_file
from visemic.formats.files import write_file
from visemic.formats.tables import Row, Table
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.parallel.threads import thread_count

MAX_SECONDS = 24 * 3600
MAX_VALUE = 1e15

_FORMULA_STARTS = tuple("=+-@")
_OWN_COLUMN = re.compile(r"time|(outer\d\d|inner\d\d|teeth_upper|teeth_lower)_[xy]", re.IGNORECASE)


def read_points(path: StrPath) -> Motion:
    """Read cells separated by commas, semicolons or tabs. An empty cell or `nan` is lost."""
    with in_file(path):
        return _motion(Table.read(path))


def read_corrections(path: StrPath) -> dict[str, Motion]:
    """Read the frames of several videos from a points file that also has a `video` column."""
    with in_file(path):
        table = Table.read(path)
        table = table._replace(names=list(map(str.lower, table.names)))
        if "video" not in table.names:
            raise table.not_the_header("It needs video, time and the points' columns.")
        rows: dict[str, list[Row]] = {}
        for name, row in zip(table.texts("video"), table.rows, strict=True):
            rows.setdefault(name, []).append(row)
        return {name: _motion(table._replace(rows=own)) for name, own in rows.items()}


@lru_cache(4096)
def own_spelling(name: str) -> str:
    """Return the name that a header's cell stands for. Time and the lips may be in any case."""
    return name.lower() if _OWN_COLUMN.fullmatch(name) else from_text_cell(name)


def _motion(table: Table) -> Motion:
    table = table._replace(names=list(map(own_spelling, table.names)))
    if "time" not in table.names or len(table.names) < 2:
        remedy = "The first row must name every column: time, and at least one channel."
        raise table.not_the_header(remedy)
    table.check_names()
    columns = table.numbers(_OWN_COLUMN.fullmatch)
    times = columns.pop("time").copy()
    if not columns:
        raise VisemicError("no channel holds numbers", remedy="Export the points again.")
    check_times(times, table.rows)
    LipLayout.of(list(columns))
    values = np.array(list(columns.values())).T.copy()
    values[np.isinf(values)] = np.nan
    if (is_huge := np.abs(values) > MAX_VALUE).any():
        row, column = np.argwhere(is_huge)[0]
        line, token = table.rows[row].line, f"{values[row, column]:g}"
        cause, remedy = f"a value is over {MAX_VALUE:g}", "Write nan for a lost value."
        raise VisemicError(cause, line=line, token=token, remedy=remedy)
    return Motion(tuple(columns), times, values)


def check_times(times: Doubles, rows: list[Row]) -> None:
    good = np.abs(times) <= MAX_SECONDS
    good[1:] &= times[1:] > times[:-1]
    if not good.all():
        bad = int(good.argmin())
        remedy = "Give each frame's time in seconds from the start of the audio, in rising order."
        cause = "the time is missing, out of order or over a day"
        raise VisemicError(cause, line=rows[bad].line, token=f"{times[bad]:g}", remedy=remedy)


def as_text_cell(name: str) -> str:
    """Mark a name that starts like a formula as text, so that a spreadsheet does not run it."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def from_text_cell(cell: str) -> str:
    """Undo `as_text_cell`."""
    return cell[1:] if cell[:1] == "'" and cell.startswith(_FORMULA_STARTS, 1) else cell


def format_points(motion: Motion) -> str:
    header = io.StringIO()
    names = list(map(as_text_cell, motion.columns))
    csv.writer(header, lineterminator="\n").writerow(["time", *names])
    return "".join([header.getvalue(), *format_frames(motion)])


def format_frames(motion: Motion) -> list[str]:
    """Return the rows under the header, in pieces of whole lines."""
    return curves.print_frames(motion.times, motion.values.round(6) + 0.0, thread_count())


def format_by_video(header: list[str], rows: Iterable[list[str]]) -> str:
    """Return a CSV table whose rows each start with a video's name, which stays text."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerows([header, *([as_text_cell(name), *cells] for name, *cells in rows)])
    return text.getvalue()


def write_points(path: StrPath, motion: Motion) -> None:
    write_file(path, format_points(motion))
