"""Drawing batches of windows from the training clips."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Indices
from visemic.mouth.motion import frame_times
from visemic.signal.silence import true_runs
from visemic.talker.deep.windows import (
    OVERHANG,
    RATE,
    STRIDE,
    SUBSAMPLING,
    WINDOW,
    InputEncoder,
    in_steps,
)
from visemic.talker.neural.records import Records
from visemic.talker.speech import Speech

BATCH, _RUN_ON_WINDOWS = 16, 3
_NEAR_SPEECH = 0.15
_PAUSE_SHARE = 0.3


def frame_type(width: int, features: int) -> np.dtype[Any]:
    """Return the type of one frame of an example.

    `inputs` are an input encoder's row; `targets` the shape weights and their deltas, with a
    deviation of 1; `shares` how much it counts; and `phones` the phone to name, or -1.
    """
    vectors = [("inputs", "f4", (width,)), ("targets", "f4", (features,))]
    return np.dtype([*vectors, ("shares", "f4"), ("phones", "i4")])


class Batch(NamedTuple):
    """Each array has shape (steps, windows, values). Each kind of share sums to at most 1."""

    inputs: Floats
    targets: Floats
    shares: Floats
    phones: Floats
    """A step's share in the column of its phone, and zero in the others."""


def frame_shares(speech: Speech) -> Floats:
    """Weight the frames. Pauses count for less, since breaths open the mouth unannounced."""
    times = frame_times(speech.duration, RATE)
    shares = np.full(len(times), _PAUSE_SHARE if speech.phones else 1, np.float32)
    for phone in speech.phones:
        if not phone.silent:
            near = phone.start - _NEAR_SPEECH, phone.end + _NEAR_SPEECH
            shares[slice(*np.searchsorted(times, near))] = 1
    return shares


def _spoken(examples: Records) -> Records:
    """Return the spans without pauses, so that no network learns that speech comes in bursts."""
    pairs = zip(examples.spans[:, 0].tolist(), examples, strict=True)
    spans = (run + start for start, rows in pairs for run in true_runs(rows["shares"] == 1))
    return examples.over(np.fromiter(spans, (np.int64, 2)))


class TrainingSet(NamedTuple):
    examples: Records
    validation: Records
    encoder: InputEncoder
    classes: int
    """How many phones the second task tells apart; 0 if there is no such task."""


class Sampler:
    def __init__(self, data: TrainingSet, stretch: float) -> None:
        self.examples, _, self.encoder, self.classes = data
        self.stretch, self.run_on = stretch, _spoken(data.examples)
        self._odds = np.cumsum(data.examples.lengths) / data.examples.total

    def batch(self, random: np.random.Generator) -> Batch:
        chosen = self._odds.searchsorted(random.random(BATCH), "right")
        examples = [self.examples[i : i + 1] for i in chosen]
        if self.run_on.total >= WINDOW:
            examples[:_RUN_ON_WINDOWS] = [self.run_on] * _RUN_ON_WINDOWS
        windows = [self._window(example, random) for example in examples]
        frames, targets, shares, phones = map(np.stack, zip(*windows, strict=True))
        self.encoder.augment(frames, random)
        inputs = self.encoder.inputs(frames)
        inputs[shares == 0] = 0
        middles = slice(STRIDE // 2, None, STRIDE)
        named = phones[:, middles, None] == np.arange(self.classes)
        return Batch(
            in_steps(inputs),
            in_steps(targets),
            in_steps(shares[:, ::SUBSAMPLING] * (SUBSAMPLING / shares.size)),
            (named * shares[:, middles, None] * (STRIDE / shares.size)).swapaxes(0, 1),
        )

    def _window(
        self, example: Records, random: np.random.Generator
    ) -> tuple[Floats, Floats, Floats, Indices]:
        length = example.total
        speed = float(np.exp(random.uniform(-self.stretch, self.stretch)))
        start = random.random() * (length + 2 * OVERHANG - WINDOW * speed) - OVERHANG
        places = start + speed * np.arange(WINDOW)
        nearest = np.rint(places).astype(int)
        rows, places = nearest.clip(0, length - 1), places.clip(0, length - 1)
        first = int(places[0])
        near = example.joined(first, min(int(places[-1]) + 2, length))
        targets = _between(near["targets"], places[::SUBSAMPLING] - first)
        targets[:, targets.shape[1] // 2 :] *= speed
        taken = near.take(rows - first)
        return taken["inputs"], targets, taken["shares"] * (rows == nearest), taken["phones"]


def _between(rows: Floats, places: Doubles) -> Floats:
    before = places.astype(int)
    first, second = rows[before], rows.take(before + 1, axis=0, mode="clip")
    return np.asarray(first + (places - before).astype(np.float32)[:, None] * (second - first))
