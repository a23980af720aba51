"""A page of tracked frames to review, on which points can be dragged and saved as corrections."""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.footage.labelled import evenly_chosen
from visemic.footage.tracking import Tracked
from visemic.formats.points import as_text_cell
from visemic.formats.video import Frame, frames_at
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import MOUTH_WIDTH, Pixels, Points, as_points, as_values, window_around
from visemic.present.player import data_uri, scripted_page

MOST_SHOWN = {"doubtful": 200, "corrected": 100, "others": 48}
_ZOOM, _TILE = 3, 224
"""A tile's pixels for each of the tracker's, and its size."""
_WHOLE_FRAME_ROWS = 540


def contact_sheet(layout: LipLayout, clips: Mapping[str, Tracked]) -> str:
    """Show the doubtful frames, those corrected earlier, and a sample of the rest.

    The page holds every earlier correction, shown or not, so that the file it saves has them all.
    """
    doubt = np.concatenate([clip.doubt for clip in clips.values()])
    groups, shown = _groups(doubt), np.zeros(len(doubt), bool)
    for group, most in MOST_SHOWN.items():
        shown |= evenly_chosen(groups == group, most)
    parts = np.split(shown, np.cumsum([len(clip.doubt) for clip in clips.values()])[:-1])
    shape = _usual_shape(layout, clips)
    frames = [
        {"video": name, "cell": as_text_cell(name), **frame}
        for (name, clip), own in zip(clips.items(), parts, strict=True)
        for frame in _frames(clip, own, shape / clip.height)
    ]
    data = {
        "keys": {name: _storage_key(name, clip, layout) for name, clip in clips.items()},
        "columns": layout.columns,
        "rings": layout[:2],
        "doubtful": int((groups == "doubtful").sum()),
        "frames": frames,
    }
    return scripted_page("contact_sheet.html", ["review.js", "tile.js", "contact_sheet.js"], data)


def _storage_key(name: str, clip: Tracked, layout: LipLayout) -> str:
    """Name a video's edits in the browser's storage, so that they outlast tracking it again."""
    identity = name, os.path.getsize(clip.video), len(clip.doubt), layout.columns
    return f"visemic-review-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()}"


def _groups(doubt: Doubles) -> np.ndarray:
    return np.select([doubt > 1, doubt == 0], ["doubtful", "corrected"], "others")


def _usual_shape(layout: LipLayout, clips: Mapping[str, Tracked]) -> Points:
    """Return some clip's mean lips about their centre, `MOUTH_WIDTH` wide."""
    lips = next(clip.lips for clip in clips.values() if clip.lips.tracked.any())
    shape = as_points(lips.values[lips.tracked].mean(axis=0))
    width = abs(shape[layout.outer // 2] - shape[0])
    return np.asarray((shape - shape.mean()) * MOUTH_WIDTH / width)


def _frames(clip: Tracked, shown: Mask, shape: Points) -> Iterator[dict[str, Any]]:
    """Describe the frames. A lost one gets its neighbours' points, or `shape` if all are lost."""
    groups, tracked = _groups(clip.doubt), clip.lips.tracked
    listed = np.flatnonzero(shown | (groups == "corrected"))
    times, pictures = clip.lips.times, frames_at(clip.video, clip.lips.times[shown])
    known = as_points(clip.lips.at(times[listed]).values) if tracked.any() else None
    for row, number in enumerate(listed):
        points = shape if known is None else known[row]
        doubt, verdict = clip.doubt[number], "right" if tracked[number] else "hidden"
        entry = {"time": round(times[number], 5), "verdict": "" if doubt else verdict}
        if shown[number]:
            frame = next(pictures)
            if known is None:
                points = complex(*frame.size) / 2 + shape * frame.size[1]
            entry |= _pictures(frame, complex(points.mean()), clip.height)
            entry["doubt"] = math.ceil(doubt * 100) / 100 if np.isfinite(doubt) else None
        pairs = as_values(points).round(2).reshape(-1, 2)
        yield {**entry, "group": str(groups[number]), "points": pairs.tolist()}


def _pictures(frame: Frame, middle: complex, height: int) -> dict[str, Any]:
    """Give a sharp square around the mouth, and a coarser picture of the whole frame."""
    scale = _ZOOM * height / frame.size[1]
    crop, corner = window_around(frame.picture(_ZOOM * height), middle * scale, _TILE)
    return {
        "box": [corner.real / scale, corner.imag / scale, _TILE / scale],
        "crop": _jpeg_uri(crop),
        "size": frame.size,
        "picture": _jpeg_uri(frame.picture(min(frame.size[1], 2 * height, _WHOLE_FRAME_ROWS))),
    }


def _jpeg_uri(pixels: Pixels) -> str:
    _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
    return data_uri("image/jpeg", jpeg.tobytes())
