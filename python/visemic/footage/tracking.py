"""Running a tracker over a video."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError
from visemic.footage.labelled import LipLabels
from visemic.footage.trackers.tracker import Tracker
from visemic.formats.video import read_frames
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import as_values
from visemic.parallel.read_ahead import read_ahead

_BATCH = 25


class Tracked(NamedTuple):
    video: Path
    lips: Motion
    """In the video's own pixels; NaN where no mouth was seen."""
    doubt: Doubles
    """For each frame: infinite if it is lost, and 0 once it has been corrected."""
    height: int
    """The number of rows at which the mouth is about `MOUTH_WIDTH` wide."""
    landmarks: Motion | None = None

    @property
    def doubtful(self) -> Mask:
        return self.doubt > 1

    def correct(self, labels: LipLabels) -> None:
        times = self.lips.times
        nearest = np.interp(labels.lips.times, times, np.arange(len(times))).round().astype(int)
        away = np.abs(times[nearest] - labels.lips.times)
        if away.max() > max(self.lips.period, 0.001):
            cause = f"{self.video.name} has no frame at {labels.lips.times[away.argmax()]:.2f} s"
            raise VisemicError(cause, file=labels.source, remedy="Correct the time.")
        self.lips.values[nearest], self.doubt[nearest] = labels.lips.values, 0

    def points(self) -> Motion:
        """Return the lips and any other landmarks, which are interpolated in corrected frames."""
        lips = self.lips
        if self.landmarks is None:
            return lips
        others = self.landmarks.at(lips.times) if self.landmarks.tracked.any() else self.landmarks
        values = np.where(lips.tracked[:, None], others.values.round(2), np.nan)
        return Motion(lips.columns + others.columns, lips.times, np.hstack([lips.values, values]))


def track_video(tracker: Tracker, video: Path) -> Tracked:
    pictures = ((f.time, f.size[1], f.picture(tracker.height)) for f in read_frames(video))
    parts = []
    for batch in read_ahead(iter(lambda: list(islice(pictures, _BATCH)), [])):
        times, heights, pixels = zip(*batch, strict=True)
        points, doubt = tracker.track(pixels)
        parts.append((times, points * np.array(heights)[:, None] / tracker.height, doubt))
    all_times, points, doubt = map(np.concatenate, zip(*parts, strict=True))
    lips = Motion(tracker.layout.columns, all_times, as_values(points).round(2))
    return Tracked(video, lips, doubt, tracker.height)
