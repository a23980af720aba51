"""Other trackers' output: OpenFace, `.pts` files, Live Link Face and any table of channels."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError, in_file, listing, with_near_matches
from visemic.formats import landmarks
from visemic.formats.clocks import Clock, is_clock
from visemic.formats.patterns import matches
from visemic.formats.points import check_times, own_spelling
from visemic.formats.tables import Row, Table
from visemic.mouth.channels import channel_key
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import Motion
from visemic.report import SILENT, Reporter

_BOOKKEEPING = frozenset(["blendshapecount", "faceid", "confidence", "success"])
_LEAST_CONFIDENCE = 0.5

Columns = dict[str, Doubles]


class ImportOptions(NamedTuple):
    clock: Clock = Clock()
    channels: Sequence[str] = ()
    """Names or patterns; by default the lips if there are any, or else every channel."""
    face: int | None = None


def read_export(path: Path, options: ImportOptions, reporter: Reporter = SILENT) -> Motion:
    """Read a table, a `.pts` file, or a folder of numbered `.pts` files."""
    with in_file(path):
        if path.is_dir() or path.suffix.lower() == ".pts":
            return _from_pts(path, options, reporter)
        return _from_table(Table.read(path), options, reporter)


def _from_pts(path: Path, options: ImportOptions, reporter: Reporter) -> Motion:
    if options.face is not None or options.clock.column or options.clock.unit:
        remedy = "Leave out `face`, `time_column` and `time_unit`."
        raise VisemicError("a .pts file has one face and no times", remedy=remedy)
    times, paths = np.zeros(1), (path,)
    if path.is_dir():
        numbers, paths = zip(*landmarks.numbered_pts(path), strict=True)
        times = options.clock.of_frames(np.array(numbers, float), reporter)
    motion = Motion(landmarks.COLUMNS, times, np.array(list(map(landmarks.read_pts, paths))))
    return motion.select(_chosen(motion.columns, options.channels))


def _from_table(table: Table, options: ImportOptions, reporter: Reporter) -> Motion:
    clock = options.clock
    if clock.column and clock.column not in table.names:
        missing = with_near_matches([clock.column], table.names)[0]
        raise VisemicError(f"there is no column {missing}", remedy="Correct `time_column`.")
    table = _one_face(_padded(_named(table, clock.column)), options.face)
    numbers = table.numbers(lambda name: False)
    times = clock.of_table(table, numbers, reporter)
    numbers.pop(clock.column or "", None)
    channels = _channels(_without_empty(numbers, reporter), options.channels)
    values = np.column_stack(list(channels.values()))
    values[~np.isfinite(values) | _lost(numbers, len(times))[:, None]] = np.nan
    new = np.diff(times.round(5), prepend=-np.inf) != 0
    if not new.all():
        reporter.notice(f"left out {(~new).sum()} rows that repeat the time of the row before")
    check_times(times[new], [row for row, kept in zip(table.rows, new, strict=True) if kept])
    return Motion(tuple(channels), times[new], values[new])


def _named(table: Table, time_column: str | None) -> Table:
    names = [key if (key := channel_key(name)) in _BOOKKEEPING else name for name in table.names]
    names = [name if name == time_column else own_spelling(name) for name in names]
    if not names[0]:
        names[0] = "frame index"  # as pandas writes its row numbers
    table = table._replace(names=names)
    if len(names) < 2:
        raise table.not_the_header("The first row must name the time and at least one channel.")
    table.check_names()
    return table


def _padded(table: Table) -> Table:
    """Fill out the Live Link rows that end at a count of 0 shapes, where the face was lost."""
    if table.names[1] != "blendshapecount":
        return table
    padding = table.separator * (len(table.names) - 2)
    rows = [
        Row(line, text + padding * (text.partition(table.separator)[2].strip() == "0"))
        for line, text in table.rows
    ]
    return table._replace(rows=rows)


def _one_face(table: Table, face: int | None) -> Table:
    faces = table.texts("faceid") if "faceid" in table.names else ["0"] * len(table.rows)
    known = sorted(set(faces))
    if face is None and len(known) == 1:
        return table
    if str(face) not in known:
        cause = f"the faces in the file are numbered {listing(known, 10)}"
        raise VisemicError(cause, remedy="Choose one with `face`.")
    return table._replace(
        rows=[r for r, f in zip(table.rows, faces, strict=True) if f == str(face)]
    )


def _without_empty(numbers: Columns, reporter: Reporter) -> Columns:
    """Drop channels that were never recorded, which would make every frame count as lost."""
    if empty := [name for name, values in numbers.items() if not np.isfinite(values).any()]:
        reporter.notice(f"left out the empty columns {listing(empty, 10)}")
    return {name: values for name, values in numbers.items() if name not in empty}


def _lost(numbers: Columns, count: int) -> Mask:
    lost = np.zeros(count, bool)
    for name in {"success", "confidence", "blendshapecount"} & set(numbers):
        lost |= numbers[name] < _LEAST_CONFIDENCE  # the other two are 0 or at least 1
    return lost


def _channels(numbers: Columns, patterns: Sequence[str]) -> Columns:
    """Choose the channels. OpenFace's x_0 to y_67 are pixels, and X_0 and so on millimetres."""
    found = {n: v for n, v in numbers.items() if not is_clock(n) and n not in _BOOKKEEPING}
    sources = [f"{axis}_{point}" for point in landmarks.KEPT for axis in "xy"]
    if not patterns and "x_68" not in found and found.keys() >= set(sources):
        return {new: found[old] for new, old in zip(landmarks.COLUMNS, sources, strict=True)}
    if not patterns and "AU25_r" in found:
        patterns = ["AU*_r"]
    if not found:
        raise VisemicError("no channel holds numbers", remedy="Export the points again.")
    return {name: found[name] for name in _chosen(list(found), patterns)}


def _chosen(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    matched = {
        pattern: {name for name in names if matches(pattern.lower(), name.lower())}
        for pattern in patterns or ["*"]
    }
    if missing := [pattern for pattern, found in matched.items() if not found]:
        cause = f"no channel matches {listing(with_near_matches(missing, list(names)))}"
        raise VisemicError(cause, remedy="Correct `channels`.")
    chosen = sorted(set.union(*matched.values()), key=names.index)
    LipLayout.of(chosen)
    return chosen
