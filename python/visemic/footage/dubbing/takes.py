"""Tracking a take, storing its mouths on the disk, and playing it for as long as a line lasts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.errors import VisemicError
from visemic.footage.dubbing import vertices
from visemic.footage.faces.crops import Crop
from visemic.footage.faces.finder import FaceFinder
from visemic.footage.faces.following import follow_faces
from visemic.footage.faces.mesh import JAW, LIPS, Face
from visemic.formats.video import Frame, read_frames
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import Pixels, window_around
from visemic.parallel.spill import Place, Spill
from visemic.report import Reporter

STORED_SECONDS = 60
"""Mouths come from this much of each take."""
LOOPED_SECONDS = 10
"""A short take runs back and forth over this much of its end, which is held on the disk."""
NO_FACE = -1

_THUMBNAIL = 16
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR]
_JPEG += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]


class StoredMouth(NamedTuple):
    """The lower face in one frame."""

    frame: int
    spill: Spill
    place: Place
    corner: complex
    """Where the stored square lay in the frame."""
    thumbnail: Floats
    """The mouth alone, with brightness and contrast taken out."""

    @classmethod
    def cut(cls, frame: int, picture: Pixels, face: Face, spill: Spill) -> StoredMouth:
        box = Crop.around(face.points(JAW), 1).enlarged(1.1)
        square, corner = window_around(picture, box.centre, round(abs(box.across + box.down)))
        place = spill.put(cv2.imencode(".jpg", square, _JPEG)[1])
        lips = face.points(LIPS)
        left, right = lips[vertices.CORNERS]
        across = 0.75 * face.size * (right - left) / abs(right - left)
        grey = Crop.square(lips.mean(), across).pixels(picture, _THUMBNAIL).mean(axis=2).ravel()
        thumbnail = (grey - grey.mean()) / (grey.mean() + 1)
        return cls(frame, spill, place, corner, thumbnail.astype(np.float32))

    def pixels(self) -> Pixels:
        return np.asarray(cv2.imdecode(self.spill.get(self.place), cv2.IMREAD_COLOR), np.uint8)


class Take(NamedTuple):
    """The start of a video, or all of it, with the speaker's face in each frame."""

    path: Path
    times: Doubles
    """From 0 at the first picture."""
    tracks: Offsets
    """A number that changes wherever the face was found anew, or `NO_FACE`."""
    meshes: Floats
    """The kept vertices, of shape (frames, vertices, 3)."""
    mouths: Sequence[StoredMouth]
    is_whole: bool

    @property
    def rate(self) -> float:
        return 1 / (Motion((), self.times, self.times).period or 0.04)

    def frames_at(self, times: Doubles) -> Offsets:
        """Return the frame to show at each time. After its end, the take runs back and forth."""
        end = self.times[-1]
        if span := min(end, LOOPED_SECONDS):
            back = span - np.abs((times - end) % (2 * span) - span)
            times = np.where(times > end, end - back, times)
        return np.interp(times, self.times, np.arange(len(self.times))).round().astype(np.int64)

    def pictures(self, frames: Offsets) -> Iterator[Pixels]:
        """Yield a copy of each of some frames. Those that will be shown again wait on the disk."""
        last_shown = {frame: step for step, frame in enumerate(frames.tolist())}
        decoded, spill, held = enumerate(read_frames(self.path)), Spill(None), dict[int, Place]()
        latest, picture = -1, np.empty(0, np.uint8)
        for step, wanted in enumerate(frames.tolist()):
            while latest < wanted:
                if last_shown.get(latest, -1) >= step:
                    held[latest] = spill.put(picture)
                latest, frame = next(decoded)
                picture = frame.exact_picture() if latest in last_shown else picture
            yield picture.copy() if wanted == latest else spill.get(held[wanted])


def read_take(path: Path, finder: FaceFinder, seconds: float, reporter: Reporter) -> Take:
    """Follow the largest face through the first `seconds` of a video."""
    spill, times, tracks, meshes, mouths = Spill(None), list[float](), [NO_FACE], [], []
    frames = read_frames(path)
    for time, picture, faces in follow_faces(finder, _opening(frames, seconds, path)):
        largest = max(faces, key=lambda track: float(faces[track].size), default=NO_FACE)
        tracks.append(tracks[-1] if tracks[-1] in faces else largest)
        face = faces.get(tracks[-1])
        mesh = face.mesh[vertices.KEPT] if face else np.full((len(vertices.KEPT), 3), np.nan)
        meshes.append(mesh.astype(np.float32))
        if face and time <= STORED_SECONDS:
            mouths.append(StoredMouth.cut(len(times), picture, face, spill))
        times.append(time)
        reporter.progress(f"Tracking {path.name}", int(time), int(seconds))
    reporter.progress(f"Tracking {path.name}", int(seconds), int(seconds))
    if not mouths:
        cause = f"there is no face in the first {min(times[-1], STORED_SECONDS):.0f} s"
        raise VisemicError(cause, file=path, remedy="Give a take of someone facing the camera.")
    is_whole = next(frames, None) is None
    return Take(path, np.array(times), np.array(tracks[1:]), np.array(meshes), mouths, is_whole)


def _opening(frames: Iterable[Frame], seconds: float, path: Path) -> Iterator[Frame]:
    """Yield the frames of the first `seconds`, with times from 0."""
    first = None
    for frame in frames:
        first = first or frame
        if frame.size != first.size:
            cause = f"the picture changes size at {frame.time:.2f} s"
            raise VisemicError(cause, file=path, remedy="Export the video again.")
        yield frame._replace(time=frame.time - first.time)
        if frame.time - first.time > seconds:
            return
