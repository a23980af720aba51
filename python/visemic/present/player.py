"""A self-contained web page on which mouths move."""

import base64
import html
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError, listing
from visemic.formats.audio import waveform_of
from visemic.formats.wav import wav_bytes
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Animation, Motion
from visemic.signal.waveform import Sound

SOUND_RATE = 22_050
_WIDTH = 1000
"""The page gets whole numbers, scaled so that the mouth is usually this wide."""


def asset(name: str) -> str:
    """Return `mouth.js`, which draws a mouth, or another file of the page."""
    return (Path(__file__).with_name("assets") / name).read_text("utf-8")


def scripted_page(template: str, scripts: Sequence[str], data: object, **texts: str) -> str:
    """Fill in a page that needs no other file. Neither `data` nor `texts` can become markup."""
    return Template(asset(template)).substitute(
        {name: html.escape(text) for name, text in texts.items()},
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script="".join(map(asset, scripts)),
    )


def player_page(
    title: str,
    animations: Mapping[str, Animation],
    caption: str = "",
    notes: Mapping[str, str] | None = None,
    credit: str = "",
    video: bytes = b"",
) -> str:
    """Show mouths side by side, with the first one's words, sound and phones.

    Under each mouth is its key, and what `notes` has for that key. An MP4 `video` plays before
    the mouths, and supplies the sound.
    """
    first = next(iter(animations.values()))
    data = {
        "mouths": [
            {"label": label, "note": (notes or {}).get(label), **mouth_data(animation.motion)}
            for label, animation in animations.items()
        ],
        "duration": max(float(animation.motion.times[-1]) for animation in animations.values()),
        "video": data_uri("video/mp4", video) if video else None,
        **speech_data(first),
    }
    texts = {"title": title, "words": first.text or "", "caption": caption, "credit": credit}
    return scripted_page("player.html", ["mouth.js", "player.js"], data, **texts)


def drawn_lips(motion: Motion) -> tuple[LipLayout, Doubles]:
    """Return lips in the drawing's units. The motion may have head pose and lost frames."""
    layout = LipLayout.of(motion.columns)
    if layout is None:
        cause = f"the motion has no lip contours to draw, only {listing(list(motion.columns), 3)}"
        remedy = "Save those channels as csv, npz or htk, or if they are ARKit's as arkit or glb."
        raise VisemicError(cause, remedy=remedy)
    lips = layout.kept_apart(mouth_of(motion).at(motion.times).values)
    return layout, lips * _WIDTH / np.median(layout.width(lips))


def mouth_data(motion: Motion) -> dict[str, Any]:
    """Return what `Mouth` in mouth.js takes."""
    layout, lips = drawn_lips(motion)
    return {
        "arcs": layout.arcs(),
        "teeth": layout.teeth,
        "times": motion.times.round(4).tolist(),
        "frames": np.rint(lips).astype(int).tolist(),
    }


def speech_data(animation: Animation) -> dict[str, Any]:
    """Return the phones and the sound, as player.js takes them."""
    phones = [[name, round(start, 4), round(end, 4)] for name, start, end in animation.phones]
    return {"phones": phones, "sound": animation.sound and sound_uri(animation.sound)}


def sound_uri(sound: Sound) -> str:
    """Embed the sound as WAV, which every browser plays and seeks."""
    samples = waveform_of(sound).samples(SOUND_RATE)
    return data_uri("audio/wav", wav_bytes(samples, SOUND_RATE))


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
