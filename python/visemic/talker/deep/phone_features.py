"""Timed phones as a network's input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Indices, indices
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import plain_name
from visemic.mouth.visemes import VisemeTable
from visemic.talker.deep.windows import RATE
from visemic.talker.speech import Speech
from visemic.talker.stand_ins import nearest_visemes

_NAMELESS_SHARE = 0.2
_NEAR = 0.06
"""The seconds in which the cue for a phone's edge fades."""


class PhoneFeatures(NamedTuple):
    """Each frame marks its phone and its viseme, and weights how near the phone's edges it is.

    A phone that never occurred in training is known by its viseme alone. Training hides phones'
    names now and then, so that the network is used to that.
    """

    names: list[str]
    table: VisemeTable

    @staticmethod
    def fitted(speeches: Sequence[Speech], table: VisemeTable) -> PhoneFeatures:
        spoken = {phone.name for speech in speeches for phone in speech.phones}
        return PhoneFeatures(sorted(set(map(PhoneFeatures([], table).spelling, spoken))), table)

    @property
    def visemes(self) -> list[str]:
        return sorted({viseme for viseme in map(self.table.viseme, self.names) if viseme})

    @property
    def width(self) -> int:
        return len(self.names) + len(self.visemes) + 3

    def spelling(self, phone: str) -> str:
        """Drop case and stress, but only where the table does: in SAMPA, S is not s."""
        exact = phone in self.table.by_phone or plain_name(phone) not in self.table.by_phone
        return phone if exact else plain_name(phone)

    def knows(self, phone: str) -> bool:
        """Tell whether the phone has a name from training, or else a viseme."""
        return self.spelling(phone) in self.names or bool(self.table.viseme(phone))

    def numbers(self, speech: Speech) -> Indices:
        """Return the place in `names` of each frame's phone, or -1."""
        places = {name: place for place, name in enumerate(self.names)}
        numbers = indices([places.get(self.spelling(phone.name), -1) for phone in speech.phones])
        return numbers[_current(speech)]

    def frames(self, speech: Speech) -> Floats:
        current, times = _current(speech), frame_times(speech.duration, RATE)
        names = self.numbers(speech)[:, None] == np.arange(len(self.names))
        visemes = self._viseme_numbers(speech)[current, None] == np.arange(len(self.visemes))
        starts, ends = np.array([phone[1:] for phone in speech.phones])[current].T
        nearness = np.exp(-np.abs([times - starts, ends - times, (ends - starts) / 2]) / _NEAR)
        return np.hstack([names, visemes, 2 * nearness.T], dtype=np.float32)

    def augment(self, windows: Floats, random: np.random.Generator) -> None:
        needed = [not self.table.viseme(name) for name in self.names]
        kept = random.random((len(windows), 1, len(self.names))) > _NAMELESS_SHARE
        windows[..., : len(self.names)] *= kept | needed

    def inputs(self, frames: Floats) -> Floats:
        return frames

    def _viseme_numbers(self, speech: Speech) -> Indices:
        spoken, known = {phone.name for phone in speech.phones}, self.visemes
        # This refuses a phone that has neither a name from training nor a viseme.
        self.table.visemes(name for name in spoken if self.spelling(name) not in self.names)
        nearest = nearest_visemes(self.table, known)
        numbers = {
            name: known.index(nearest[viseme])
            for name in spoken
            if known and (viseme := self.table.viseme(name))
        }
        return indices([numbers.get(phone.name, -1) for phone in speech.phones])


def _current(speech: Speech) -> Indices:
    """Return the place in the utterance of each frame's phone."""
    ends = [phone.end for phone in speech.phones[:-1]]
    return indices(np.searchsorted(ends, frame_times(speech.duration, RATE) + 1e-6))
