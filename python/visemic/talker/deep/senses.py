"""What the networks read, a hundred times a second: the spectrum, or the phones."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from visemic.arrays import Floats, Indices, indices
from visemic.mouth.motion import frame_times
from visemic.mouth.phones import plain_name
from visemic.mouth.visemes import VisemeTable
from visemic.signal.coding import CodingSettings, FrameSettings, code
from visemic.signal.features import TICKS_PER_SECOND, Features
from visemic.signal.filterbank import FilterbankSettings, hertz, mel
from visemic.signal.kinds import Kind
from visemic.signal.loudness import at_usual_loudness
from visemic.talker.speech import Speech

RATE = 100
BANDS = 80

_SOUND_RATE, _WINDOW = 16000, 400
_POWER_FLOOR = 10.0
"""About the power that rounding to 16 bits leaves in a band."""
_CURVES = np.cos(np.outer(np.arange(6), np.linspace(0, np.pi, BANDS))).astype(np.float32)
"""Random sums of these are the log responses of microphones, and the colours of noise."""
_MICROPHONE_DECIBELS = np.array([4, 3, 2.1, 1.7, 1.5, 1.3])
_NOISE_COLOURS = np.array([0, 1.5, 1, 0.5, 0.5, 0.5])
_NOISY_SHARE, _NOISE_DECIBELS = 0.6, (-45, -12)
_NARROW_SHARE, _LOW_CUTS, _HIGH_CUTS = 0.3, (50, 400), (3000, 10000)
_CENTRES = hertz(np.linspace(0, mel(_SOUND_RATE / 2), BANDS + 2)[1:-1])
_NAMELESS_SHARE = 0.2
_NEAR = 0.06
"""The seconds in which the cue for a phone's edge fades."""


class Sense(Protocol):
    @property
    def width(self) -> int: ...

    def frames(self, speech: Speech) -> Floats:
        """Return a row for each of `frame_times(speech.duration, RATE)`."""

    def disturb(self, windows: Floats, random: np.random.Generator) -> None:
        """Vary a batch of (windows, frames, width) in place, in ways that should not matter."""

    def inputs(self, frames: Floats) -> Floats:
        """Put frames on the network's scale, where zeros say nothing."""


class Hearing(NamedTuple):
    """Mel band powers. Only the gain is removed, since the spectrum's tilt tells of posture."""

    centre: Floats
    """The mean log power of each band in training."""
    disturbed: float = 0

    @property
    def width(self) -> int:
        return BANDS

    @staticmethod
    def frames(speech: Speech) -> Floats:
        samples = at_usual_loudness(speech.samples(_SOUND_RATE), _SOUND_RATE)
        return _band_powers(samples, len(frame_times(speech.duration, RATE)))

    @staticmethod
    def fitted(powers: Sequence[Floats], disturbed: float) -> Hearing:
        total = sum(np.log(part + _POWER_FLOOR).sum(axis=0, dtype=float) for part in powers)
        return Hearing(np.asarray(total / sum(map(len, powers)), np.float32), disturbed)

    def disturb(self, windows: Floats, random: np.random.Generator) -> None:
        for window in windows:
            if random.random() < self.disturbed:
                if random.random() < _NOISY_SHARE:
                    window += _noise_for(window, random)
                decibels = random.normal(0, _MICROPHONE_DECIBELS) * random.uniform(0, 1.7)
                window *= 10 ** (decibels.astype(np.float32) @ _CURVES / 10)
                if random.random() < _NARROW_SHARE:
                    window *= _passband(random)

    def inputs(self, frames: Floats) -> Floats:
        return np.asarray((np.log(frames + _POWER_FLOOR) - self.centre) / 4)


