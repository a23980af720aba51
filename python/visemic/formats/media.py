"""Opening recordings with FFmpeg, and decoding their sound in step with their clock."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from visemic.errors import HtkError, VisemicError
from visemic.formats.pcm import BLOCK_SAMPLES, Block, as_floats, at_full_scale
from visemic.formats.truncation import is_cut_short
from visemic.signal.features import Samples

_PLAYLISTS = {"concat", "dash", "hls", "imf", "sdp", "vobsub"}
_UNTIMED = {"aac", "ac3", "eac3", "loas", "mp3"}
"""Bare streams, whose times are FFmpeg's guesses and go wrong where the rate changes."""
_JITTER = 0.02
"""Seconds by which a packet's time may be wrong, from rounding or a change of block size."""
_RESTART = 0.25
"""A clock that goes back by more seconds than this has started again, as in joined files."""
_LONGEST_PRIMING = 2048
_MOST_SILENCE = 3600
_DAMAGED_SHARE = 0.2


@contextmanager
def opened(file: BinaryIO, kind: str) -> Iterator[InputContainer]:
    """Give FFmpeg this one descriptor, so that no content can make it open a file or an address.

    `kind` is "audio" or "video", for messages.
    """
    formats = ",".join(av.formats_available - _PLAYLISTS)
    options = {"fd": str(file.fileno()), "protocol_whitelist": "fd", "format_whitelist": formats}
    options["ignore_length"] = "1"  # a WAV comes here only if its header cannot be trusted
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        with av.open("fd:", container_options=options, metadata_errors="replace") as container:
            if is_cut_short(file, container):
                raise VisemicError(
                    f"the {kind} is cut short", remedy="Copy or make the file again."
                )
            yield container
    except av.FFmpegError as error:
        remedy = f"Check that it is a whole {kind} file, and not a playlist."
        raise HtkError(6251, f"cannot decode the {kind}: {error.strerror}", remedy=remedy) from None


def sound_start(container: InputContainer) -> float | None:
    """Return the time of the first sample that `sound_blocks` gives, or None if it gives none."""
    first = next(_sound_frames(container), None)
    return None if first is None else first.time or 0.0


def sound_delay(container: InputContainer) -> float:
    """Return the seconds by which the sound starts after the first picture, or else 0."""
    film = next(iter(films(container)), None)
    if film is None or film.start_time is None or not film.time_base:
        return 0
    delay = (sound_start(container) or 0) - float(film.start_time * film.time_base)
    return delay if _JITTER < delay < _MOST_SILENCE else 0


def films(container: InputContainer) -> list[av.VideoStream]:
    """Return the video streams that can be decoded, and that are not just a cover picture."""
    moving = (s for s in container.streams.video if Disposition.attached_pic not in s.disposition)
    return [stream for stream in moving if stream.codec_context is not None]


def sound_blocks(file: BinaryIO) -> Iterator[Block]:
    """Decode the first track that can be decoded. Its rate and channels may change on the way."""
    with opened(file, "audio") as container:
        if not container.streams.audio:
            raise VisemicError("the file has no sound", remedy="Give a recording that has.")
        if not _sound_tracks(container):
            remedy = "Export the sound as WAV."
            raise VisemicError("there is no decoder for the file's sound", remedy=remedy)
        frames = _sound_frames(container)
        as_they_come = ((_samples_of(frame), frame.rate) for frame in frames)
        pieces = as_they_come if container.format.name in _UNTIMED else _in_step(frames)
        for (rate, _), run in groupby(pieces, lambda piece: (piece[1], piece[0].shape[1])):
            for block in _gathered(samples for samples, _ in run):
                yield at_full_scale(block), rate


def _sound_tracks(container: InputContainer) -> list[av.AudioStream]:
    """Return the tracks that have a decoder. Newer phones put a spatial one without it first."""
    tracks = container.streams.audio
    return [track for track in tracks if track.codec_context is not None and track.rate]


def _sound_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    tracks = _sound_tracks(container)
    frames = _decoded(container, tracks[0]) if tracks else iter(())
    first = list(islice(frames, 2))
    # Fragmented MP4 stretches the encoder's priming frame, to line up what follows with the video.
    if len(first) == 2 and first[0].samples <= _LONGEST_PRIMING:
        gap = (first[1].time or 0) - (first[0].time or 0) - first[0].samples / first[0].rate
        first = first[1:] if _JITTER < gap < _RESTART else first
    return chain(first, frames)


def _decoded(container: InputContainer, track: av.AudioStream) -> Iterator[av.AudioFrame]:
    """Skip the odd packet that is not sound, such as the tag between two MP3s, as players do."""
    count = damaged = 0
    for packet in container.demux(track):
        count += 1
        try:
            yield from track.decode(packet)
        except av.FFmpegError:
            damaged += 1
    if damaged > _DAMAGED_SHARE * count:
        cause = f"{damaged} of the sound's {count} packets are damaged"
        raise VisemicError(cause, remedy="Copy or make the file again.")


def _in_step(frames: Iterator[av.AudioFrame]) -> Iterator[Block]:
    """Put each frame at its own time: fill gaps with silence, and cut overlaps."""
    clock, silence = None, 0.0
    for frame in frames:
        samples = _samples_of(frame)
        clock = (frame.time or 0.0) if clock is None else clock
        late = 0.0 if frame.time is None else frame.time - clock
        if late < -_RESTART:
            clock += late
        elif late < -_JITTER:
            samples = samples[round(-late * frame.rate) :]
        elif late > _JITTER:
            if (silence := silence + late) > _MOST_SILENCE:
                cause = f"the sound's times have gaps of {silence:.0f} s"
                raise VisemicError(cause, remedy="Export the sound as WAV.")
            yield from _silence(round(late * frame.rate), samples.shape[1], frame.rate)
            clock += late
        clock += len(samples) / frame.rate
        yield samples, frame.rate


def _samples_of(frame: av.AudioFrame) -> Samples:
    """Convert without FFmpeg's resampler, whose threads a forked child would wait for in vain."""
    stored = frame.to_ndarray()
    return as_floats(stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1))


def _silence(length: int, channels: int, rate: int) -> Iterator[Block]:
    for first in range(0, length, rate):
        yield np.zeros((min(rate, length - first), channels), np.float32), rate


def _gathered(pieces: Iterator[Samples]) -> Iterator[Samples]:
    held, size = list[Samples](), 0
    for piece in pieces:
        held.append(piece)
        if (size := size + piece.size) >= BLOCK_SAMPLES:
            yield np.concatenate(held)
            held, size = [], 0
    if size:
        yield np.concatenate(held)
