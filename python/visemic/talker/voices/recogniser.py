"""The phones in speech that has no transcript."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Mask
from visemic.formats.sphinx import CEPSTRA, STREAMS
from visemic.mouth.phone_features import phones_with
from visemic.mouth.phones import SILENCE, Phone, without_gaps
from visemic.parallel.blas import one_blas_thread
from visemic.talker.speech import Speech
from visemic.talker.voices import features
from visemic.talker.voices.features import FRAME_RATE, SAMPLE_RATE
from visemic.talker.voices.phone_loop import PhoneLoop, english_loop

_SHORTEST_FRAMES, _SHORTEST_SOUND = 2, 0.1
_WARPS = (0.94, 1.0, 1.06, 1.12, 1.17)
_HIGHER_WARPS, _HIGHER_MARGIN = (1.28, 1.4, 1.53, 1.67, 1.82), 0.5
"""Those of children and of voices that were pitched up, which must fit clearly better."""
_TRIAL_SAMPLES, _VOWEL_RANGE, _HIGH_PITCH = 10 * SAMPLE_RATE, 15, 250
_NOISES = phones_with("stop | fricative !sibilant")
"""What clicks and breaths are heard as."""

Span = tuple[float, float]


class Recognition(NamedTuple):
    posteriors: Floats | Doubles
    """Shape (frames, phones)."""
    names: list[str]
    duration: float

    def phones(self) -> list[Phone]:
        """Choose a phone for each frame, and join the frames. Flickers go to the phone before."""
        best = self.posteriors.argmax(axis=1)
        phones, end = list[Phone](), 0
        for name, frames in groupby(self.names[number] for number in best.tolist()):
            start, end = end, end + len(list(frames))
            if phones and (end - start < _SHORTEST_FRAMES or name == phones[-1].name):
                phones[-1] = phones[-1]._replace(end=end / FRAME_RATE)
            else:
                phones.append(Phone(name, start / FRAME_RATE, end / FRAME_RATE))
        spoken = without_gaps(_without_noises(phones), self.duration)
        return spoken or [Phone(SILENCE, 0, self.duration)]

    def is_spoken(self, frames: slice = slice(None)) -> Mask:
        """Tell for each frame whether its likeliest phone is other than silence."""
        best = self.posteriors[frames].argmax(axis=1)
        return np.asarray(np.array(self.names)[best] != SILENCE)

    def only_in(self, spans: Sequence[Span]) -> "Recognition":
        """Make everything outside the spans silent."""
        posteriors = _silence(len(self.posteriors), self.names)
        for frames in map(frames_of, spans):
            posteriors[frames] = self.posteriors[frames]
        return self._replace(posteriors=posteriors)


class Analysis(NamedTuple):
    streams: Floats
    """The model's features; shape (streams, frames, cepstra)."""
    is_high: bool
    """The voice is higher than most that the model learnt from."""


def analysed(speech: Speech) -> Analysis:
    loop = english_loop()
    if speech.duration < _SHORTEST_SOUND:
        return Analysis(np.zeros((STREAMS, 0, CEPSTRA), np.float32), False)
    samples = features.prepared(speech.samples(SAMPLE_RATE))
    stretches = np.array_split(samples, -(-len(samples) // _TRIAL_SAMPLES))
    loudest = max(stretches, key=lambda part: float(part.var()))
    with one_blas_thread():
        warp = _best_warp(loudest, loop)
        streams = features.streams(features.cepstra(samples, warp))
    return Analysis(streams, warp in _HIGHER_WARPS or features.median_pitch(loudest) > _HIGH_PITCH)


def recognised(
    streams: Floats, duration: float, spans: Sequence[Span] | None = None
) -> Recognition:
    """Find the phones in features that last `duration` seconds, or only within some spans."""
    loop = english_loop()
    names = list(map(phone_name, loop.phones))
    posteriors = _silence(streams.shape[1], names)
    with one_blas_thread():
        for frames in map(frames_of, [(0, duration)] if spans is None else spans):
            if (part := streams[:, frames]).size:
                posteriors[frames] = loop.posteriors(part)
    return Recognition(posteriors, names, duration)


def _silence(frames: int, names: list[str]) -> Floats:
    return np.eye(len(names), dtype=np.float32)[[names.index(SILENCE)]].repeat(frames, axis=0)


def frames_of(span: Span) -> slice:
    return slice(round(span[0] * FRAME_RATE), round(span[1] * FRAME_RATE))


def phone_name(name: str) -> str:
    """Return our name for one of the model's phones. Noises, such as +NSN+, count as silence."""
    return SILENCE if name.startswith("+") else name.lower()


def _best_warp(samples: Floats, loop: PhoneLoop) -> float:
    """Choose the length of the vocal tract (VTLN) from the vowels of a short stretch."""
    spectra = [features.power_spectra(samples)]
    levels = features.cepstra_of(spectra, 1)[:, 0]
    vowels = np.flatnonzero(levels > np.percentile(levels, 95) - _VOWEL_RANGE)[::2]
    trials = {
        warp: features.streams(features.cepstra_of(spectra, warp))[0, vowels]
        for warp in _WARPS + _HIGHER_WARPS
    }
    fits = {warp: loop.fit(trials[warp]) for warp in trials}
    usual = max(_WARPS, key=fits.__getitem__)
    # A large warp shrinks the cepstra, which flatters its fit; the Jacobian makes up for that.
    fair = {warp: fits[warp] + _log_volume(trials[warp]) for warp in trials}
    higher = max(_HIGHER_WARPS, key=fair.__getitem__)
    return higher if fair[higher] > max(map(fair.__getitem__, _WARPS)) + _HIGHER_MARGIN else usual


def _log_volume(cepstra: Floats) -> float:
    return float(np.linalg.slogdet(np.cov(cepstra.T, bias=True) + np.eye(CEPSTRA))[1] / 2)


def _without_noises(phones: list[Phone]) -> list[Phone]:
    """Drop whatever lies between two pauses and has nothing like a syllable."""
    runs = (list(run) for _, run in groupby(phones, lambda phone: phone.silent))
    return [phone for run in runs if {p.name for p in run} - _NOISES for phone in run]