def _band_powers(samples: Floats, frames: int) -> Floats:
    """Frame t is centred on time t / RATE."""
    padded = np.zeros((frames - 1) * _SOUND_RATE // RATE + _WINDOW, np.float32)
    kept = samples[: len(padded) - _WINDOW // 2]
    padded[_WINDOW // 2 :][: len(kept)] = kept
    period = TICKS_PER_SECOND // _SOUND_RATE
    framing = FrameSettings(TICKS_PER_SECOND / RATE, _WINDOW * period, remove_mean=True)
    settings = CodingSettings(framing, FilterbankSettings(BANDS, power=True))
    waveform = Features(padded[:, None], period, Kind("WAVEFORM"))
    return code(waveform, Kind("MELSPEC"), settings).frames


def _passband(random: np.random.Generator) -> Floats:
    """Return the power response of a Butterworth band-pass, as of a headset or a telephone."""
    low, high = (np.exp(random.uniform(*np.log(cuts))) for cuts in (_LOW_CUTS, _HIGH_CUTS))
    slopes = 2 * random.integers(1, [5, 9])
    losses = (1 + (low / _CENTRES) ** slopes[0]) * (1 + (_CENTRES / high) ** slopes[1])
    return np.asarray(1 / losses, np.float32)


def _noise_for(powers: Floats, random: np.random.Generator) -> Floats:
    """Return the band powers of noise with a random level, and a colour near flat or speech's."""
    flat, usual = _flat_noise(), powers.mean(axis=0) + _POWER_FLOOR
    colour = np.exp(random.normal(0, _NOISE_COLOURS) @ _CURVES) * usual ** random.random()
    colour *= usual.mean() / colour.mean() * 10 ** (random.uniform(*_NOISE_DECIBELS) / 10)
    start = random.integers(len(flat) - len(powers))
    return np.asarray(flat[start : start + len(powers)] * colour.astype(np.float32))


@cache
def _flat_noise(seconds: int = 20) -> Floats:
    samples = np.random.default_rng(0).standard_normal(seconds * _SOUND_RATE, np.float32)
    powers = _band_powers(samples, seconds * RATE)
    return np.asarray(powers / powers.mean(axis=0))


class Reading(NamedTuple):
    """Each frame marks its phone and its viseme, and says how near the phone's edges it is.

    A phone that never occurred in training is known by its viseme alone. Training hides phones'
    names now and then, so that the network is used to that.
    """

    names: list[str]
    table: VisemeTable

    @staticmethod
    def fitted(speeches: Sequence[Speech], table: VisemeTable) -> Reading:
        spoken = {phone.name for speech in speeches for phone in speech.phones}
        return Reading(sorted(set(map(Reading([], table).spelling, spoken))), table)

    @property
    def visemes(self) -> list[str]:
        return sorted({viseme for viseme in map(self.table.viseme, self.names) if viseme})

    @property
    def width(self) -> int:
        return len(self.names) + len(self.visemes) + 3

    def spelling(self, phone: str) -> str:
        """Case and stress are dropped only where the table drops them: in SAMPA, S is not s."""
        exact = phone in self.table.by_phone or plain_name(phone) not in self.table.by_phone
        return phone if exact else plain_name(phone)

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

    def disturb(self, windows: Floats, random: np.random.Generator) -> None:
        needed = [not self.table.viseme(name) for name in self.names]
        kept = random.random((len(windows), 1, len(self.names))) > _NAMELESS_SHARE
        windows[..., : len(self.names)] *= kept | needed

    def inputs(self, frames: Floats) -> Floats:
        return frames

    def _viseme_numbers(self, speech: Speech) -> Indices:
        spoken, known = {phone.name for phone in speech.phones}, self.visemes
        self.table.visemes(name for name in spoken if self.spelling(name) not in self.names)
        numbers = {
            name: known.index(self.table.stand_in(viseme, known))
            for name in spoken
            if known and (viseme := self.table.viseme(name))
        }
        return indices([numbers.get(phone.name, -1) for phone in speech.phones])


def _current(speech: Speech) -> Indices:
    """Return the place in the utterance of each frame's phone."""
    ends = [phone.end for phone in speech.phones[:-1]]
    return indices(np.searchsorted(ends, frame_times(speech.duration, RATE) + 1e-6))
