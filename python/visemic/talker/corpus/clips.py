"""Clips that are fit to train on.

On its way through training, a clip has three forms. It is a `Recording` as the corpus's files have
it, a `Clip` once it is cleaned, and then a method's own features.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from visemic.arrays import Doubles
from visemic.mouth.contours import mouth_of
from visemic.mouth.motion import Motion, frame_times
from visemic.mouth.phones import Phone, speech_span
from visemic.parallel.spill import Lazy, Place, Spill
from visemic.talker.corpus.packed_phones import PackedPhones
from visemic.talker.speech import Speech

SHORTEST_PIECE = 0.5


class Clip(NamedTuple):
    """Speech and the motion in step with it, on one time axis. No frame is lost."""

    recording: str
    """The name in the corpus. If it was cut in several, each piece's speech is `NAME~N`."""
    speech: Speech
    mouth: Motion
    """The lips without head pose, or all the channels of a corpus that has no lip contours."""
    points: Motion
    """The same frames with every column of the points file, head movement included."""

    def frames(self, rate: float) -> Doubles:
        """Return the mouth at times 0, 1 / rate, 2 / rate and so on, for the speech's duration."""
        return self.mouth.at(frame_times(self.speech.duration, rate)).values


Places = tuple[Place, Place]
"""Where a clip's `mouth` and `points` are in a spill."""


def put_clip(clip: Clip, spill: Spill) -> tuple[Speech, Places]:
    """Move a clip's motion to the disk, and return what stays in memory."""
    speech = clip.speech._replace(phones=PackedPhones.of(clip.speech.phones))
    return speech, (spill.put(clip.mouth), spill.put(clip.points))


class Clips(Lazy[Clip]):
    """Clips that are read from the disk each time that they are asked for.

    `speeches` and `recordings` are in memory, and `mouths` reads half as much as the whole clips.
    """

    def __init__(self, index: Sequence[tuple[str, Speech, Places]], spill: Spill) -> None:
        """`index` has each clip's recording, followed by what `put_clip` returned."""
        super().__init__(lambda row: Clip(row[0], row[1], *map(spill.get, row[2])), index)
        self._index, self._spill = index, spill
        self.recordings = [recording for recording, _, _ in index]
        self.speeches = [speech for _, speech, _ in index]
        self.mouths: Sequence[Motion] = Lazy(spill.get, [mouth for _, _, (mouth, _) in index])
        self.folder = spill.folder
        """Where to spill whatever else is kept for each clip."""

    @staticmethod
    def of(clips: Iterable[Clip], folder: Path | None = None) -> Clips:
        spill = Spill(folder)
        return Clips([(clip.recording, *put_clip(clip, spill)) for clip in clips], spill)

    def where(self, wanted: Iterable[object]) -> Clips:
        """Keep the clips for which `wanted` has a true value."""
        kept = [row for row, is_wanted in zip(self._index, wanted, strict=True) if is_wanted]
        return Clips(kept, self._spill)

    def __add__(self, other: Clips) -> Clips:
        """Join two selections of the same cleaned clips."""
        assert other._spill is self._spill
        return Clips([*self._index, *other._index], self._spill)


def is_whole(speech: Speech, points: Motion) -> bool:
    """Whether, with no holes, `usable_pieces` would return the recording as it is."""
    has_speech = not speech.phones or speech_span(speech.phones) is not None
    all_near = _near(speech, points.times, points.period) == slice(0, len(points.times))
    return has_speech and all_near and bool(points.tracked.all())


def usable_pieces(speech: Speech, points: Motion, holes: list[tuple[float, float]]) -> list[Clip]:
    """Return the parts of a recording that lie between holes, with lost frames interpolated."""
    pieces, start, period = [], 0.0, points.period
    for hole_start, hole_end in [*sorted(holes), (speech.duration, speech.duration)]:
        piece = _cut(speech, start, min(hole_start, speech.duration))
        if piece and (piece.duration >= SHORTEST_PIECE or not holes):
            frames = _near(piece, points.times, period)
            pieces += [(piece, frames)] * (frames.stop - frames.start > 1)
        start = max(start, hole_end)
    filled, clips = points if points.tracked.all() else points.at(points.times), []
    for number, (piece, frames) in enumerate(pieces, 1):
        kept = Motion(points.columns, filled.times[frames] - piece.start, filled.values[frames])
        name = f"{piece.name}~{number}" if len(pieces) > 1 else piece.name
        clips.append(Clip(speech.name, piece._replace(name=name), mouth_of(kept), kept))
    return clips


def _cut(speech: Speech, start: float, end: float) -> Speech | None:
    """Keep only whole spoken phones; a silence may be shortened."""
    first = bisect_right(speech.phones, start, key=lambda phone: phone.end)
    stop = bisect_left(speech.phones, end, key=lambda phone: phone.start)
    touched = [speech.phones[number] for number in range(first, stop)]
    for phone in touched:
        if not phone.silent:
            start = phone.end if phone.start < start < phone.end else start
            end = phone.start if phone.start < end < phone.end else end
    phones = [
        Phone(phone.name, max(phone.start, start) - start, min(phone.end, end) - start)
        for phone in touched
        if phone.end > start and phone.start < end
    ]
    if end <= start or (speech.phones and not speech_span(phones)):
        return None
    return speech._replace(duration=end - start, phones=phones, start=start)


def _near(speech: Speech, times: Doubles, period: float) -> slice:
    """Return the frames that are less than a period from the speech."""
    first = bisect_right(times, -period, key=lambda time: time - speech.start)
    stop = bisect_left(times, speech.duration + period, key=lambda time: time - speech.start)
    return slice(first, stop)
