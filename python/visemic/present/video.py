"""Video files of the player's mouth or of other pictures, with the speech."""

import heapq
import tempfile
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visemic.errors import VisemicError
from visemic.formats.audio import FULL_SCALE, waveform_of
from visemic.mouth.motion import Animation
from visemic.mouth.pictures import Pixels
from visemic.parallel.read_ahead import read_ahead
from visemic.present.drawing import HEIGHT, WIDTH, MouthPainter
from visemic.present.options import rate_of
from visemic.present.player import drawn_lips
from visemic.report import Reporter
from visemic.signal.waveform import Sound, Waveform

_SOUND_RATE, _SOUND_BLOCK = 48_000, 8192
_BT601 = 6
_BATCH_PIXELS = 4_000_000
"""This much is made on another thread while as much is encoded."""

Timed = Iterator[tuple[float, Any, Any]]
"""Times, streams, and frames for those streams."""


class _Codecs(NamedTuple):
    video: str
    pixels: str
    audio: str
    settings: Mapping[str, str]


CODECS = {
    # With its macroblock tree or its threads, x264's output varies between runs or machines.
    "mp4": _Codecs("libx264", "yuv420p", "aac", {"preset": "superfast", "mbtree": "0"}),
    "mov": _Codecs("prores_ks", "yuva444p10le", "pcm_s16le", {"profile": "4444"}),
    "webm": _Codecs("libvpx-vp9", "yuva420p", "libopus", {"deadline": "realtime", "cpu-used": "8"}),
}
"""By the file's extension. The last two take RGBA pictures, and keep their transparency."""


class Film(NamedTuple):
    """What goes into a video file."""

    pictures: Iterator[Pixels]
    length: int
    size: tuple[int, int]
    fps: float
    sound: Sound | None
    crf: int = 21
    """The constant rate factor: less is better and larger."""
    display: Mapping[str, Any] = {"colorspace": _BT601}
    """How players should show the pictures, as attributes of PyAV's codec context."""
    metadata: Mapping[str, str] = {}


def mp4(animation: Animation, reporter: Reporter) -> Iterator[bytes]:
    """Yield a video of the player's mouth."""
    layout, lips = drawn_lips(animation.motion)
    pictures, fps = map(MouthPainter(layout).picture, lips), rate_of(animation.motion)
    yield from encoded(Film(pictures, len(lips), (WIDTH, HEIGHT), fps, animation.sound), reporter)


def encoded(film: Film, reporter: Reporter, kind: str = "mp4") -> Iterator[bytes]:
    """Yield a file in pieces. It is made on disk, where its index can be moved to the front."""
    import av

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"video.{kind}")
        try:
            # WebM would otherwise get random identifiers, and differ between runs.
            options = {"fflags": "+bitexact"} if kind == "webm" else {"movflags": "faststart"}
            with av.open(str(path), "w", options=options) as container:
                _encode(container, film, CODECS[kind], reporter)
        except av.FFmpegError as error:
            remedy = f"Check that {tempfile.gettempdir()} has room."
            raise VisemicError(f"cannot encode the video: {error}", remedy=remedy) from None
        with path.open("rb") as file:
            while piece := file.read(1 << 20):
                yield piece


def _encode(container: Any, film: Film, codecs: _Codecs, reporter: Reporter) -> None:
    container.metadata.update(film.metadata)
    fps = Fraction(film.fps).limit_denominator(1001)
    settings = {**codecs.settings, "crf": str(film.crf), "threads": "1"}
    width, height = (length // 2 * 2 for length in film.size)  # colour is stored for 2 x 2 pixels
    video = container.add_stream(codecs.video, fps, settings, width=width, height=height)
    video.pix_fmt = codecs.pixels
    for name, value in film.display.items():
        setattr(video.codec_context, name, value)
    tracks = [_pictures(video, film, reporter)]
    if film.sound:
        audio = container.add_stream(codecs.audio, _SOUND_RATE, layout="mono")
        tracks.append(_sound(audio, waveform_of(film.sound)))
    for _, stream, frame in heapq.merge(*tracks, key=lambda timed: timed[0]):
        container.mux(stream.encode(frame))
    for stream in container.streams:
        container.mux(stream.encode(None))


def _pictures(stream: Any, film: Film, reporter: Reporter) -> Timed:
    from av import VideoFrame
    from av.video.reformatter import VideoReformatter

    batch, converter = -(-_BATCH_PIXELS // (stream.width * stream.height)), VideoReformatter()
    batches = iter(lambda: list(islice(film.pictures, batch)), [])
    for number, picture in enumerate(chain.from_iterable(read_ahead(batches))):
        layout = "rgba" if picture.shape[2] == 4 else "rgb24"
        frame = VideoFrame.from_ndarray(picture[: stream.height, : stream.width], layout)
        frame.pts, frame.colorspace = number, stream.codec_context.colorspace
        frame = converter.reformat(frame, format=stream.pix_fmt, dst_color_range="MPEG", threads=1)
        yield number / film.fps, stream, frame
        reporter.progress("Drawing", number + 1, film.length)


def _sound(stream: Any, waveform: Waveform) -> Timed:
    from av import AudioFrame

    samples, rate = waveform.samples(waveform.rate), waveform.rate
    for start in range(0, len(samples), _SOUND_BLOCK):
        block = samples[start : start + _SOUND_BLOCK] / np.float32(FULL_SCALE)
        frame = AudioFrame.from_ndarray(block[None].clip(-1, 1), "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), start
        yield start / rate, stream, frame
