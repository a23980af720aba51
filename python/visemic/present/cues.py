"""Held mouth shapes: Rhubarb Lip Sync's TSV and JSON, and Moho's switch data."""

import json
import math
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError
from visemic.formats.files import shareable
from visemic.mouth.articulation import phones_of
from visemic.mouth.holds import held_shapes
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation
from visemic.mouth.phones import SILENCE
from visemic.mouth.timed_visemes import VOWEL_VISEMES, viseme_of
from visemic.present.options import Options, duration_of

HOLD, MOHO_FPS = 0.08, 24
_TICKS = 100
"""Rhubarb's times are hundredths of a second."""
_BONUSES = {"p": (6, 0.99), "f": (3, 0.99), "w": (1, 0.4)}
"""Viewers miss these phones' shapes most, so each gets a bonus where it passes a weight."""
_DECISIVE = 6
"""A score that outweighs the rest of a cue."""


class Cue(NamedTuple):
    tick: int
    shape: str


def rhubarb_tsv(animation: Animation, options: Options) -> str:
    cues = _cues(animation, options.mapping_or("rhubarb"), options)
    return "".join(f"{tick / _TICKS:.2f}\t{shape}\n" for tick, shape in cues)


def rhubarb_json(animation: Animation, options: Options) -> str:
    cues = _cues(animation, options.mapping_or("rhubarb"), options)
    sound = shareable(animation.sound) if isinstance(animation.sound, Path) else ""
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


def shapes_at(
    times: Doubles, animation: Animation, mapping: ShapeMapping, options: Options
) -> list[str]:
    """Return the shape that is held at each time."""
    ticks, shapes = zip(*_cues(animation, mapping, options), strict=True)
    return [shapes[cue - 1] for cue in np.searchsorted(ticks, times * _TICKS, "right")]


def _cues(animation: Animation, mapping: ShapeMapping, options: Options) -> list[Cue]:
    """Return each change of shape, and then the end of the speech with the resting shape."""
    rest, names = mapping.shape_for(SILENCE), list(mapping.shapes)
    if rest is None:
        cause, remedy = "no shape is for silence", "Add sil to the closed mouth's line."
        raise VisemicError(cause, file=mapping.file, remedy=remedy)
    end = max(1, math.floor(duration_of(animation) * _TICKS + 1e-6))
    times = (np.arange(end) + 0.5) / _TICKS
    animation = animation._replace(phones=phones_of(animation))
    scores = _scores(animation, mapping, times)
    hold = max(HOLD if options.hold is None else options.hold, 1 / (options.fps or _TICKS))
    ticks = math.ceil(hold * _TICKS - 1e-6)
    if _rest_hides_a_phone(animation, times[-1], hold):  # so let the rest run on after the end
        scores = np.pad(scores, ((0, ticks - 1), (0, 0)))
    runs = held_shapes(scores, ticks, names.index(rest))
    return [*(Cue(tick, names[shape]) for tick, shape in runs), Cue(end, rest)]


def _rest_hides_a_phone(animation: Animation, end: float, hold: float) -> bool:
    """Tell whether timings or text end on a vowel or contact that a held rest would replace."""
    if animation.sound and not animation.text:
        return False
    last = [phone for phone in animation.phones if phone.start < end][-1:]
    shown = (*VOWEL_VISEMES, "PP", "FF")
    return any(viseme_of(p.name) in shown and p.end - p.start < 2 * hold for p in last)


def _scores(animation: Animation, mapping: ShapeMapping, times: Doubles) -> Doubles:
    """Return each shape's weight, favouring contacts and an open mouth amid each vowel."""
    scores, names = mapping.weights(animation, times).values, list(mapping.shapes)
    for phone, (bonus, weight) in _BONUSES.items():
        if shape := mapping.shape_for(phone):
            column = scores[:, names.index(shape)]
            column += bonus * (column > weight)
    shut = {mapping.shape_for(phone) for phone in ("p", "f", SILENCE)} - {mapping.shape_for("aa")}
    vowels = _middles(animation, VOWEL_VISEMES, times)
    scores -= _DECISIVE * np.outer(vowels, [name in shut for name in names])
    if animation.text:  # the networks miss some closures of high voices, and the words have them
        closed = [name == mapping.shape_for("p") for name in names]
        scores += 2 * _DECISIVE * np.outer(_middles(animation, ["PP"], times), closed)
    return np.asarray(scores)


def _middles(animation: Animation, visemes: Collection[str], times: Doubles) -> Mask:
    """Mark the middle of each phone that has one of these visemes."""
    phones = [phone for phone in animation.phones if viseme_of(phone.name) in visemes]
    middles = np.zeros(len(times), bool)
    middles[times[:-1].searchsorted([(phone.start + phone.end) / 2 for phone in phones])] = True
    return middles
