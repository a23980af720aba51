"""MP4: the player's mouth in H.264, with the speech in AAC."""

import heapq
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from visemic.errors import VisemicError
from visemic.formats.audio import FULL_SCALE, waveform_of
from visemic.mouth.motion import Animation
from visemic.parallel.read_ahead import read_ahead
from visemic.present.drawing import HEIGHT, WIDTH, MouthPainter
from visemic.present.options import rate_of
from visemic.present.player import drawn_lips
from visemic.report import Reporter
from visemic.signal.waveform import Waveform

_SOUND_RATE, _SOUND_BLOCK = 48_000, 8192
_BT601 = 6
_BATCH = 12
"""The pictures that are drawn on another thread while as many are encoded."""

Timed = Iterator[tuple[float, Any, Any]]
"""Times, streams, and frames for those streams."""


def mp4(animation: Animation, reporter: Reporter) -> Iterator[bytes]:
    """The file is made on disk, where its index can be moved to the front, and read in pieces."""
    import av

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "video.mp4")
        try:
            with av.open(str(path), "w", options={"movflags": "faststart"}) as container:
                _encode(container, animation, reporter)
        except av.FFmpegError as error:
            remedy = f"Check that {tempfile.gettempdir()} has room."
            raise VisemicError(f"cannot encode the video: {error}", remedy=remedy) from None
        with path.open("rb") as file:
            while piece := file.read(1 << 20):
                yield piece


def _encode(container: Any, animation: Animation, reporter: Reporter) -> None:
    fps = Fraction(rate_of(animation.motion)).limit_denominator(1001)
    # With its macroblock tree or its threads, x264's output varies between runs or machines.
    settings = {"preset": "superfast", "crf": "21", "mbtree": "0", "threads": "1"}
    video = container.add_stream("libx264", fps, settings, width=WIDTH, height=HEIGHT)
    video.codec_context.colorspace = _BT601  # what the conversion from RGB uses
    tracks = [_pictures(video, animation, reporter)]
    if animation.sound:
        audio = container.add_stream("aac", _SOUND_RATE, layout="mono")
        tracks.append(_sound(audio, waveform_of(animation.sound)))
    for _, stream, frame in heapq.merge(*tracks, key=lambda timed: timed[0]):
        container.mux(stream.encode(frame))
    for stream in container.streams:
        container.mux(stream.encode(None))


def _pictures(stream: Any, animation: Animation, reporter: Reporter) -> Timed:
    from av import VideoFrame

    layout, lips = drawn_lips(animation.motion)
    painter = MouthPainter(layout)
    batches = (lips[first : first + _BATCH] for first in range(0, len(lips), _BATCH))
    pictures = chain.from_iterable(read_ahead([*map(painter.picture, b)] for b in batches))
    for number, (time, picture) in enumerate(zip(animation.motion.times, pictures, strict=True)):
        frame = VideoFrame.from_ndarray(picture, "gbrp")  # it takes RGB
        frame.pts = number
        yield time, stream, frame
        reporter.progress("Drawing", number + 1, len(lips))


def _sound(stream: Any, waveform: Waveform) -> Timed:
    from av import AudioFrame

    samples, rate = waveform.samples(waveform.rate), waveform.rate
    for start in range(0, len(samples), _SOUND_BLOCK):
        block = samples[start : start + _SOUND_BLOCK] / np.float32(FULL_SCALE)
        frame = AudioFrame.from_ndarray(block[None].clip(-1, 1), "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), start
        yield start / rate, stream, frame
