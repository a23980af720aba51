"""Training scenes: a few seconds of one speaker, augmented in the mel spectrogram."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import lfilter

from builtin_talker.clips import Clip
from visemic.arrays import Doubles, Floats
from visemic.mouth.timed_visemes import VOWEL_VISEMES, viseme_of
from visemic.talker.pretrained.outputs import LIPS, NAMES, OUTPUTS, PHONES, VOICE
from visemic.talker.pretrained.spectrogram import (
    BANDS,
    SAMPLE_RATE,
    WINDOW,
    band_edges,
    band_powers,
    window_powers,
)

_SHUT_BELOW = 0.35
_SHOUTING = np.array([0.25, 0, 0.25, 0.25])
"""What a shout adds to each measure, for each unit of the opening."""
_VOWELS = np.array([viseme_of(phone) in VOWEL_VISEMES for phone in PHONES])
_CENTRES = band_edges()[1:-1]
_CURVES = np.cos(np.outer(np.arange(1, 7), np.linspace(0, np.pi, BANDS)))
_SMOOTHING = np.exp(-0.5 * ((_CENTRES[:, None] - _CENTRES) / 110) ** 2).astype(np.float32)
_SMOOTHING /= _SMOOTHING.sum(axis=0)
_NOISE = band_powers(np.random.default_rng(0).standard_normal(40 * SAMPLE_RATE, np.float32), 2000)
_NOISE /= _NOISE.mean()
_PITCHES = np.geomspace(50, 1100, 600)


def _comb(pitch: float) -> Floats:
    """Return the band powers of a flat series of harmonics, with a mean of 1."""
    harmonics = np.arange(pitch, SAMPLE_RATE / 2, pitch)[:, None]
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, harmonics.shape)
    wave = np.sin(2 * np.pi * harmonics * np.arange(WINDOW) / SAMPLE_RATE + phases).sum(axis=0)
    powers = window_powers(wave.astype(np.float32))[0]
    return powers / powers.mean()


_COMBS = np.array([_comb(pitch) for pitch in _PITCHES])


class Scene(NamedTuple):
    powers: Floats
    targets: Floats
    """In the columns of a network's outputs, with probabilities for logits. NaN is unknown."""


def scene_of(clip: Clip, margin: int = 15) -> Scene:
    """Return a clip's own targets, cutting the silence at its ends to `margin` steps."""
    names = np.where(clip.phones[:, None] < 0, np.nan, clip.phones[:, None] == range(len(PHONES)))
    loud = clip.powers[::2].sum(axis=1) > 0.01
    speaking = np.where(clip.phones < 0, loud, clip.phones > 0)
    shut = np.clip(0.5 + 3 * (_SHUT_BELOW - clip.lips[:, 0]), 0, 1)
    targets = np.column_stack([clip.lips, shut, speaking, names]).astype(np.float32)
    first, last = np.flatnonzero(speaking)[[0, -1]] + [-margin, margin]
    return Scene(clip.powers[2 * max(first, 0) : 2 * last], targets[max(first, 0) : last])


def by_speaker(clips: Sequence[Clip]) -> list[Scene]:
    """Join each speaker's clips."""
    grouped = defaultdict(list)
    for clip in clips:
        grouped[clip.speaker].append(scene_of(clip))
    return [Scene(*map(np.vstack, zip(*own, strict=True))) for own in grouped.values()]


class Source:
    """Clips of one kind, from which a speaker is drawn and then a stretch of their speech."""

    def __init__(self, speakers: Sequence[Scene], pace: float = 1) -> None:
        odds = np.sqrt([len(speaker.targets) for speaker in speakers])
        self._speakers, self._odds, self._pace = speakers, odds / odds.sum(), pace

    def draw(self, steps: int, random: np.random.Generator, held: bool = False) -> Scene:
        """Play at a random speed. With `held`, some vowels last as they do in song."""
        powers, targets = self._speakers[random.choice(len(self._odds), p=self._odds)]
        rows = (random.integers(len(targets)) + np.arange(2 * steps)) % len(targets)
        lengths = np.full(len(rows), np.exp(random.uniform(-0.2, 0.2)) / self._pace)
        if held:
            vowels = targets[rows][:, NAMES][:, _VOWELS].sum(axis=1) > 0.7
            middles = (uniform_filter1d(vowels * 1.0, 3) > 0.9) & (
                powers[2 * rows].sum(axis=1) > 0.3
            )
            syllables = np.cumsum(np.diff(vowels, prepend=False))
            lengths *= np.where(middles, np.exp(random.uniform(0, 3, len(rows)))[syllables], 1)
        places = np.interp(
            np.arange(2 * steps) / 2, np.cumsum(lengths) - lengths[0], np.arange(len(rows))
        )
        places += rows[0]
        # Interpolating the spectrogram would smear the bursts, unless it is slowed down anyway.
        frames = _between(powers, 2 * places if held else np.rint(2 * places))
        return Scene(frames, _between(targets, places[::2]))


