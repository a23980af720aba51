"""Video files, through PyAV. Times count from the start of the file's sound, if it has any."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter

from visemic.errors import StrPath, VisemicError
from visemic.formats import media, pcm
from visemic.formats.audio import open_sound, waveform_of
from visemic.formats.wav import wav_bytes
from visemic.mouth.pictures import Pixels

_EXACTLY = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_BT601, _BT709, _UNSPECIFIED, _BT2020 = 6, 1, 2, 9


class Orientation(NamedTuple):
    """Phones store the picture as the sensor saw it, with a display matrix that sets it right."""

    is_mirrored: bool = False
    degrees: int = 0
    """The anticlockwise turn that follows the mirroring."""

    @classmethod
    def of(cls, frame: av.VideoFrame) -> Orientation:
        if (stored := frame.side_data.get("DISPLAYMATRIX")) is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(stored), np.int32)[:5].tolist()
        return cls(a * d < b * c, round(math.degrees(math.atan2(c, d))))

    @property
    def is_sideways(self) -> bool:
        return self.degrees % 180 == 90

    def upright(self, picture: Pixels) -> Pixels:
        picture = picture[:, ::-1] if self.is_mirrored else picture
        if self.degrees % 90:
            from scipy.ndimage import rotate

            return np.asarray(rotate(picture, self.degrees, reshape=False, order=1), np.uint8)
        return np.ascontiguousarray(np.rot90(picture, self.degrees // 90))


class Frame(NamedTuple):
    time: float
    decoded: av.VideoFrame
    orientation: Orientation
    stored_aspect: Fraction
    scaler: VideoReformatter
    """The video's own. PyAV's shared one keeps threads, for which a forked child waits for ever."""

    @property
    def size(self) -> tuple[int, int]:
        """The upright width and height."""
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self.orientation.is_sideways else (width, height)

    @property
    def pixel_aspect(self) -> Fraction:
        """An upright pixel's width over its height. It is not 1 in DV and HDV."""
        return 1 / self.stored_aspect if self.orientation.is_sideways else self.stored_aspect

    @property
    def display(self) -> dict[str, Any]:
        """The settings of an encoder under which the upright pictures look as they do now."""
        matrix = self.decoded.colorspace
        return {
            "colorspace": matrix if matrix in (_BT709, _UNSPECIFIED, _BT2020) else _BT601,
            "color_primaries": self.decoded.color_primaries,
            "color_trc": self.decoded.color_trc,
            "sample_aspect_ratio": self.pixel_aspect,
        }

    def picture(self, rows: int) -> Pixels:
        """Return the upright picture, scaled to a number of rows."""
        width, height = (
            max(8, round(length * rows / self.size[1]))
            for length in (self.decoded.width, self.decoded.height)
        )
        scaled = self.scaler.reformat(self.decoded, width, height, "rgb24", interpolation="AREA")
        return self.orientation.upright(np.asarray(scaled.to_ndarray(), np.uint8))

    def exact_picture(self) -> Pixels:
        """Return the upright picture for encoding again. `picture` is faster, but a shade dark."""
        whole = self.scaler.reformat(self.decoded, format="rgb24", interpolation=_EXACTLY)
        return self.orientation.upright(np.asarray(whole.to_ndarray(), np.uint8))


@contextmanager
def _opened(path: StrPath) -> Iterator[InputContainer]:
    with pcm.opened(path) as file, media.opened(file, "video") as container:
        yield container


def _sound_start(path: StrPath) -> float | None:
    with _opened(path) as container:
        return media.sound_start(container)


def stated_seconds(path: StrPath) -> float:
    """Return the length that the file's header gives, or 0."""
    with _opened(path) as container:
        return (container.duration or 0) / av.time_base


def read_frames(path: StrPath) -> Iterator[Frame]:
    """Yield at least one frame; the times rise."""
    origin, last, scaler = _sound_start(path), -np.inf, VideoReformatter()
    orientation, aspect = None, Fraction(0)
    with _opened(path) as container:
        for time, decoded in _timed(container):
            aspect = aspect or media.films(container)[0].sample_aspect_ratio or Fraction(1)
            origin = time if origin is None else origin
            orientation = orientation or Orientation.of(decoded)
            if time < last:
                cause = f"the frame times run backwards at {last - origin:.2f} s"
                raise VisemicError(cause, remedy="Export the video again.")
            if time > last:
                yield Frame(time - origin, decoded, orientation, aspect, scaler)
            last = time
    if last == -np.inf:
        raise VisemicError("there are no pictures", file=path, remedy="Give a video file.")


def _timed(container: InputContainer) -> Iterator[tuple[float, av.VideoFrame]]:
    for stream in media.films(container)[:1]:
        stream.thread_type = "AUTO"
        if container.format.name == "avi":
            yield from _timed_by_packets(container, stream)
            return
        for number, frame in enumerate(container.decode(stream)):
            counted = float(number / (stream.guessed_rate or 25))  # a bare stream has only a rate
            yield counted if frame.pts is None else frame.time, frame


def _timed_by_packets(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Give frames their packets' times in order: AVI keeps no others, even with B-frames."""
    waiting, tick = deque[int](), stream.time_base or 1
    for packet in container.demux(stream):
        if packet.dts is not None:
            waiting.append(packet.dts)
        for frame in stream.decode(packet):
            # A frame comes out `depth` packets late. Older packets gave none, as Xvid's may.
            depth = stream.codec_context.reorder_depth
            while frame.dts is not None and len(waiting) > depth + 1:
                if waiting[depth + 1] > frame.dts:
                    break
                waiting.popleft()
            if waiting:
                yield float(waiting.popleft() * tick), frame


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
    """Return the sound as one channel at its own rate, or None if there is none."""
    if _sound_start(path) is None:
        return None
    waveform = waveform_of(open_sound(path))
    return wav_bytes(waveform.samples(waveform.rate), waveform.rate)
