"""Following faces through a video."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

import cv2
import numpy as np

from visemic.footage.faces.finder import FaceFinder, covers
from visemic.footage.faces.mesh import FaceMesh
from visemic.formats.video import Frame
from visemic.mouth.pictures import Pixels

MAX_FACES = 4
_SEARCH_SECONDS, _CLOSE_SEARCH_SECONDS = 0.5, 4.0
"""How often to look for new faces, and for small ones."""


class Sighting(NamedTuple):
    time: float
    picture: Pixels
    """Upright, at full size and in square pixels."""
    faces: dict[int, FaceMesh]
    """By track number, which a face keeps for as long as it is followed without a break."""


def follow_faces(finder: FaceFinder, frames: Iterable[Frame]) -> Iterator[Sighting]:
    """Yield each frame with the faces in it."""
    faces, numbers, searched, searched_closely = dict[int, FaceMesh](), count(), -np.inf, -np.inf
    for frame in frames:
        picture, before = in_square_pixels(frame), len(faces)
        faces = _followed(finder, picture, faces)
        wait = _CLOSE_SEARCH_SECONDS if faces else _SEARCH_SECONDS
        small = len(faces) < before or frame.time >= searched_closely + wait
        if small or not faces or frame.time >= searched + _SEARCH_SECONDS:
            searched, searched_closely = frame.time, frame.time if small else searched_closely
            found = finder.detect(picture, list(faces.values()), small=small)
            faces |= {next(numbers): face for face in found}
            largest = sorted(faces, key=lambda number: -float(faces[number].size))[:MAX_FACES]
            faces = {number: faces[number] for number in sorted(largest)}
        yield Sighting(frame.time, picture, faces)


def in_square_pixels(frame: Frame) -> Pixels:
    """Return the picture at its full height, and as wide as a player shows it."""
    picture = frame.picture(frame.size[1])
    return np.asarray(cv2.resize(picture, None, fx=float(frame.pixel_aspect), fy=1), np.uint8)


def _followed(
    finder: FaceFinder, picture: Pixels, before: dict[int, FaceMesh]
) -> dict[int, FaceMesh]:
    """Follow each face. Where two tracks meet on one face, the older goes on."""
    faces = dict[int, FaceMesh]()
    for number, last in before.items():
        face = finder.follow(picture, last)
        if face and not any(covers(other, face.points().mean()) for other in faces.values()):
            faces[number] = face
    return faces
