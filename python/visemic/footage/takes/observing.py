"""One pass over a video, which reduces each face in each frame to a few hundred numbers."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from visemic import __version__
from visemic.arrays import Doubles, Floats, Mask, Offsets
from visemic.errors import VisemicError
from visemic.footage.faces.crops import Crop
from visemic.footage.faces.finder import FaceFinder
from visemic.footage.faces.following import Sighting, follow_faces
from visemic.footage.faces.mesh import CORPUS_POINTS, EYES, INNER, NOSE, OUTER, RIGID, FaceMesh
from visemic.footage.faces.models import load_face_models
from visemic.footage.faces.networks import one_opencv_thread
from visemic.formats.video import read_frames, stated_seconds
from visemic.mouth.pictures import Pixels
from visemic.parallel.passes import mapping, reported
from visemic.report import Reporter
from visemic.talker.folder import npz_bytes, read_arrays

Result = TypeVar("Result")

_MOST_WITH_OWN_PROGRESS = 8
_THUMBNAIL = (48, 27)
_PORTRAIT, _LOWER_FACE = 32, 96
"""The sizes of two crops, in pixels."""
_CHEEKS = (50, 280, 101, 330, 195)


class Observed(NamedTuple):
    """The first two arrays have a row for each frame, and the rest for each face in each frame."""

    times: Doubles
    change: Doubles
    """How much the picture differs from the one before, in grey levels."""
    frame: Offsets
    track: Offsets
    place: Doubles
    """x and y of the head's middle, and its radius, in square pixels."""
    angles: Doubles
    points: Floats
    """A corpus's columns, in the video's own pixels."""
    frontal: Floats
    """The same as they would be seen from the front, in radii of the head."""
    is_in_view: Mask
    """Whether the whole mouth is inside the picture."""
    colours: Pixels
    """The cheeks' colour, followed by colours on the lips and around them."""
    portrait: Pixels
    """The left half of the face from brow to lip in grey, averaged with the right half."""


@contextmanager
def observing(
    task: Callable[[Path, Callable[[], Observed]], Result],
    videos: Sequence[Path],
    reporter: Reporter,
) -> Iterator[Iterator[Result]]:
    """Give `task(video, observe_it)` for each video, on every core."""
    models, parent = load_face_models(reporter), os.getpid()

    def watch(video: Path) -> Observed:
        sightings = follow_faces(FaceFinder(models), read_frames(video))
        is_shown = len(videos) <= _MOST_WITH_OWN_PROGRESS and os.getpid() == parent
        observed = observe(with_progress(sightings, video, reporter) if is_shown else sightings)
        observed.points[..., ::2] /= float(next(read_frames(video)).pixel_aspect)
        return observed

    with (
        one_opencv_thread(),
        mapping(lambda video: task(video, partial(watch, video)), videos) as results,
    ):
        yield reported(results, "Finding faces", len(videos), reporter)


def with_progress(
    sightings: Iterable[Sighting], video: Path, reporter: Reporter, longest: float = math.inf
) -> Iterator[Sighting]:
    step, seconds = f"Finding faces in {video.name}", math.ceil(min(longest, stated_seconds(video)))
    for sighting in sightings:
        reporter.progress(step, min(max(int(sighting.time), 0), seconds), seconds)
        yield sighting
    reporter.progress(step, seconds, seconds)


def observe(sightings: Iterable[Sighting]) -> Observed:
    found, before = defaultdict[str, list[Any]](list), None
    for frame, (time, picture, faces) in enumerate(sightings):
        thumbnail = cv2.resize(picture[::4, ::4], _THUMBNAIL, interpolation=cv2.INTER_AREA)
        found["times"].append(time)
        found["change"].append(0 if before is None else cv2.absdiff(thumbnail, before).mean())
        before = thumbnail
        for track, face in faces.items():
            for name, value in {"frame": frame, "track": track, **_measured(face, picture)}.items():
                found[name].append(value)
    return Observed(*(np.array(found[name]) for name in Observed._fields))


def _measured(face: FaceMesh, picture: Pixels) -> dict[str, Any]:
    rigid = face.mesh[list(RIGID)]
    middle, radius = rigid.mean(axis=0), np.sqrt(rigid.var(axis=0).sum())
    frontal = (face.mesh[list(CORPUS_POINTS.values())] - middle) @ face.axes[:2].T / radius
    lips = face.mesh[list(OUTER), :2]
    left, right = face.points([EYES[0], EYES[-1]])
    across = (right - left) / abs(right - left) * face.size
    centre = face.points([EYES[0], EYES[-1], NOSE[0], NOSE[7]]).mean()
    grey = Crop.square(centre, 1.4 * across).pixels(picture, _PORTRAIT).mean(axis=2)
    return {
        "place": np.array([*middle[:2], radius]),
        "angles": face.angles,
        "points": face.values.astype(np.float32),
        "frontal": frontal.ravel().astype(np.float32),
        "is_in_view": ((lips >= 0) & (lips <= picture.shape[1::-1])).all(),
        "colours": _colours(face, picture, 1.6 * across),
        "portrait": ((grey + grey[:, ::-1])[:, : _PORTRAIT // 2] / 2).astype(np.uint8),
    }


def _colours(face: FaceMesh, picture: Pixels, across: complex) -> Pixels:
    """Sample where the lips are said to be, so that speech itself changes little."""
    outer, inner = face.points(OUTER), face.points(INNER)
    outwards = (outer - outer.mean()) / np.abs(outer - outer.mean())
    around = outer + 0.06 * abs(across) * outwards
    places = np.concatenate([face.points(_CHEEKS), (2 * outer + inner) / 3, around])
    pixels = Crop.square(outer.mean(), across).pixels(picture, _LOWER_FACE)
    cells = ((places - outer.mean()) / across + 0.5 + 0.5j) * _LOWER_FACE
    rows, columns = (axis.astype(int).clip(0, len(pixels) - 1) for axis in (cells.imag, cells.real))
    found = cv2.blur(pixels, (3, 3))[rows, columns]
    return np.vstack([found[: len(_CHEEKS)].mean(axis=0), found[len(_CHEEKS) :]]).astype(np.uint8)


def stored(observed: Observed, video: Path) -> bytes:
    return npz_bytes(*observed, _stamp(video))


def recalled(path: Path, video: Path) -> Observed | None:
    """Read what was stored, unless it is damaged, or the video or the program has changed."""
    with suppress(VisemicError):
        names = (f"arr_{number}" for number in range(len(Observed._fields) + 1))
        arrays: list[Any] = read_arrays(path, *names)
        if str(arrays.pop()) == _stamp(video):
            return Observed(*arrays)
    return None


def _stamp(video: Path) -> str:
    status = video.stat()
    return f"{__version__} {status.st_size} {status.st_mtime_ns}"
