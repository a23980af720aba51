"""Letting the phone networks improve the mouth that the pretrained networks heard."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.articulation import ease
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.mouth.timed_visemes import borne_out
from visemic.talker.pretrained.predictor import nearby_sum
from visemic.talker.pretrained.spectrogram import RATE

_GREATEST_WEIGHT = 0.7
_SURE, _UNSURE = 0.14, 0.18
"""The spread between the networks, as a share of their motion. They agree on speech like that
which they learnt from, and on any other speech the sound alone does better."""
_FEW, _MOST = 0.6, 0.8
"""Shares of the speech nearby whose phones are borne out. A wrong text fits here and there."""
_NEARBY, _FADE = 5 * RATE, 5
"""In steps."""


def trusted_steps(phones: Sequence[Phone], articulation: Motion) -> Doubles:
    """Return 1 at each step whose phone the sound bears out, as it does most nearby; else less."""
    current = np.searchsorted([phone.end for phone in phones[:-1]], articulation.times, "right")
    fits = np.array(borne_out(phones, articulation), float)[current]
    spoken = np.maximum(fits, 1 - articulation.select(["sil"]).values[:, 0])
    return np.asarray(fits * ease((_nearby_ratio(fits, spoken) - _FEW) / (_MOST - _FEW)))


def guided(heard: Doubles, from_phones: Doubles, trust: Doubles) -> Doubles:
    """Move the heard mouth towards the phone networks' mean, where they agree with each other.

    `from_phones` has shape (networks, steps, columns).
    """
    mean = from_phones.mean(axis=0)
    spread = from_phones.var(axis=0).sum(axis=1)
    motion = ((mean - np.average(mean, axis=0, weights=trust)) ** 2).sum(axis=1)
    doubt = np.sqrt(_nearby_ratio(trust * spread, trust * motion))
    sure = ease((_UNSURE - doubt) / (_UNSURE - _SURE))
    faded = (2 * nearby_sum(trust, _FADE) / _FADE).clip(0, 1)
    return np.asarray(heard + _GREATEST_WEIGHT * (sure * faded)[:, None] * (mean - heard))


def _nearby_ratio(above: Doubles, below: Doubles) -> Doubles:
    return np.asarray(nearby_sum(above, _NEARBY) / (nearby_sum(below, _NEARBY) + 1e-12))
