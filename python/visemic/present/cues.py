"""Held mouth shapes: Rhubarb Lip Sync's TSV and JSON, and Moho's switch data."""

import json
import math
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.errors import VisemicError
from visemic.mouth.holds import held_shapes
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation
from visemic.mouth.phones import SILENCE
from visemic.present.options import Options, duration_of

HOLD, MOHO_FPS = 0.08, 24
_TICKS = 100
"""Rhubarb's times are hundredths of a second."""
_EMPHASIS = {"p": (6, 0.99), "f": (3, 0.99), "w": (1, 0.4)}
"""Viewers miss these phones' shapes most, so each gets a bonus where it passes a weight."""


class Cue(NamedTuple):
    tick: int
    shape: str


def rhubarb_tsv(animation: Animation, options: Options) -> str:
    cues = _cues(animation, options.mapping_or("rhubarb"), options)
    return "".join(f"{tick / _TICKS:.2f}\t{shape}\n" for tick, shape in cues)


def rhubarb_json(animation: Animation, options: Options) -> str:
    cues = _cues(animation, options.mapping_or("rhubarb"), options)
    sound = str(animation.sound.absolute()) if isinstance(animation.sound, Path) else ""
    spans = [
        {"start": cue.tick / _TICKS, "end": following.tick / _TICKS, "value": cue.shape}
        for cue, following in pairwise(cues)
    ]
    metadata = {"soundFile": sound, "duration": cues[-1].tick / _TICKS}
    return json.dumps({"metadata": metadata, "mouthCues": spans}, indent=2) + "\n"


def moho_switch(animation: Animation, options: Options) -> str:
    fps = options.fps or MOHO_FPS
    cues = _cues(animation, options.mapping_or("moho"), options._replace(fps=fps))
    shapes = {1 + math.floor(fps * tick / _TICKS): shape for tick, shape in cues}
    return "MohoSwitch1\n" + "".join(f"{frame} {shape}\n" for frame, shape in shapes.items())


def _cues(animation: Animation, mapping: ShapeMapping, options: Options) -> list[Cue]:
    """Return each change of shape, and then the end of the speech with the resting shape."""
    rest, names = mapping.shape_for(SILENCE), list(mapping.shapes)
    if rest is None:
        cause, remedy = "no shape is for silence", "Add sil to the closed mouth's line."
        raise VisemicError(cause, file=mapping.file, remedy=remedy)
    end = max(1, math.floor(duration_of(animation) * _TICKS + 1e-6))
    times = (np.arange(end) + 0.5) / _TICKS
    scores = mapping.weights(animation.motion, animation.phones, times).values
    for phone, (bonus, weight) in _EMPHASIS.items():
        if shape := mapping.shape_for(phone):
            column = scores[:, names.index(shape)]
            column += bonus * (column > weight)
    hold = max(HOLD if options.hold is None else options.hold, 1 / (options.fps or _TICKS))
    runs = held_shapes(scores, math.ceil(hold * _TICKS - 1e-6), names.index(rest))
    return [*(Cue(tick, names[shape]) for tick, shape in runs), Cue(end, rest)]
