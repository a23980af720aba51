"""Frames as the lines of a CSV file, in the columns that `animate` writes."""

from visemic.errors import VisemicError
from visemic.formats.points import format_frames, format_points
from visemic.mouth.motion import Motion
from visemic.present.curves import LIVE_LINK_HEADER, LIVE_LINK_NAMES, LiveLinkRows, own_channels
from visemic.present.live.frames import Frames
from visemic.present.options import Options

FORMATS = ("csv", "arkit", "oculus")


class Table:
    def __init__(self, format: str, resting: Frames, options: Options) -> None:
        if format not in FORMATS:
            remedy = f"Choose from {', '.join(FORMATS)}."
            raise VisemicError("there is no such live format", token=format, remedy=remedy)
        self._mapping = None if format == "csv" else options.mapping_or(format)
        self._channels = list[str]()
        if self._mapping:
            names = LIVE_LINK_NAMES if format == "arkit" else list(self._mapping.shapes)
            self._channels = own_channels(resting.motion.columns, names, format, options)
        example = self._shown(resting)
        self._live_link = LiveLinkRows(example.columns, options) if format == "arkit" else None
        self.header = (
            LIVE_LINK_HEADER if self._live_link else format_points(example).splitlines(True)[0]
        )

    def rows(self, frames: Frames) -> list[str]:
        motion = self._shown(frames)
        if self._live_link:
            return list(self._live_link.lines(motion))
        if self._channels:
            motion = motion._replace(values=motion.values.clip(0, 1))
        return "".join(format_frames(motion)).splitlines(keepends=True)

    def _shown(self, frames: Frames) -> Motion:
        if self._channels:
            return frames.motion.select(self._channels)
        return frames.weights(self._mapping) if self._mapping else frames.motion
