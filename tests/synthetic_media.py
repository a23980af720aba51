"""Recordings with a beep and a flash at known times."""

from fractions import Fraction

import av
import numpy as np

FPS = 25


def beep(rate, channels=1):
    """Return a second of shape (time, channels), which sounds from 0.5 to 0.7 s."""
    times = np.arange(rate) / rate
    sound = 0.5 * np.cos(2 * np.pi * 1000 * times) * ((times >= 0.5) & (times < 0.7))
    return np.repeat(sound[:, None], channels, 1)


def beeps_in(samples, rate=16000):
    """Return the times at which beeps start."""
    loud = np.flatnonzero(np.abs(samples) > 6000) / rate
    return loud[np.diff(loud, prepend=-1) > 0.1].tolist()


def write_media(
    path, codec, sound, rate, muxer=None, encoder=None, video=None, lost=(0, 0), delay=0, tracks=1
):
    """`video` names the codec of pictures that flash at 0.6 s, and of which every fifth is dropped.

    The sound starts `delay` seconds late, and has no packets between the times in `lost`.
    """
    layout = {1: "mono", 2: "stereo", 8: "7.1"}[sound.shape[1]]
    with av.open(str(path), "w", options=muxer) as container:
        streams = [container.add_stream(codec, rate, encoder, layout=layout) for _ in range(tracks)]
        packets = _flash(container, video) if video else []
        for stream in streams:
            for first in range(0, len(sound), 320):
                block = sound[first : first + 320].astype(np.float32).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(block, "flt", layout)
                frame.rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = first + round(delay * rate)
                made = stream.encode(frame)
                packets += [p for p in made if not lost[0] < first / rate < lost[1]]
            packets += stream.encode()
        container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))


def _flash(container, codec):
    stream = container.add_stream(codec, FPS, {"bf": "0" if codec == "mjpeg" else "2"})
    stream.width, stream.height = 32, 16
    stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    packets = []
    for number in (number for number in range(FPS) if number % 5 != 3):
        picture = np.full((16, 32, 3), 250 if number >= 15 else 20, np.uint8)
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts, frame.time_base = number, Fraction(1, FPS)
        packets += stream.encode(frame)
    return packets + stream.encode()
