"""Whether each clip's lips are in step with its speech.

One linear model, fitted to the whole corpus, predicts the lip opening from the nearby phones, or
from the nearby spectrum where there are no phones. Each clip's tracked opening is then slid along
its prediction. Those offsets are relative to the rest of the corpus; one that all clips share, as
from a camera, is found separately.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from visemic.arrays import Doubles
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import plain_name, speech_span
from visemic.talker.speech import Speech

RATE = 100
OFFSETS = np.arange(-30, 31) / RATE
_SHARED_OFFSETS = np.arange(-50, 51) / RATE
_FEWEST_PHONES = 200
_CONTEXT = np.arange(-8, 9, 4)
_MARGIN = 0.1
_FEWEST_FRAMES = 10
_SOUND_RATE = 8000
_BAND_EDGES = np.array([1, 3, 6, 10, 15, 22, 30, 40, 52, 66, 82, 100])


class Opening(NamedTuple):
    """How far one clip's mouth is open in its tracked frames."""

    speech: Speech
    times: Doubles
    values: Doubles


class Fit(NamedTuple):
    offset: float
    """How many seconds late the lips are."""
    as_recorded: float
    """The correlation of the tracked and predicted opening."""
    at_best: float
    """The same once the offset is removed."""


def fits(openings: Sequence[Opening]) -> list[Fit | None]:
    """Return each clip's fit, or None where there is too little to go on."""
    names = sorted({plain_name(p.name) for opening in openings for p in opening.speech.phones})
    spoken = [_while_speaking(opening) for opening in openings]
    usable = [i for i, opening in enumerate(spoken) if _can_be_judged(opening, bool(names))]
    if not usable:
        return [None] * len(openings)
    speeches = [spoken[i].speech for i in usable]
    cues = [_phone_cues(speech, names) if names else _sound_cues(speech) for speech in speeches]
    in_step = [spoken[i] for i in usable]
    for _ in range(2):  # at first the model has partly learnt the offsets, and understates them
        with threadpool_limits(1):  # on matrices this small, threads only wait for each other
            weights = _regression(cues, in_step)
            predicted = [_predict(cue, weights) for cue in cues]
        found = {i: _fit(spoken[i], each) for i, each in zip(usable, predicted, strict=True)}
        in_step = [spoken[i]._replace(times=spoken[i].times - found[i].offset) for i in usable]
    return [found.get(i) for i in range(len(openings))]


def shared_offset(openings: Sequence[Opening]) -> float | None:
    """Return how late all the lips are, or None if too few phones say so clearly.

    It is the delay after the middle of each phone at which its name best explains the opening.
    """
    names, samples = [], []
    for speech, times, values in openings:
        spoken = [phone for phone in speech.phones if not phone.silent]
        names += [plain_name(phone.name) for phone in spoken]
        middles = np.array([(phone.start + phone.end) / 2 for phone in spoken])
        samples.append(np.interp(middles[:, None] + _SHARED_OFFSETS, times, values))
    if len(names) < _FEWEST_PHONES:
        return None
    centred = np.concatenate(samples)
    centred -= centred.mean(axis=0)
    _, numbers, counts = np.unique(names, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), len(_SHARED_OFFSETS)))
    np.add.at(sums, numbers, centred)
    # Not as a share of the variance, which is small wherever the lips are at rest.
    explained = (sums**2 / counts[:, None]).sum(axis=0)
    best = explained.argmax()
    is_clear = explained[best] > 0.4 * (centred[:, best] ** 2).sum()
    return float(_SHARED_OFFSETS[best]) if is_clear else None


def _while_speaking(opening: Opening) -> Opening:
    """Leave out the silence at either end, where breaths open the mouth unannounced."""
    start, end = speech_span(opening.speech.phones) or (0, opening.speech.duration)
    inside = (opening.times >= start - _MARGIN) & (opening.times <= end + _MARGIN)
    return Opening(opening.speech, opening.times[inside], opening.values[inside])


def _can_be_judged(opening: Opening, by_phones: bool) -> bool:
    has_cues = opening.speech.phones if by_phones else opening.speech.sound
    return bool(has_cues) and len(opening.times) >= _FEWEST_FRAMES


def _phone_cues(speech: Speech, names: list[str]) -> Doubles:
    ends = [phone.end for phone in speech.phones[:-1]]
    numbers = np.array([names.index(plain_name(phone.name)) for phone in speech.phones])
    current = np.searchsorted(ends, frame_times(speech.duration, RATE) + 0.5 / RATE)
    return np.eye(len(names)).take(numbers[current], axis=0)


def _sound_cues(speech: Speech) -> Doubles:
    """Return log energies in a few bands, and a constant."""
    size = 2 * int(_BAND_EDGES[-1])
    samples = np.pad(speech.samples(_SOUND_RATE), size // 2)
    frames = np.lib.stride_tricks.sliding_window_view(samples, size)[:: _SOUND_RATE // RATE]
    power = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2
    bands = np.log(np.add.reduceat(power, _BAND_EDGES[:-1], axis=1) + 1)
    return np.column_stack([bands - bands.mean(axis=0), np.ones(len(bands))])


def _regression(cues: list[Doubles], openings: list[Opening]) -> Doubles:
    """Return weights of shape (context, cues)."""
    size = len(_CONTEXT) * cues[0].shape[1]
    scatter, moments = np.eye(size), np.zeros(size)
    for cue, opening in zip(cues, openings, strict=True):
        places = np.rint(opening.times * RATE).astype(int)[:, None] + _CONTEXT
        inputs = cue.take(places, axis=0, mode="clip").reshape(len(places), size)
        scatter += inputs.T @ inputs
        moments += opening.values @ inputs
    return np.asarray(np.linalg.solve(scatter, moments), float).reshape(len(_CONTEXT), -1)


def _predict(cues: Doubles, weights: Doubles) -> Doubles:
    places = np.clip(np.arange(len(cues))[:, None] + _CONTEXT, 0, len(cues) - 1)
    stepped = (cues @ weights.T)[places, np.arange(len(_CONTEXT))].sum(axis=1)
    return np.convolve(np.pad(stepped, 2, mode="edge"), np.ones(5) / 5, mode="valid")


def _fit(opening: Opening, predicted: Doubles) -> Fit:
    slid = np.interp(opening.times - OFFSETS[:, None], np.arange(len(predicted)) / RATE, predicted)
    slid -= slid.mean(axis=1, keepdims=True)
    tracked = opening.values - opening.values.mean()
    scores = slid @ tracked / (np.linalg.norm(slid, axis=1) * np.linalg.norm(tracked) + 1e-12)
    best = scores.argmax()
    return Fit(float(OFFSETS[best]), float(scores[len(OFFSETS) // 2]), float(scores[best]))
