"""Drawing batches of windows from the training clips."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from visemic.arrays import Doubles, Floats, Indices
from visemic.mouth.motion import frame_times
from visemic.talker.deep.windows import OVERHANG, RATE, STRIDE, THINNING, WINDOW, in_steps
from visemic.talker.speech import Speech

BATCH, _RUN_ON_WINDOWS = 16, 3
_NEAR_SPEECH = 0.15
_PAUSE_SHARE = 0.3


class Sense(Protocol):
    @property
    def width(self) -> int: ...

    def frames(self, speech: Speech) -> Floats:
        """Return a row for each of `frame_times(speech.duration, RATE)`."""

    def disturb(self, windows: Floats, random: np.random.Generator) -> None:
        """Vary a batch of (windows, frames, width) in place, in ways that should not matter."""

    def inputs(self, frames: Floats) -> Floats:
        """Put frames on the network's scale, where zeros say nothing."""


class Example(NamedTuple):
    """One clip, with a row of each array for every frame."""

    frames: Floats
    targets: Floats
    """Shape weights, then their deltas, all with a deviation of 1."""
    shares: Floats
    phones: Indices
    """What the second task is to name; -1 where there is none."""


class Batch(NamedTuple):
    """Each array has shape (steps, windows, values). Each kind of share sums to at most 1."""

    inputs: Floats
    targets: Floats
    shares: Floats
    phones: Floats
    """A step's share in the column of its phone, and zero in the others."""


def frame_shares(speech: Speech) -> Floats:
    """Pauses count for less, since breaths open the mouth unannounced."""
    times = frame_times(speech.duration, RATE)
    shares = np.full(len(times), _PAUSE_SHARE if speech.phones else 1, np.float32)
    for phone in speech.phones:
        if not phone.silent:
            near = phone.start - _NEAR_SPEECH, phone.end + _NEAR_SPEECH
            shares[slice(*np.searchsorted(times, near))] = 1
    return shares


def _run_together(examples: Sequence[Example]) -> Example:
    """Join clips without their pauses, lest a network learn that speech comes in short bursts."""
    spoken = [[part[example.shares == 1] for part in example] for example in examples]
    return Example(*map(np.concatenate, zip(*spoken, strict=True)))


class Task(NamedTuple):
    examples: Sequence[Example]
    validation: Sequence[Example]
    sense: Sense
    classes: int
    """How many phones the second task tells apart; 0 if there is no such task."""


class Sampler:
    def __init__(self, task: Task, stretch: float) -> None:
        self.examples, _, self.sense, self.classes = task
        self.stretch, self.run_on = stretch, _run_together(task.examples)

    def batch(self, random: np.random.Generator) -> Batch:
        lengths = np.array([len(example.frames) for example in self.examples])
        chosen = random.choice(len(lengths), BATCH, p=lengths / lengths.sum())
        examples = [self.examples[i] for i in chosen]
        if len(self.run_on.frames) >= WINDOW:
            examples[:_RUN_ON_WINDOWS] = [self.run_on] * _RUN_ON_WINDOWS
        windows = [self._window(example, random) for example in examples]
        frames, targets, shares, phones = map(np.stack, zip(*windows, strict=True))
        self.sense.disturb(frames, random)
        inputs = self.sense.inputs(frames)
        inputs[shares == 0] = 0
        middles = slice(STRIDE // 2, None, STRIDE)
        named = phones[:, middles, None] == np.arange(self.classes)
        return Batch(
            in_steps(inputs),
            in_steps(targets),
            in_steps(shares[:, ::THINNING] * (THINNING / shares.size)),
            (named * shares[:, middles, None] * (STRIDE / shares.size)).swapaxes(0, 1),
        )

    def _window(
        self, example: Example, random: np.random.Generator
    ) -> tuple[Floats, Floats, Floats, Indices]:
        length = len(example.frames)
        speed = float(np.exp(random.uniform(-self.stretch, self.stretch)))
        start = random.random() * (length + 2 * OVERHANG - WINDOW * speed) - OVERHANG
        places = start + speed * np.arange(WINDOW)
        nearest = np.rint(places).astype(int)
        rows = nearest.clip(0, length - 1)
        targets = _between(example.targets, places[::THINNING].clip(0, length - 1))
        targets[:, targets.shape[1] // 2 :] *= speed
        shares = example.shares[rows] * (rows == nearest)
        return example.frames[rows], targets, shares, example.phones[rows]


def _between(rows: Floats, places: Doubles) -> Floats:
    before = places.astype(int)
    first, second = rows[before], rows.take(before + 1, axis=0, mode="clip")
    return np.asarray(first + (places - before).astype(np.float32)[:, None] * (second - first))
