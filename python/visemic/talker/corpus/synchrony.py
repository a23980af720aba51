"""Whether each clip's lips are in step with its speech.

One linear model, fitted to the whole corpus, predicts the lip opening from the nearby phones, or
from the nearby spectrum where there are no phones. Each clip's tracked opening is then slid along
its prediction. Those offsets are relative to the rest of the corpus; one that all clips share, as
from a camera, is found separately.
"""

import operator
from collections.abc import Sequence
from functools import partial, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Offsets
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import plain_name, speech_span
from visemic.parallel.passes import each, merged
from visemic.parallel.spill import Lazy, Place, Spill
from visemic.talker.corpus.covariance import batches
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

    times: Doubles
    values: Doubles


class Fit(NamedTuple):
    offset: float
    """How many seconds late the lips are."""
    as_recorded: float
    """The correlation of the tracked and predicted opening."""
    at_best: float
    """The same once the offset is removed."""


class _Cued(NamedTuple):
    """A clip's opening while it speaks. What predicts it in frame i is `cues[rows[i]]`."""

    times: Doubles
    values: Doubles
    cues: Doubles
    rows: Offsets


def fits(
    speeches: Sequence[Speech], openings: Sequence[Opening], folder: Path | None
) -> list[Fit | None]:
    """Return each clip's fit, or None where there is too little to go on. Spills in `folder`."""
    numbers, spill = _phone_numbers(speeches), Spill(folder)
    one_hot = np.eye(max(numbers.values(), default=0) + 1)

    def store(clip: int) -> Place | None:
        speech = speeches[clip]
        spoken = _while_speaking(speech, openings[clip])
        if len(spoken.times) < _FEWEST_FRAMES or not (speech.phones if numbers else speech.sound):
            return None
        return spill.put((*spoken, _phones(speech, numbers) if numbers else _sound_cues(speech)))

    def load(place: Place) -> _Cued:
        times, values, cues = spill.get(place)
        return _Cued(times, values, *((one_hot, cues) if numbers else (cues, np.arange(len(cues)))))

    places = each(store, range(len(speeches)))
    found = iter(_fitted(Lazy(load, list(filter(None, places)))) if any(places) else [])
    return [next(found) if place else None for place in places]


def _fitted(clips: Sequence[_Cued]) -> list[Fit]:
    first = _regression(clips)  # it has partly learnt the offsets, and understates them
    in_step = Lazy(lambda clip: clip._replace(times=clip.times - _fit(first, clip).offset), clips)
    return each(partial(_fit, _regression(in_step)), clips)


def shared_offset(speeches: Sequence[Speech], openings: Sequence[Opening]) -> float | None:
    """Return how late all the lips are, or None if too few phones say so clearly.

    It is the delay after the middle of each phone at which its name best explains the opening.
    """
    numbers, origin = _phone_numbers(speeches), openings[0].values[0]

    def powers(clips: Sequence[int]) -> Doubles:
        """Return the sums of the opening to the powers 0, 1 and 2, for each phone and delay."""
        sums = np.zeros((3, max(numbers.values(), default=0) + 1, len(_SHARED_OFFSETS)))
        for clip in clips:
            spoken = [phone for phone in speeches[clip].phones if not phone.silent]
            middles = np.array([(phone.start + phone.end) / 2 for phone in spoken])
            samples = np.interp(middles[:, None] + _SHARED_OFFSETS, *openings[clip]) - origin
            named = np.arange(sums.shape[1])[:, None] == [numbers[phone.name] for phone in spoken]
            sums += named.astype(float) @ np.array([np.ones_like(samples), samples, samples**2])
        return sums

    totals: Doubles = merged(powers, range(len(speeches)), operator.add)
    counts, sums, squares = totals[:, totals[0, :, 0] > 0]
    if counts[:, 0].sum() < _FEWEST_PHONES:
        return None
    by_the_mean = sums.sum(axis=0) ** 2 / counts.sum(axis=0)
    # Not as a share of the variance, which is small wherever the lips are at rest.
    explained = (sums**2 / counts).sum(axis=0) - by_the_mean
    best = explained.argmax()
    is_clear = explained[best] > 0.4 * (squares.sum(axis=0) - by_the_mean)[best]
    return float(_SHARED_OFFSETS[best]) if is_clear else None


