"""A page of tracked frames to review, on which points can be dragged and saved as corrections."""

import base64
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from visemic.arrays import Mask
from visemic.footage.labelled import spread
from visemic.footage.trackers.tracker import Tracker
from visemic.footage.tracking import Tracked
from visemic.formats.points import as_text_cell
from visemic.formats.video import as_jpeg, frames_at
from visemic.mouth.pictures import as_points, window_around
from visemic.present.player import scripted_page

MOST_DOUBTFUL, SAMPLE = 200, 48
_ZOOM, _TILE = 3, 224
"""A tile's pixels for each of the tracker's, and its size."""


def contact_sheet(tracker: Tracker, clips: Mapping[str, Tracked]) -> str:
    """Show the doubtful frames, or a spread of them if they are many, then a sample of the rest."""
    seen = {name: clip for name, clip in clips.items() if clip.lips.tracked.any()}
    doubtful = np.concatenate([[], *(clip.doubtful for clip in seen.values())]).astype(bool)
    shown = spread(doubtful, MOST_DOUBTFUL) | spread(~doubtful, SAMPLE)
    parts = np.split(shown, np.cumsum([len(clip.doubt) for clip in seen.values()], dtype=int))
    data = {
        "columns": tracker.layout.columns,
        "rings": tracker.layout[:2],
        "doubtful": sum(int(clip.doubtful.sum()) for clip in clips.values()),
        "tiles": [
            tile
            for (name, clip), own in zip(seen.items(), parts, strict=False)
            if own.any()
            for tile in _tiles(name, clip, own, _ZOOM * tracker.height)
        ],
    }
    return scripted_page("contact_sheet.html", ["contact_sheet.js"], data)


def _tiles(name: str, clip: Tracked, shown: Mask, height: int) -> Iterator[dict[str, Any]]:
    lips = clip.lips.at(clip.lips.times[shown])  # a lost frame borrows its neighbours' points
    frames = frames_at(clip.video, lips.times)
    for frame, values, doubt in zip(frames, lips.values, clip.doubt[shown], strict=True):
        scale = height / frame.size[1]
        middle = complex(as_points(values).mean() * scale)
        pixels, corner = window_around(frame.picture(height), middle, _TILE)
        yield {
            "video": as_text_cell(name),
            "time": round(frame.time, 5),
            "doubt": math.ceil(doubt * 100) / 100 if np.isfinite(doubt) else None,
            "box": [corner.real / scale, corner.imag / scale, _TILE / scale],
            "points": values.round(2).reshape(-1, 2).tolist(),
            "picture": "data:image/jpeg;base64," + base64.b64encode(as_jpeg(pixels)).decode(),
        }