def _between(rows: Floats, places: Doubles) -> Floats:
    before = places.astype(int)
    first, second = (rows.take(before + n, axis=0, mode="wrap") for n in (0, 1))
    return first + (places - before).astype(np.float32)[:, None] * (second - first)


class Sampler:
    """Draws scenes. `shares` says how often each source speaks; "nobody" is music or noise."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        shares: Mapping[str, float],
        music: Sequence[Clip],
        styled: float,
        seed: int,
    ) -> None:
        self._sources, self._names = sources, list(shares)
        self._odds = np.array([*shares.values()]) / sum(shares.values())
        self._music = np.vstack([clip.powers for clip in music])
        self._styled, self._random = styled, np.random.default_rng(seed)

    def scene(self, steps: int) -> Scene:
        random = self._random
        if (name := random.choice(self._names, p=self._odds)) == "nobody":
            powers, targets = np.zeros((2 * steps, BANDS), np.float32), _resting(steps)
            powers += self._tune(2 * steps) if random.random() < 0.75 else _noise(2 * steps, random)
        else:
            powers, targets = self._spoken(self._sources[name], steps)
            if random.random() < 0.25:
                powers += _reverberation(powers, random)
            if random.random() < 0.15:
                powers += self._tune(2 * steps) * _decibels(random, -30, -8)
        if random.random() < 0.6:
            powers += _noise(2 * steps, random) * _decibels(random, -50, -12)
        powers *= _channel(random) * _decibels(random, -25, 15)
        # The mouth prepares for 0.1 s before speech and relaxes for 0.3 s after it.
        speaking = maximum_filter1d(targets[:, VOICE], 21, origin=5)
        targets[:, VOICE] = uniform_filter1d(speaking, 7)
        return Scene(powers, targets)

    def _spoken(self, source: Source, steps: int) -> Scene:
        random = self._random
        style = random.choice(["sung", "sung", "shouted", "shouted", "whispered", "laughed"])
        style = style if random.random() < self._styled else "plain"
        powers, targets = source.draw(steps, random, held=style in ("sung", "laughed"))
        if style != "plain":
            powers = _revoiced(powers, style, random)
        if style == "shouted":
            targets[:, LIPS] += targets[:, :1] * _SHOUTING
        cartoon = random.random() < self._styled / 2
        powers = _warped(powers, random.uniform(*np.log((0.7, 1.8) if cartoon else (0.87, 1.15))))
        powers *= _decibels(random, -15, 0) ** _wander(len(powers), 150, random).clip(0)[:, None]
        if random.random() < 0.25:
            start, stop = np.sort(random.integers(-steps // 2, steps * 3 // 2, 2)).clip(0, steps)
            powers[2 * start : 2 * stop], targets[start:stop] = 0, _resting(1)
        return Scene(powers, targets)

    def _tune(self, frames: int) -> Floats:
        random, tunes = self._random, []
        for _ in range(random.integers(1, 3)):
            places = random.integers(len(self._music)) + np.arange(frames) * random.uniform(
                0.7, 1.4
            )
            tunes.append(_warped(_between(self._music, np.rint(places)), random.uniform(-0.3, 0.3)))
        return np.mean(tunes, axis=0)


def _resting(steps: int) -> Floats:
    targets = np.zeros((steps, OUTPUTS), np.float32)
    targets[:, :VOICE], targets[:, NAMES.start] = np.nan, 1
    return targets


def _decibels(random: np.random.Generator, low: float, high: float) -> np.float32:
    return np.float32(10 ** (random.uniform(low, high) / 10))


def _wander(frames: int, period: int, random: np.random.Generator) -> Floats:
    """Return a line through random values, one for each `period` frames."""
    values = random.standard_normal(frames // period + 2)
    return np.interp(np.arange(frames) / period, np.arange(len(values)), values).astype(np.float32)


def _warped(powers: Floats, log_factor: float) -> Floats:
    """Scale the frequencies, as a shorter or longer vocal tract or a pitch shifter does."""
    places = np.interp(_CENTRES * np.exp(-log_factor), _CENTRES, np.arange(BANDS))
    logs = np.log(powers + np.float32(1e-12))
    return np.ascontiguousarray(np.exp(_between(logs.T, places).T))


def _white(frames: int, random: np.random.Generator) -> Floats:
    return _NOISE[random.integers(len(_NOISE) - frames) :][:frames]


def _revoiced(powers: Floats, style: str, random: np.random.Generator) -> Floats:
    """Keep the spectral envelope, and excite it with another pitch, or with noise."""
    frames, envelope = len(powers), powers @ _SMOOTHING
    low, high = (envelope[:, bands].sum(axis=1) for bands in (_CENTRES < 1000, _CENTRES > 2500))
    voicing = np.clip(np.log10((low + 1e-9) / (high + 1e-3)), 0, 1)[:, None]
    seconds, depth = np.arange(frames) / 100, random.uniform(0, 0.04)
    melody = random.uniform(0, 0.2) * _wander(frames, 30, random)
    melody += depth * np.sin(2 * np.pi * random.uniform(4.5, 7) * seconds)
    pitch = np.exp(
        random.uniform(*np.log([200, 550] if style == "shouted" else [100, 600])) + melody
    )
    comb = _COMBS[np.searchsorted(_PITCHES, pitch).clip(0, len(_PITCHES) - 1)]
    breath = _decibels(random, -35, -6) * np.minimum(_CENTRES / 1500, 3)
    periodic = voicing * (1 - breath.clip(0, 1))
    if style == "whispered":
        periodic = 0 * voicing
        envelope *= (1 - voicing) + voicing / (1 + (700 / _CENTRES) ** 4)
    elif style == "shouted":
        envelope *= (_CENTRES / 600).clip(0.1, 4) ** (voicing * random.uniform(0.5, 2.5))
    elif style == "laughed":
        bursts = np.sin(np.pi * random.uniform(4, 6) * seconds)[:, None] ** 4
        periodic, envelope = periodic * (bursts > 0.2), envelope * (bursts + 0.01)
    return (envelope * (periodic * comb + (1 - periodic) * _white(frames, random))).astype("f")


def _colouring(random: np.random.Generator, decibels: float) -> Doubles:
    return 10 ** (random.normal(0, decibels / np.sqrt(np.arange(1, 7))) @ _CURVES / 10)


def _noise(frames: int, random: np.random.Generator) -> Floats:
    """Return noise between white and brown, with a total power of 1, that may hum or swell."""
    colour = _colouring(random, 4) * (_CENTRES + 60) ** -random.uniform(0, 2.2)
    noise = _white(frames, random) * (colour / colour.sum()).astype(np.float32)
    if random.random() < 0.2:
        hum = _COMBS[random.integers(200)] / (_CENTRES / 50 + 1) ** 2
        noise += hum / hum.sum() * _decibels(random, -10, 5)
    if random.random() < 0.2:
        noise *= np.exp(_wander(frames, random.integers(5, 100), random))[:, None]
    return noise


def _reverberation(powers: Floats, random: np.random.Generator) -> Floats:
    fade = 1e-6 ** (1 / (100 * random.uniform(0.15, 0.9)))
    tail = lfilter([0, 0, 1 - fade], [1, -fade], powers, axis=0) * _decibels(random, -20, -2)
    return (tail * _white(len(powers), random)).astype(np.float32)


def _channel(random: np.random.Generator) -> Floats:
    """Return the power response of a microphone, and sometimes of a telephone or a codec."""
    response = _colouring(random, random.uniform(0, 5))
    if random.random() < 0.3:
        response /= 1 + (random.uniform(50, 400) / _CENTRES) ** random.integers(2, 9)
    if random.random() < 0.25:
        top = random.choice([3600, 3900, random.uniform(3000, 7500)])
        response /= 1 + (_CENTRES / top) ** random.uniform(10, 150)
    return response.astype(np.float32)
