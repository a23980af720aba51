"""Footage of a synthetic face, whose true points are known."""

from fractions import Fraction

import numpy as np
from matplotlib.path import Path as Outline

from visemic.mouth.motion import Motion
from visemic.mouth.pictures import as_points, as_values
from visemic.talker.demo.synthetic import CONSONANTS, FRAME_RATE, VOWELS, speak, timed

WIDTH, HEIGHT = 192, 160
_PLACES = np.arange(WIDTH) + 0.5 + 1j * (np.arange(HEIGHT)[:, None] + 0.5)
_FINE = np.arange(-30, 30, 0.25) + 0.125 + 1j * (np.arange(-20, 24, 0.25)[:, None] + 0.125)


def filmed(seed, syllables=3):
    """Return pictures of a swaying, talking face, and its lips in them."""
    random = np.random.default_rng(seed)
    names = [str(random.choice(kind)) for kind in [CONSONANTS, VOWELS] * syllables]
    columns, times, values = speak(timed(names, random))
    sway = np.sin(3 * times + seed)
    centres, turns = 96 + 100j + (14 + 5j) * sway, np.exp(0.06j * sway)
    lips = centres[:, None] + turns[:, None] * as_points(values)
    pictures = [_face(*pose) for pose in zip(lips, centres, turns, strict=True)]
    noisy = pictures + random.normal(0, 2, (len(times), HEIGHT, WIDTH, 1))
    return noisy.clip(0, 255).astype(np.uint8), Motion(columns, times, as_values(lips))


def _face(lips, centre, turn):
    picture, on_face = np.full((HEIGHT, WIDTH, 3), (40.0, 130, 190)), (_PLACES - centre) / turn
    blobs = [(-30j, 52, 72, (205, 160, 125))]
    blobs += [(side * 22 - 56j, 8, 4, (50, 40, 40)) for side in (-1, 1)]
    blobs += [(side * 6 - 22j, 4, 3, (90, 55, 45)) for side in (-1, 1)]
    for middle, across, down, colour in blobs:
        away = np.hypot((on_face - middle).real / across, (on_face - middle).imag / down)
        picture += np.clip((1 - away) * down, 0, 1)[..., None] * (colour - picture)
    x, y = round(centre.real), round(centre.imag)
    mouth, fine = picture[y - 20 : y + 24, x - 30 : x + 30], as_values(_FINE + x + 1j * y)
    for ring, colour in ((lips[:20], (175, 85, 85)), (lips[20:], (40, 15, 20))):
        inside = Outline(as_values(ring).reshape(-1, 2)).contains_points(fine.reshape(-1, 2))
        mouth += inside.reshape(44, 4, 60, 4).mean(axis=(1, 3))[..., None] * (colour - mouth)
    return picture


def write_video(path, pictures, times=None, sound=None, sound_start=0.0, rotation=0):
    """`sound` is 16-bit samples at 16 kHz."""
    import av

    tick = Fraction(1, FRAME_RATE) if times is None else Fraction(1, 1000)
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", FRAME_RATE, {"crf": "14", "preset": "veryfast"})
        video.height, video.width = pictures.shape[1:3]
        video.codec_context.time_base = tick
        if rotation:
            video.set_display_rotation(rotation)
        if sound is not None:
            audio = container.add_stream("pcm_s16le", 16000, layout="mono")
            block = av.AudioFrame.from_ndarray(sound[None], "s16", "mono")
            block.rate, block.pts = 16000, round(sound_start * 16000)
            container.mux(audio.encode(block))
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = number if times is None else round(times[number] / tick)
            container.mux(video.encode(frame))
        container.mux(video.encode())


def distances(found, true):
    """Return each frame's mean distance between two sets of points."""
    return np.abs(as_points(found) - as_points(true)).mean(axis=1)
