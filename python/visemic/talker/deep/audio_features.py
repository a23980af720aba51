"""Sound as a network's input, and the other rooms and microphones that training imitates."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mdn.network import Network
from visemic.mouth.motion import frame_times
from visemic.signal.coding import CodingSettings, FrameSettings, code
from visemic.signal.features import TICKS_PER_SECOND, Features
from visemic.signal.filterbank import FilterbankSettings, hertz, mel
from visemic.signal.kinds import Kind
from visemic.signal.loudness import USUAL, at_usual_loudness
from visemic.talker.deep.windows import RATE
from visemic.talker.pretrained import spectrogram
from visemic.talker.pretrained.causal import LOOK_AHEAD, causal_outputs
from visemic.talker.pretrained.outputs import LIPS, OUTPUTS, SHUT, VOICE, phone_probabilities
from visemic.talker.speech import Speech

BANDS = 80

_SOUND_RATE, _WINDOW = 16000, 400
_POWER_FLOOR = 10.0
"""About the power that rounding to 16 bits leaves in a band."""
_CENTRES = hertz(np.linspace(0, mel(_SOUND_RATE / 2), BANDS + 2)[1:-1])
_CURVES = np.cos(np.outer(np.arange(6), np.linspace(0, np.pi, BANDS)))
_CURVE_DECIBELS = np.array([4, 3, 2.1, 1.7, 1.5, 1.3])

# How often an augmented example gets each thing, then the ranges that it is drawn from.
_ECHO_SHARE, _ECHO_DECIBELS, _ECHO_SECONDS = 0.2, (-25, -6), (0.15, 0.6)
_NOISE_SHARE, _NOISE_DECIBELS = 0.6, (-45, -15)
_NARROW_SHARE, _LOW_CUTS, _HIGH_CUTS = 0.3, (50, 400), (3000, 10000)


class AudioFeatures(NamedTuple):
    """Mel band powers, and then the pretrained network's outputs.

    Only the gain is removed from the bands, since a clip's mean spectrum helps too.
    """

    centre: Floats
    """The mean log power of each band in training."""
    pretrained: Network | None = None
    """Talkers of format 1 have none."""
    augmented: float = 0
    """The share of examples that `augment` changes."""

    @property
    def width(self) -> int:
        return BANDS + (OUTPUTS if self.pretrained else 0)

    def frames(self, speech: Speech) -> Floats:
        samples = at_usual_loudness(speech.samples(_SOUND_RATE), _SOUND_RATE)
        count = len(frame_times(speech.duration, RATE))
        if not self.pretrained:
            return _band_powers(samples, count)
        ahead = spectrogram.band_powers(samples, count // 2 + 1 + LOOK_AHEAD)
        outputs = causal_outputs(self.pretrained, ahead).repeat(2, axis=0)
        between = (outputs[:count] + outputs[1 : count + 1]) / 2
        return np.hstack([_band_powers(samples, count), between])

    def fitted(self, examples: Iterable[Floats]) -> AudioFeatures:
        total, frames = np.zeros(BANDS), 0
        for part in examples:
            total += np.log(part[:, :BANDS] + _POWER_FLOOR).sum(axis=0, dtype=float)
            frames += len(part)
        return self._replace(centre=(total / frames).astype(np.float32))

    def augment(self, windows: Floats, random: np.random.Generator) -> None:
        for window in windows[..., :BANDS]:
            if random.random() >= self.augmented:
                continue
            if random.random() < _ECHO_SHARE:
                window += _echo(window, random)
            if random.random() < _NOISE_SHARE:
                window += _noise(len(window), random)
            passband = _passband(random) if random.random() < _NARROW_SHARE else 1
            window *= (_colouring(random) * passband).astype(np.float32)

    def inputs(self, frames: Floats) -> Floats:
        bands = (np.log(frames[..., :BANDS] + _POWER_FLOOR) - self.centre) / 4
        if not self.pretrained:
            return np.asarray(bands)
        outputs = frames[..., BANDS:]
        flags = np.tanh(outputs[..., [SHUT, VOICE]] / 4)
        phones = np.sqrt(phone_probabilities(outputs))
        return np.concatenate([bands, outputs[..., LIPS], flags, phones], axis=-1)


def _band_powers(samples: Floats, frames: int) -> Floats:
    """Return the power in each mel band. Frame t is centred on time t / RATE."""
    padded = np.zeros((frames - 1) * _SOUND_RATE // RATE + _WINDOW, np.float32)
    kept = samples[: len(padded) - _WINDOW // 2]
    padded[_WINDOW // 2 :][: len(kept)] = kept
    period = TICKS_PER_SECOND // _SOUND_RATE
    framing = FrameSettings(TICKS_PER_SECOND / RATE, _WINDOW * period, remove_mean=True)
    settings = CodingSettings(framing, FilterbankSettings(BANDS, power=True))
    waveform = Features(padded[:, None], period, Kind("WAVEFORM"))
    return code(waveform, Kind("MELSPEC"), settings).frames


def _colouring(random: np.random.Generator) -> Doubles:
    """Return a smooth power response."""
    decibels = random.normal(0, _CURVE_DECIBELS * random.uniform(0, 1.7)) @ _CURVES
    return np.asarray(10 ** (decibels / 10))


def _passband(random: np.random.Generator) -> Doubles:
    """Return the power response of a Butterworth band-pass, as of a headset or a telephone."""
    low, high = (np.exp(random.uniform(*np.log(cuts))) for cuts in (_LOW_CUTS, _HIGH_CUTS))
    slopes = 2 * random.integers(1, [5, 9])
    losses = (1 + (low / _CENTRES) ** slopes[0]) * (1 + (_CENTRES / high) ** slopes[1])
    return np.asarray(1 / losses)


def _echo(powers: Floats, random: np.random.Generator) -> Doubles:
    """Return the band powers of a room's tail, which fades by 60 dB in a random time."""
    from scipy.signal import lfilter

    fade = 1e-6 ** (1 / (RATE * random.uniform(*_ECHO_SECONDS)))
    gain = (1 - fade) * 10 ** (random.uniform(*_ECHO_DECIBELS) / 10)
    return np.asarray(lfilter([0, gain], [1, -fade], powers, axis=0))


def _noise(frames: int, random: np.random.Generator) -> Floats:
    """Return the band powers of noise between white and brown, at a random level under speech."""
    colour = _colouring(random) * (_CENTRES + 100) ** -max(random.uniform(-0.5, 2), 0)
    colour /= np.average(colour, weights=np.gradient(_CENTRES))
    colour *= USUAL**2 * 10 ** (random.uniform(*_NOISE_DECIBELS) / 10)
    start = random.integers(len(_white_noise()) - frames)
    return np.asarray(_white_noise()[start : start + frames] * colour.astype(np.float32))


@cache
def _white_noise(seconds: int = 20) -> Floats:
    samples = np.random.default_rng(0).standard_normal(seconds * _SOUND_RATE, np.float32)
    return _band_powers(samples, seconds * RATE)
