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
from visemic.footage.faces.following import Sighting, follow_faces
from visemic.footage.faces.mesh import JAW, LIPS, FaceMesh
from visemic.footage.takes.observing import Observed, observe, with_progress
from visemic.footage.takes.people import Person, Verdict, cover, people_in, shots_in, widened
from visemic.formats.video import Frame, read_frames
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import Pixels, window_around
from visemic.parallel.read_ahead import read_ahead
from visemic.parallel.spill import Place, Spill
from visemic.report import Reporter

STORED_SECONDS = 60
"""Mouths come from this much of each take."""
LOOPED_SECONDS = 10
"""A short take runs back and forth over this much of its end, which is held on the disk."""
NO_FACE = -1

_SHORTEST_LOOP = 2
_WIDEST_TURN = 50
"""In degrees. Beyond it, the far corner of the mouth is hidden."""
_SURE_COVER = 2
"""On the scale of `cover`. Pressed lips can pass 1, and a hand gives about 3."""
_MARGIN_SECONDS, _FADE_SECONDS, _SHORTEST_SHOT = 0.08, 0.16, 1.0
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
    def cut(cls, frame: int, picture: Pixels, face: FaceMesh, spill: Spill) -> StoredMouth:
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


class TrackedTake(NamedTuple):
    """The start of a video, or all of it, with one person's face in each frame."""

    path: Path
    times: Doubles
    """From 0 at the first picture."""
    shots: Offsets
    """For each frame, a number that changes at cuts, or `NO_FACE` if the mouth is not seen."""
    strengths: Doubles
    """How far each frame may be changed, from 0 to 1."""
    meshes: Floats
    """The kept vertices in the frames that have a face: (frames, vertices, 3), in square pixels."""
    mouths: Sequence[StoredMouth]
    portrait: Doubles
    is_whole: bool
    pixel_aspect: float = 1

    @property
    def rate(self) -> float:
        return 1 / (Motion((), self.times, self.times).period or 0.04)

    def frames_at(self, times: Doubles) -> Offsets:
        """Return the frame to show at each time. A take that is too short runs back and forth."""
        if times[-1] > self.times[-1] + 1 / self.rate:
            end, span = self._loop()
            back = span - np.abs((times - end) % (2 * span + 1e-9) - span)
            times = np.where(times > end, end - back, times)
        return np.interp(times, self.times, np.arange(len(self.times))).round().astype(np.int64)

    def _loop(self) -> tuple[float, float]:
        """Return when the face is last seen, and how far to run back: if possible, over no cut."""
        start, end = self.times[self.shots == self.shots.max()][[0, -1]]
        span = end - start if end - start >= _SHORTEST_LOOP else end
        return end, min(span, LOOPED_SECONDS)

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


def read_take(
    path: Path, finder: FaceFinder, seconds: float, reporter: Reporter, like: Doubles | None = None
) -> TrackedTake:
    """Track one person through the first `seconds` of a video.

    That is whoever most resembles the portrait `like`, or else whoever takes up most of the video.
    """
    frames, spill = read_frames(path), Spill(None)
    meshes, mouths = list[Floats](), list[StoredMouth]()

    def sightings() -> Iterator[Sighting]:
        found = read_ahead(follow_faces(finder, _opening(frames, seconds, path)))
        for frame, seen in enumerate(with_progress(found, path, reporter, seconds)):
            for face in seen.faces.values():
                meshes.append(face.mesh[vertices.KEPT].astype(np.float32))
                if seen.time <= STORED_SECONDS:
                    mouths.append(StoredMouth.cut(frame, seen.picture, face, spill))
            yield seen

    observed = observe(sightings())
    person = _chosen(people_in(observed), like)
    if not person or not len(clear := _clear_rows(observed, person, len(mouths))):
        span = min(observed.times[-1], STORED_SECONDS)
        cause = f"there is no face with its mouth in view in the first {span:.0f} s"
        raise VisemicError(cause, file=path, remedy="Give a take of someone facing the camera.")
    rows = _seen_rows(observed, person)
    return TrackedTake(
        path,
        observed.times,
        _shot_numbers(observed, rows),
        _strengths(observed, person, rows),
        np.array(meshes)[rows],
        [mouths[row] for row in clear],
        person.portrait,
        is_whole=next(frames, None) is None,
        pixel_aspect=float(next(read_frames(path)).pixel_aspect),
    )


def _chosen(people: list[Person], like: Doubles | None) -> Person | None:
    def claim(person: Person) -> float:
        return person.prominence if like is None else float(person.portrait @ like)

    return max(people, key=claim, default=None)


def _seen_rows(observed: Observed, person: Person) -> Offsets:
    """Return the observations that are dubbed: a doubtful mouth is better than the wrong words."""
    is_hidden = np.abs(observed.angles[:, :2]).max(axis=1) > _WIDEST_TURN
    rows, covers, period = np.sort(person.rows), np.zeros(len(is_hidden)), person.frontal.period
    covers[rows] = cover(observed, rows)
    for shot in shots_in(observed):
        if len(shot) * period > _SHORTEST_SHOT:  # a quick hand can look like a shot of its own
            covers[shot] = cover(observed, shot)
    is_hidden |= covers > _SURE_COVER
    return np.asarray(rows[~widened(is_hidden[rows], _MARGIN_SECONDS, period)])


def _clear_rows(observed: Observed, person: Person, count: int) -> Offsets:
    """Return those of the first `count` observations whose mouths are fit to be stored."""
    rows = _seen_rows(observed, person)
    is_doubtful = person.verdicts[observed.frame[rows]] == Verdict.COVERED_MOUTH
    return np.asarray(rows[~is_doubtful & (rows < count)])


def _shot_numbers(observed: Observed, rows: Offsets) -> Offsets:
    """Number each unbroken run of the `rows`, and give the other frames `NO_FACE`."""
    shot_of, numbers = np.zeros_like(observed.track), np.full(len(observed.times), NO_FACE)
    for number, shot in enumerate(shots_in(observed)):
        shot_of[shot] = number
    frames = observed.frame[rows]
    is_break = (np.diff(frames, prepend=0) > 1) | (np.diff(shot_of[rows], prepend=0) != 0)
    numbers[frames] = np.cumsum(is_break)
    return numbers


def _strengths(observed: Observed, person: Person, rows: Offsets) -> Doubles:
    """Fade to the filmed mouth on each side of the times when it is covered or turned away."""
    hidden = observed.times[observed.frame[np.setdiff1d(person.rows, rows)]]
    edges = np.hstack([-np.inf, hidden, np.inf])
    after = np.searchsorted(edges, observed.times)
    distances = np.minimum(edges[after] - observed.times, observed.times - edges[after - 1])
    return np.asarray(np.minimum(distances / _FADE_SECONDS, 1))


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
