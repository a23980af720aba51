"""Clips that are fit to train on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.mouth.contours import mouth_of
from visemic.mouth.motion import Motion, frame_times
from visemic.mouth.phones import Phone, speech_span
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


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Return the start and stop of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def sound_pieces(speech: Speech, points: Motion, holes: list[tuple[float, float]]) -> list[Clip]:
    """Return the parts of a recording that lie between holes, with lost frames interpolated."""
    pieces, start = [], 0.0
    for hole_start, hole_end in [*sorted(holes), (speech.duration, speech.duration)]:
        piece = _cut(speech, start, min(hole_start, speech.duration))
        if piece and (piece.duration >= SHORTEST_PIECE or not holes):
            pieces.append(piece)
        start = max(start, hole_end)
    if len(pieces) > 1:
        pieces = [piece._replace(name=f"{piece.name}~{i}") for i, piece in enumerate(pieces, 1)]
    filled = points if points.tracked.all() else points.at(points.times)
    return [_clip(speech.name, piece, filled) for piece in pieces]


def _cut(speech: Speech, start: float, end: float) -> Speech | None:
    """Keep only whole spoken phones; a silence may be shortened."""
    for phone in speech.phones:
        if not phone.silent:
            start = phone.end if phone.start < start < phone.end else start
            end = phone.start if phone.start < end < phone.end else end
    phones = [
        Phone(phone.name, max(phone.start, start) - start, min(phone.end, end) - start)
        for phone in speech.phones
        if phone.end > start and phone.start < end
    ]
    if end <= start or (speech.phones and not speech_span(phones)):
        return None
    return speech._replace(duration=end - start, phones=phones, start=start)


def _clip(recording: str, speech: Speech, points: Motion) -> Clip:
    times = points.times - speech.start
    near = (times > -points.period) & (times < speech.duration + points.period)
    kept = Motion(points.columns, times[near], points.values[near])
    return Clip(recording, speech, mouth_of(kept), kept)
