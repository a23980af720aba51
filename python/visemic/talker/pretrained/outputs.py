"""What the pretrained networks give for each step, and how it is read."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mouth.articulation import ease
from visemic.mouth.motion import ARTICULATION, VISEMES, Motion
from visemic.mouth.phone_features import ROUNDING
from visemic.mouth.timed_visemes import viseme_of
from visemic.talker.pretrained.closures import opening_shift, prolonged, sharpened
from visemic.talker.pretrained.spectrogram import RATE

MEASURES = ("opening", "width", "chin", "height")
PHONES = """sil p b m f v th dh t d k g ng hh ch jh sh zh s z n l r er
    aa ae ah ay aw eh ey ih iy y ao ow oy uh uw w""".split()

LIPS, SHUT, VOICE, NAMES = slice(0, 4), 4, 5, slice(6, None)
"""The columns. Each measure is in its own standard deviations. The others are logits: that the lips
touch, that somebody is speaking, and of each of PHONES."""
OUTPUTS = NAMES.start + len(PHONES)

_AT_REST = np.array([0, 0, -1.3, -1.3])
_OPENING_GAIN, _OPENING_OFFSET = 1.5, 0.5
"""A regression shrinks towards the mean, so its movements are too small."""
_PRESSED_FROM, _PRESSED_BY = 0.15, 0.45
"""As the probability that the lips touch goes from one to the other, they are closed."""
_VOICE_FROM, _VOICE_BY = 0.35, 0.8
_PREPARING, _RELAXING, _FADING = 0.15, 0.4, 0.25
"""The seconds before speech and after it in which the lips move, and then come to rest."""
_MOVING_FREELY = 0.9
_WIDEST_DROP = 4
"""The tracked chin is noisy, so the jaw follows the mean of its drop and the opening."""

_TO_VISEMES = np.array([[(viseme_of(p) or "kk") == v for v in VISEMES] for p in PHONES], float)
_TO_ROUNDING = np.array([ROUNDING.get(phone, 0) for phone in PHONES])
_BILABIAL = _TO_VISEMES[:, VISEMES.index("PP")]
_JAW_LIMITS = {"SS": 0, "CH": 0.1, "PP": 0.3, "sil": 0.3, "I": 0.55, "U": 0.6}
"""These visemes move the lower lip and the chin's skin more than the jaw."""
_JAW_SHARES = np.array([_JAW_LIMITS.get(viseme, 1) for viseme in VISEMES])


class Prediction(NamedTuple):
    """Every array has a row for each step."""

    measures: Doubles
    """How far each of MEASURES is from rest."""
    articulation: Doubles
    """In the columns `ARTICULATION`."""

    @staticmethod
    def of(outputs: Floats, effort: Doubles | float = 1) -> Prediction:
        """Read a whole recording's outputs. `effort` scales all the movement but the width."""
        voice = speaking(outputs)
        preparing = Hold(_PREPARING).after(voice[::-1])[::-1]
        moving, outputs = np.maximum(preparing, Hold().after(voice)), outputs.copy()
        opening = outputs[:, LIPS.start]
        opening += opening_shift((opening - _AT_REST[0])[moving > _MOVING_FREELY])
        phones = phone_probabilities(outputs)
        touching = sharpened(_touching(outputs, phones))
        prediction = Prediction._read(outputs, phones, voice, touching, moving, effort)
        prediction.measures[:, 0] = prolonged(prediction.measures[:, 0])
        return prediction

    @staticmethod
    def gated(outputs: Floats, voice: Doubles, moving: Doubles) -> Prediction:
        """Read each step on its own. Where `moving` is 0, the mouth is at rest."""
        phones = phone_probabilities(outputs)
        return Prediction._read(outputs, phones, voice, _touching(outputs, phones), moving, 1)

    @staticmethod
    def _read(
        outputs: Floats,
        phones: Floats,
        voice: Doubles,
        touching: Doubles,
        moving: Doubles,
        effort: Doubles | float,
    ) -> Prediction:
        apart = 1 - ease((touching - _PRESSED_FROM) / (_PRESSED_BY - _PRESSED_FROM))
        opening, width, chin, height = (outputs[:, LIPS] - _AT_REST).T
        opening = (_OPENING_GAIN * opening - _OPENING_OFFSET).clip(0) * apart
        measures = np.column_stack([effort * opening, width, effort * chin, effort * height])
        articulation = _articulation(phones, effort * (opening + chin) / 2, width) * voice[:, None]
        articulation[:, ARTICULATION.index("sil")] += 1 - voice
        return Prediction(measures * moving[:, None], articulation)

    def articulation_from(self, first_step: int) -> Motion:
        times = (first_step + np.arange(len(self.articulation))) / RATE
        return Motion(ARTICULATION, times, self.articulation)


class Hold:
    """Lets the lips move on for a while after the voice stops, as people's do in a short pause."""

    def __init__(self, seconds: float = _RELAXING) -> None:
        self._full, self._left = round((seconds + _FADING) * RATE), 0.0

    def after(self, voice: Doubles) -> Doubles:
        """Return how freely the lips move, from 0 to 1, at each of some more steps."""
        steps = np.arange(len(voice) + 1)
        left = np.maximum.accumulate(np.concatenate([[self._left], voice * self._full]) + steps)
        left -= steps
        self._left = left[-1]
        return ease(left[1:] / (_FADING * RATE))


def speaking(outputs: Floats) -> Doubles:
    return ease((_sigmoid(outputs[:, VOICE]) - _VOICE_FROM) / (_VOICE_BY - _VOICE_FROM))


def _touching(outputs: Floats, phones: Floats) -> Doubles:
    return np.asarray((_sigmoid(outputs[:, SHUT]) + phones @ _BILABIAL) / 2)


def _sigmoid(logits: Floats) -> Doubles:
    return np.asarray(0.5 + 0.5 * np.tanh(logits.astype(float) / 2))


def phone_probabilities(outputs: Floats) -> Floats:
    logits = outputs[..., NAMES]
    odds = np.exp((logits - logits.max(axis=-1, keepdims=True)).clip(-30))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _articulation(phones: Floats, drop: Doubles, width: Doubles) -> Doubles:
    """Add rounding and the jaw from the phones, since a tracker sees little of either."""
    visemes = phones @ _TO_VISEMES
    jaw = (drop / _WIDEST_DROP).clip(0, 1) * (visemes @ _JAW_SHARES)
    rounding = np.maximum(phones @ _TO_ROUNDING, ease(-width / 1.5 - 0.2))
    return np.column_stack([jaw, rounding, visemes]).clip(0, 1)
