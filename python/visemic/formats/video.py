"""Video files, through PyAV. Times count from the start of the file's sound, if it has any."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import numpy as np

from visemic.errors import StrPath, VisemicError
from visemic.formats.wav import wav_bytes
from visemic.mouth.pictures import Pixels

try:
    import av
    from av.video.reformatter import VideoReformatter
except ImportError:
    remedy = "Install it with: pip install 'visemic[av]'"
    raise VisemicError("reading video needs PyAV", remedy=remedy) from None


class Frame(NamedTuple):
    time: float
    decoded: av.VideoFrame
    scaler: VideoReformatter
    """The video's own. PyAV's shared one keeps threads, for which a forked child waits for ever."""

    @property
    def _quarter_turns(self) -> int:
        """Phones store the picture as the sensor saw it, with a note of how to turn it."""
        return round(self.decoded.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """The upright width and height."""
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self._quarter_turns % 2 else (width, height)

    def picture(self, rows: int) -> Pixels:
        """Return the upright picture, scaled to a number of rows."""
        width, height = (
            max(8, round(length * rows / self.size[1]))
            for length in (self.decoded.width, self.decoded.height)
        )
        scaled = self.scaler.reformat(self.decoded, width, height, "rgb24", interpolation="AREA")
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), self._quarter_turns), np.uint8)


@contextmanager
def _opened(path: StrPath) -> Iterator[av.container.InputContainer]:
    try:
        with av.open(os.path.abspath(path), metadata_errors="replace") as container:  # never a URL
            yield container
    except av.FFmpegError as error:
        remedy = "Check the path, and that it is a whole video file."
        cause = f"cannot read the video: {error.strerror}"
        raise VisemicError(cause, file=path, remedy=remedy) from None


def _sound_start(path: StrPath) -> float | None:
    with _opened(path) as container:
        first = next(container.decode(audio=0), None) if container.streams.audio else None
        return None if first is None else first.time or 0.0


def read_frames(path: StrPath) -> Iterator[Frame]:
    """Yield at least one frame; the times rise."""
    origin, last, scaler = _sound_start(path), -np.inf, VideoReformatter()
    with _opened(path) as container:
        for time, decoded in _timed(container) if container.streams.video else ():
            origin = time if origin is None else origin
            if time < last:
                cause = f"the frame times run backwards at {last - origin:.2f} s"
                raise VisemicError(cause, file=path, remedy="Export the video again.")
            if time > last:
                yield Frame(time - origin, decoded, scaler)
            last = time
    if last == -np.inf:
        raise VisemicError("there are no pictures", file=path, remedy="Give a video file.")


def _timed(container: av.container.InputContainer) -> Iterator[tuple[float, av.VideoFrame]]:
    """AVI and bare streams keep no time for each frame, only a rate."""
    stream = container.streams.video[0]
    stream.thread_type = "AUTO"
    for number, frame in enumerate(container.decode(stream)):
        counted = frame.pts is None or container.format.name == "avi"
        yield float(number / (stream.guessed_rate or 25)) if counted else frame.time, frame


def frames_at(path: StrPath, times: Iterable[float]) -> Iterator[Frame]:
    """Yield the frame nearest to each of some rising times."""
    frames = read_frames(path)
    frame, following, step = next(frames), next(frames, None), 0.04
    start = frame.time
    for time in times:
        while following and time - frame.time > following.time - time:
            step = following.time - frame.time
            frame, following = following, next(frames, None)
        if time < start - step or (not following and time > frame.time + step):
            edge = f"the {'first' if time < start else 'last'} frame is at {frame.time:.2f} s"
            cause, remedy = f"points are given at {time:.2f} s, but {edge}", "Check their times."
            raise VisemicError(cause, file=path, remedy=remedy)
        yield frame


def sound_as_wav(path: StrPath) -> bytes | None:
    """Return the first sound track as one channel at its own rate, or None if there is none."""
    if _sound_start(path) is None:
        return None
    with _opened(path) as container:
        rate = container.streams.audio[0].rate
        mixer, frames = av.AudioResampler("s16", "mono", rate), container.decode(audio=0)
        blocks = [
            b.to_ndarray()[0] for frame in chain(frames, [None]) for b in mixer.resample(frame)
        ]
    return wav_bytes(np.concatenate(blocks), rate)


def as_jpeg(picture: Pixels) -> bytes:
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.height, encoder.width = picture.shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.qmax = "yuvj420p", Fraction(1), 3
    return bytes(encoder.encode(av.VideoFrame.from_ndarray(picture, "rgb24"))[0])
