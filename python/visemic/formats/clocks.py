"""The ways in which trackers say when a frame was taken, turned into seconds."""

import re
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError, check_choice
from visemic.formats.points import MAX_SECONDS
from visemic.formats.tables import Table
from visemic.report import Reporter

UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_TIME_NAME = re.compile(r"(?:time ?code|time ?stamp|time|seconds|t)[ _(\[]*(s|ms|us|ns)?[)\]]?")
_FRAME_NAME = re.compile(r"frame[ _]?(number|index|no|id)?")
_TIMECODE = re.compile(r"(\d\d?):(\d\d):(\d\d)(?::(\d{1,3}))?([.,]\d+)?", re.ASCII)
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120)
_LONGEST_STEP, _SHORTEST_STEP = 0.5, 0.002
_LATEST_START = 60


def is_clock(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name.lower()) or _FRAME_NAME.fullmatch(name.lower()))


class Clock(NamedTuple):
    """What the user says about an export's times."""

    fps: float | None = None
    column: str | None = None
    unit: str | None = None
    first_frame: int | None = None

    def check(self) -> None:
        if self.fps is not None and not 1 <= self.fps <= 1000:
            raise VisemicError("the frame rate must be from 1 to 1000", token=f"{self.fps:g}")
        check_choice("unit", self.unit or "s", UNITS)
        if self.first_frame is not None and not self.fps:
            raise VisemicError("`first_frame` goes with `fps`", remedy="Give both, or neither.")
        if self.fps and self.unit:
            cause = "`fps` replaces the times that `time_unit` describes"
            raise VisemicError(cause, remedy="Give only one.")

    def of_frames(self, numbers: Doubles, reporter: Reporter) -> Doubles:
        if self.fps is None:
            raise VisemicError("the frames have no times", remedy="Give `fps`.")
        if self.first_frame is None and numbers[0] not in (0, 1):
            reporter.notice(f"frame {numbers[0]:g} is taken as time 0; `first_frame` changes that")
        first = numbers[0] if self.first_frame is None else self.first_frame
        return np.asarray((numbers - first) / self.fps)

    def of_table(self, table: Table, numbers: dict[str, Doubles], reporter: Reporter) -> Doubles:
        time, frame = (
            next((name for name in table.names if pattern.fullmatch(name.lower())), None)
            for pattern in (_TIME_NAME, _FRAME_NAME)
        )
        if self.column:
            time = frame = self.column
        if time and time not in numbers:
            if self.unit or self.first_frame is not None:
                cause = f"the {time} column holds timecodes, which count from its first row"
                raise VisemicError(cause, remedy="Leave out `time_unit` and `first_frame`.")
            return _from_timecodes(table, time, self.fps)
        if time and not self.fps:
            return self._scaled(time, numbers[time], reporter)
        if not self.fps:
            remedy = "Give `fps` or `time_column`, and check that the first row is the header."
            raise VisemicError("no column is called time", line=table.header.line, remedy=remedy)
        counted = np.arange(len(table.rows), dtype=float)
        return self.of_frames(numbers.get(frame or "", counted), reporter)

    def _scaled(self, name: str, values: Doubles, reporter: Reporter) -> Doubles:
        named = _TIME_NAME.fullmatch(name.lower())
        unit = self.unit or (named and named[1])
        scale = UNITS[unit or "s"]
        step = scale * np.median(np.diff(values)) if len(values) > 1 else np.nan
        if step >= _LONGEST_STEP and not unit:
            remedy = "Give `time_unit` ms, or s if that is so, or `fps` if these count frames."
            raise VisemicError(f"the frames are {step:g} seconds apart", remedy=remedy)
        if 0 < step < _SHORTEST_STEP:
            reporter.notice(f"the times imply {1 / step:.0f} frames a second; if not, give `fps`")
        if values[0] * scale > _LATEST_START:
            reporter.notice(f"the first {name}, {values[0]:g}, is taken as time 0")
            values = values - values[0]
        return values * scale


def _from_timecodes(table: Table, name: str, fps: float | None) -> Doubles:
    """Count from the first row. After a frame number, the decimals are a share of a frame."""
    parts = []
    for row, text in zip(table.rows, table.texts(name), strict=True):
        if not (match := _TIMECODE.fullmatch(text)):
            remedy = "Use seconds, HH:MM:SS.fff or HH:MM:SS:FF.fff."
            raise VisemicError("this is not a time", line=row.line, token=text, remedy=remedy)
        whole = 3600 * int(match[1]) + 60 * int(match[2]) + int(match[3])
        parts.append((whole, int(match[4] or -1), float((match[5] or "0").replace(",", "."))))
    seconds, frames, decimals = np.array(parts).T
    if frames.max() >= 0:
        decimals = (frames + decimals) / _timecode_rate(seconds, frames.max(), fps)
    elif fps:
        raise VisemicError(f"the {name} column counts no frames", remedy="Leave out `fps`.")
    seconds[seconds < seconds[0] - MAX_SECONDS / 2] += MAX_SECONDS  # past midnight
    return np.asarray(seconds - seconds[0] + decimals - decimals[0])


def _timecode_rate(seconds: Doubles, highest: float, fps: float | None) -> float:
    """Find the timecode's rate. Live Link Face counts 60 a second even where it records 30."""
    possible = [rate for rate in ([fps] if fps else _TIMECODE_RATES) if rate > highest]
    if not possible or not (fps or np.ptp(seconds)):
        cause = f"the timecode counts up to frame {highest:g}, which leaves its rate in doubt"
        raise VisemicError(cause, remedy="Give that rate as `fps`; Live Link Face's is 60.")
    return possible[0]