def _phone_numbers(speeches: Sequence[Speech]) -> dict[str, int]:
    """Give all the spellings of a phone one number."""
    spellings = {phone.name for speech in speeches for phone in speech.phones}
    names = {name: number for number, name in enumerate(sorted({*map(plain_name, spellings)}))}
    return {spelling: names[plain_name(spelling)] for spelling in spellings}


def _while_speaking(speech: Speech, opening: Opening) -> Opening:
    """Leave out the silence at either end, where breaths open the mouth unannounced."""
    start, end = speech_span(speech.phones) or (0, speech.duration)
    inside = (opening.times >= start - _MARGIN) & (opening.times <= end + _MARGIN)
    return Opening(opening.times[inside], opening.values[inside])


def _phones(speech: Speech, numbers: dict[str, int]) -> Offsets:
    """Return the number of each frame's phone."""
    ends = [phone.end for phone in speech.phones[:-1]]
    current = np.searchsorted(ends, frame_times(speech.duration, RATE) + 0.5 / RATE)
    return np.array([numbers[phone.name] for phone in speech.phones])[current]


def _sound_cues(speech: Speech) -> Doubles:
    """Return log energies in a few bands, and a constant."""
    size = 2 * int(_BAND_EDGES[-1])
    samples = np.pad(speech.samples(_SOUND_RATE), size // 2)
    frames = np.lib.stride_tricks.sliding_window_view(samples, size)[:: _SOUND_RATE // RATE]
    power = np.abs(np.fft.rfft(frames * np.hanning(size))) ** 2
    bands = np.log(np.add.reduceat(power, _BAND_EDGES[:-1], axis=1) + 1)
    return np.column_stack([bands - bands.mean(axis=0), np.ones(len(bands))])


def _regression(clips: Sequence[_Cued]) -> Doubles:
    """Return weights of shape (context, cues)."""
    scatter: Doubles = merged(_scatter, clips, operator.add)
    weights = np.linalg.solve(scatter[1:, 1:] + np.eye(len(scatter) - 1), scatter[0, 1:])
    return np.asarray(weights, float).reshape(len(_CONTEXT), -1)


def _scatter(clips: Sequence[_Cued]) -> Doubles:
    """Sum the outer products of each frame's opening and the cues around it."""
    joined = map(np.concatenate, batches(map(_examples, clips)))
    return reduce(np.add, (rows.T @ rows for rows in joined))


def _examples(clip: _Cued) -> Doubles:
    places = np.rint(clip.times * RATE).astype(int)[:, None] + _CONTEXT
    inputs = clip.cues[clip.rows.take(places, mode="clip")]
    return np.hstack([clip.values[:, None], inputs.reshape(len(places), -1)])


def _predict(weights: Doubles, clip: _Cued) -> Doubles:
    frames = np.arange(-2, len(clip.rows) + 2).clip(0, len(clip.rows) - 1)
    rows = clip.rows.take(frames + _CONTEXT[:, None], mode="clip")
    stepped = (weights @ clip.cues.T)[np.arange(len(_CONTEXT))[:, None], rows].sum(axis=0)
    return np.convolve(stepped, np.full(5, 0.2), mode="valid")


def _fit(weights: Doubles, clip: _Cued) -> Fit:
    predicted = _predict(weights, clip)
    slid = np.interp(clip.times - OFFSETS[:, None], np.arange(len(predicted)) / RATE, predicted)
    slid -= slid.mean(axis=1, keepdims=True)
    tracked = clip.values - clip.values.mean()
    scores = slid @ tracked / (np.linalg.norm(slid, axis=1) * np.linalg.norm(tracked) + 1e-12)
    best = scores.argmax()
    return Fit(float(OFFSETS[best]), float(scores[len(OFFSETS) // 2]), float(scores[best]))
