"""The phones in speech that has no transcript."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mouth.articulation import PRESSED
from visemic.mouth.motion import interpolate
from visemic.mouth.phones import SILENCE, Phone, without_gaps
from visemic.parallel.blas import one_blas_thread
from visemic.talker.speech import Speech
from visemic.talker.voices.phone_loop import PhoneLoop, english_loop
from visemic.talker.voices.sphinx import FRAME_RATE, SAMPLE_RATE, front_end, phone_name, prepared

_CLOSURE_ODDS = 10
"""A missed p, b or m shows far more than a false one, so the lips close on less evidence."""
_SHORTEST_FRAMES, _SHORTEST_SOUND = 2, 0.1
_RIVALS, _DOUBT, _WHIM_FRAMES = 8, 2.5, 20
"""Rivals add noise of deviation `_DOUBT` to the log probabilities, drawn every `_WHIM_FRAMES`."""
_WARPS = (0.94, 1.0, 1.06, 1.12, 1.17)
_TRIAL_SAMPLES, _VOWEL_RANGE = 10 * SAMPLE_RATE, 15
_NOISES = frozenset("p t k b d g f v th dh hh".split())
"""What clicks and breaths are heard as."""


class Hearing(NamedTuple):
    posteriors: Floats | Doubles
    """Shape (frames, phones)."""
    names: list[str]
    duration: float

    def phones(self, closure_odds: float = _CLOSURE_ODDS) -> list[Phone]:
        """Choose a phone for each frame, and join the frames. Flickers go to the phone before."""
        odds = self.posteriors
        pressed = odds * np.array([name in PRESSED for name in self.names])
        closed = pressed.sum(axis=1) * closure_odds > odds.max(axis=1)
        best = np.where(closed, pressed.argmax(axis=1), odds.argmax(axis=1))
        phones, end = list[Phone](), 0
        for name, frames in groupby(self.names[number] for number in best.tolist()):
            start, end = end, end + len(list(frames))
            if phones and (end - start < _SHORTEST_FRAMES or name == phones[-1].name):
                phones[-1] = phones[-1]._replace(end=end / FRAME_RATE)
            else:
                phones.append(Phone(name, start / FRAME_RATE, end / FRAME_RATE))
        spoken = without_gaps(_without_noises(phones), self.duration)
        return spoken or [Phone(SILENCE, 0, self.duration)]

    def rivals(self) -> Iterator[list[Phone]]:
        """Yield other likely readings, which differ only where the recogniser is unsure."""
        random, (frames, phones) = np.random.default_rng(0), self.posteriors.shape
        for _ in range(_RIVALS // 2):
            knots = np.arange(0, frames + 2 * _WHIM_FRAMES, _WHIM_FRAMES, dtype=float)
            draws = random.normal(0, _DOUBT, (len(knots), phones))
            whims = interpolate(
                np.arange(frames, dtype=float) + random.uniform(0, _WHIM_FRAMES), knots, draws
            )
            for sign in (1, -1):
                yield self._replace(posteriors=self.posteriors * np.exp(sign * whims)).phones(1)


def hear(speech: Speech) -> Hearing:
    if speech.duration < _SHORTEST_SOUND:
        return Hearing(np.ones((0, 1)), [SILENCE], speech.duration)
    with one_blas_thread():
        loop = english_loop()
        frames = _warped_cepstra(prepared(speech), loop)[: int(speech.duration * FRAME_RATE)]
        return Hearing(loop.posteriors(frames), list(map(phone_name, loop.phones)), speech.duration)


def _warped_cepstra(samples: Floats, loop: PhoneLoop) -> Floats:
    """Allow for the length of the vocal tract, judged by the vowels of the loudest stretch."""
    stretches = np.array_split(samples, -(-len(samples) // _TRIAL_SAMPLES))
    stretch = max(stretches, key=lambda part: float(part.var()))
    with front_end() as cepstra:
        trials = {warp: cepstra(stretch, warp) for warp in _WARPS}
        levels = trials[_WARPS[1]][:, 0]
        vowels = np.flatnonzero(levels > np.percentile(levels, 95) - _VOWEL_RANGE)[::2]
        warp = max(trials, key=lambda warp: loop.fit(trials[warp], vowels))
        return cepstra(samples, warp) if len(stretches) > 1 else trials[warp]


def _without_noises(phones: list[Phone]) -> list[Phone]:
    """Drop whatever lies between two pauses and has nothing like a syllable."""
    runs = (list(run) for _, run in groupby(phones, lambda phone: phone.silent))
    return [phone for run in runs if {p.name for p in run} - _NOISES for phone in run]
