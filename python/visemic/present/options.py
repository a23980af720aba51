"""The choices that go with a format."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from visemic.arrays import Doubles
from visemic.errors import StrPath
from visemic.formats.mapping import read_mapping
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation, Motion, frame_times
from visemic.report import SILENT, Reporter
from visemic.talker.speech import sound_duration

MAPPINGS = {path.stem: path for path in sorted(Path(__file__).with_name("mappings").glob("*.txt"))}


class Options(NamedTuple):
    """`None` leaves the choice to the format."""

    fps: float | None = None
    mapping: StrPath | None = None
    hold: float | None = None
    """The least time for which a shape is shown, in seconds."""
    plain: bool = False
    """Draw the contours exactly as they were generated."""
    reporter: Reporter = SILENT
    character: StrPath | None = None
    """A model, or a folder of drawn mouths."""
    body: StrPath | None = None
    position: tuple[int, int] | None = None
    """The pixel of the picture `body` on which the drawings are centred."""

    def mapping_or(self, built_in: str) -> ShapeMapping:
        return read_mapping(self.mapping) if self.mapping else _built_in_mapping(built_in)


@cache
def _built_in_mapping(name: str) -> ShapeMapping:
    return read_mapping(MAPPINGS[name])


def duration_of(animation: Animation) -> float:
    """Return the length of the speech; the motion's last frame may lie a little after it."""
    if animation.phones:
        return animation.phones[-1].end
    return sound_duration(animation.sound) if animation.sound else float(animation.motion.times[-1])


def rate_of(motion: Motion) -> float:
    """Return the frames a second. A lone frame has none of its own, and counts as 25."""
    return 1 / motion.period if motion.period else 25


def times_of(animation: Animation, fps: float) -> Doubles:
    """Return frame times from 0, of which the last is the first at or after the speech's end."""
    return frame_times(duration_of(animation) + 1 / fps, fps)
