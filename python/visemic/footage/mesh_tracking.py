"""Tracking lips with the face mesh, which needs no labels."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from visemic.footage.faces.mesh import COLUMNS, LAYOUT, LIPS
from visemic.footage.takes.observing import Observed
from visemic.footage.takes.people import Verdict, people_in
from visemic.footage.tracking import Tracked
from visemic.formats.video import read_frames
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import MOUTH_WIDTH

_SURE, _DOUBTFUL = 0.5, 2.0


def track_with_mesh(video: Path, observe: Callable[[], Observed]) -> Tracked:
    """Track the person who takes up most of a video. A turned or covered mouth is doubtful."""
    observed, height = observe(), next(read_frames(video)).size[1]
    points = Motion(COLUMNS, observed.times, np.full((len(observed.times), len(COLUMNS)), np.nan))
    doubt = np.full(len(observed.times), np.inf)
    if people := people_in(observed):
        person = max(people, key=lambda person: person.prominence)
        frames = observed.frame[person.rows]
        points.values[frames] = observed.points[person.rows].astype(float).round(2)
        is_sure = np.isin(person.verdicts[frames], (Verdict.KEPT, Verdict.CUT))
        doubt[frames] = np.where(is_sure, _SURE, _DOUBTFUL)
        width = np.median(LAYOUT.width(LAYOUT.without_pose(points.values[frames])))
        height = round(height * MOUTH_WIDTH / width)
    landmarks = points.select(COLUMNS[2 * len(LIPS) :])
    return Tracked(video, points.select(LAYOUT.columns), doubt, height, landmarks)
