"""Tracking lips with the face mesh, which needs no labels."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from visemic.footage.faces.mesh import COLUMNS, LAYOUT, LIPS
from visemic.footage.takes.observing import Observed, observing
from visemic.footage.takes.people import Verdict, people_in
from visemic.footage.tracking import Found, Tracked
from visemic.formats.video import read_frames
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import MOUTH_WIDTH
from visemic.report import Reporter

_SURE, _DOUBTFUL = 0.5, 2.0


def track_with_mesh(videos: Mapping[str, Path], reporter: Reporter) -> dict[str, Found]:
    """Track the person who takes up most of each video. A turned or covered mouth is doubtful."""
    with observing(_tracked, list(videos.values()), reporter) as results:
        return dict(zip(videos, results, strict=True))


def _tracked(video: Path, observe: Callable[[], Observed]) -> Found:
    observed, height = observe(), next(read_frames(video)).size[1]
    points = Motion(COLUMNS, observed.times, np.full((len(observed.times), len(COLUMNS)), np.nan))
    doubt = np.full(len(observed.times), np.inf)
    if people := people_in(observed):
        person = max(people, key=lambda person: np.nansum(person.place[:, 2]))
        frames = observed.frame[person.rows]
        points.values[frames] = observed.points[person.rows].astype(float).round(2)
        is_sure = np.isin(person.verdicts[frames], (Verdict.KEPT, Verdict.CUT))
        doubt[frames] = np.where(is_sure, _SURE, _DOUBTFUL)
        width = np.median(LAYOUT.width(LAYOUT.without_pose(points.values[frames])))
        height = round(height * MOUTH_WIDTH / width)
    tracked = Tracked(video, points.select(LAYOUT.columns), doubt)
    return Found(tracked, height, points.select(COLUMNS[2 * len(LIPS) :]))
