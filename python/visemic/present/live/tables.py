"""Frames as the lines of a CSV file, in the columns that `animate` writes."""

from visemic.errors import VisemicError
from visemic.formats.points import format_points
from visemic.present.curves import LIVE_LINK_NAMES, live_link_lines, own_channels
from visemic.present.live.frames import Frames
from visemic.present.options import Options

FORMATS = ("csv", "arkit", "oculus")


class Table:
    def __init__(self, format: str, resting: Frames, options: Options) -> None:
        if format not in FORMATS:
            remedy = f"Choose from {', '.join(FORMATS)}."
            raise VisemicError("there is no such live format", token=format, remedy=remedy)
        self._format, self._options = format, options
        self._mapping = None if format == "csv" else options.mapping_or(format)
        self._channels = list(resting.motion.columns)
        if self._mapping:
            names = LIVE_LINK_NAMES if format == "arkit" else list(self._mapping.shapes)
            self._channels = own_channels(self._channels, names, format, options)
        self.header = self._lines(resting)[0]

    def rows(self, frames: Frames) -> list[str]:
        return self._lines(frames)[1:]

    def _lines(self, frames: Frames) -> list[str]:
        motion = frames.motion
        if self._mapping:
            own = self._channels
            motion = motion.select(own) if own else frames.weights(self._mapping)
        if self._format == "arkit":
            return list(live_link_lines(motion, self._options))
        if self._format == "oculus":
            motion = motion._replace(values=motion.values.clip(0, 1))
        return format_points(motion).splitlines(keepends=True)
