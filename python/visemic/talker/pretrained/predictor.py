"""Predicting the mouth for a whole recording."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.formats.downloads import UnavailableError
from visemic.mdn.network import Network
from visemic.mouth.motion import frame_times
from visemic.parallel.blas import on_threads, one_blas_thread
from visemic.report import Reporter
from visemic.talker.folder import damaged
from visemic.talker.neural.networks import load_network
from visemic.talker.pretrained import causal, hub
from visemic.talker.pretrained.outputs import NAMES, OUTPUTS, VOICE, Prediction
from visemic.talker.pretrained.spectrogram import (
    QUIETEST,
    RATE,
    SAMPLE_RATE,
    band_powers,
    level,
)
from visemic.talker.pretrained.whisper import Encoder
from visemic.talker.speech import Speech

BUILT_IN = Path(__file__).parents[1] / "builtin"
CAUSAL, HEADS = "pretrained.npz", [f"encoder-head-{number}.npz" for number in (1, 2, 3)]

_WINDOW, _OVERLAP = 8 * RATE, RATE // 2
"""The encoder hears windows of at most so many steps, which fade into each other."""
_FEATURE_GAIN, _MEAN_REMOVED, _SOUNDING = 4, 0.8, 0.003
_CAUSAL_WEIGHTS = np.where(np.arange(OUTPUTS) == VOICE, 0.5, 0.15).astype(np.float32)
"""The causal network is the better at telling a high sung note from an instrument."""
_SMOOTHING = (2, 5, 2, 2)
"""The half-width in steps of the window that smooths each measure."""
_HINDSIGHT_REACH, _HINDSIGHT_WEIGHT, _LOUD = 2 * RATE, 0.7, 0.01
_VOICE_PRIOR = (0.4, 0.8), (0.7, -0.7)
"""Shares of loud steps nearby, and what they add to the logit of a voice. Music seldom stops."""
_NOT_A_PAUSE = (_LOUD, 0.1), (0, 6)
"""Powers over the recording's level, and what they take from the logit of silence."""
_EFFORT_REACH, _EFFORT_POWER, _EFFORTS = RATE, 0.06, (0.6, 1.25)
"""Speech that is 30 dB under the rest of its recording opens the mouth two thirds as far."""


class Predictor:
    """A talker's causal network, and its heads for the speech encoder."""

    def __init__(self, folder: Path) -> None:
        self.causal = load_network(folder / CAUSAL)
        inputs, _, outputs, dilations = self.causal.architecture
        ahead = sum(1 + abs(dilation - 1) for dilation in dilations if dilation >= 0)
        if (inputs, outputs, ahead) != (causal.INPUTS, OUTPUTS, causal.LOOK_AHEAD):
            raise damaged(folder / CAUSAL)
        self._heads = [load_network(folder / name) for name in HEADS]
        for name, head in zip(HEADS, self._heads, strict=True):
            if (head.architecture.inputs, head.architecture.outputs) != (hub.FEATURES, OUTPUTS):
                raise damaged(folder / name)
        self._encoder: Encoder | None = None
        self._is_offline = False

    def predict(self, speech: Speech, reporter: Reporter) -> Prediction:
        """Give a step for each of `frame_times(speech.duration, RATE)`."""
        steps = len(frame_times(speech.duration, RATE))
        with one_blas_thread():
            ahead = band_powers(speech.samples(SAMPLE_RATE), steps + causal.LOOK_AHEAD)
            powers = ahead[: 2 * steps]
            outputs = causal.causal_outputs(self.causal, ahead)
            self._find_encoder(reporter)
            if self._encoder:
                encoded = head_outputs(self._encoder, self._heads, powers)
                outputs = _CAUSAL_WEIGHTS * outputs + (1 - _CAUSAL_WEIGHTS) * encoded
        return Prediction.of(smoothed(with_hindsight(outputs, powers)), effort(powers))

    def _find_encoder(self, reporter: Reporter) -> None:
        try:
            if not self._encoder and not self._is_offline:
                self._encoder = hub.load_encoder(reporter)
        except UnavailableError as error:
            reporter.notice(f"the lips will be a little less accurate: {error}")
            self._is_offline = True


def head_outputs(encoder: Encoder, heads: Sequence[Network], powers: Floats) -> Floats:
    steps = len(powers) // 2
    count = max(1, -(-(steps - _OVERLAP) // (_WINDOW - _OVERLAP)))
    edges = np.linspace(0, steps - _OVERLAP, count + 1).astype(int)
    windows = [slice(first, last + _OVERLAP) for first, last in pairwise(edges)]

    def outputs_in(window: slice) -> Floats:
        heard = powers[2 * window.start : 2 * window.stop]
        inputs = head_inputs(encoder.features(heard), heard[::2].sum(axis=1) / level(heard))
        return np.asarray(np.mean([head.outputs(inputs[:, None])[:, 0] for head in heads], axis=0))

    sums, weights = np.zeros((steps, OUTPUTS), np.float32), np.zeros((steps, 1), np.float32)
    for window, outputs in zip(windows, on_threads(outputs_in, windows), strict=True):
        rising = np.arange(1, len(outputs) + 1)[:, None]
        fade = np.minimum(rising, rising[::-1]) ** 2
        sums[window] += fade * outputs
        weights[window] += fade
    return sums / weights


def head_inputs(features: Floats, loudness: Floats) -> Floats:
    """Remove most of the mean of the sounding steps, which says more of the voice than the words.

    What is left of it tells a held vowel. `loudness` is each step's power over the level.
    """
    weights = (loudness / _SOUNDING).clip(1e-6, 1)
    return np.asarray(
        _FEATURE_GAIN * (features - _MEAN_REMOVED * weights @ features / weights.sum())
    )


def smoothed(outputs: Floats) -> Floats:
    for measure, reach in zip(outputs.T, _SMOOTHING, strict=False):
        taper = np.hanning(2 * reach + 1)
        measure[:] = np.convolve(np.pad(measure, reach, "edge"), taper / taper.sum(), "valid")
    return outputs


def effort(powers: Floats) -> Doubles:
    """Return how far the mouth opens at each step, given the level nearby beside the whole's."""
    louder = np.exp(_nearby_mean(np.log(_totals(powers)), powers, _EFFORT_REACH)) / level(powers)
    return np.asarray(louder**_EFFORT_POWER).clip(*_EFFORTS)


def with_hindsight(outputs: Floats, powers: Floats) -> Floats:
    """Let the sound on both sides tell a voice from music, and a laugh or a cry from a pause."""
    loudness, voice = _totals(powers) / level(powers), outputs[:, VOICE]
    nearby = _nearby_mean(voice.clip(-5, 5).astype(float), powers, _HINDSIGHT_REACH)
    sounding = nearby_sum((loudness > _LOUD).astype(float), _HINDSIGHT_REACH) / _HINDSIGHT_REACH
    voice += _HINDSIGHT_WEIGHT * (nearby - voice) + np.interp(sounding, *_VOICE_PRIOR)
    outputs[:, NAMES.start] -= np.interp(loudness, *_NOT_A_PAUSE)
    return outputs


def _totals(powers: Floats) -> Doubles:
    return np.asarray(powers[::2].sum(axis=1, dtype=float) + QUIETEST)


def _nearby_mean(values: Doubles, powers: Floats, reach: int) -> Doubles:
    """Average over `reach` steps on each side, weighting each by its amplitude."""
    amplitudes = np.sqrt(_totals(powers))
    return np.asarray(nearby_sum(amplitudes * values, reach) / nearby_sum(amplitudes, reach))


def nearby_sum(values: Doubles, reach: int) -> Doubles:
    """Sum under a Hann window, whose area is `reach`."""
    return np.convolve(values, np.hanning(2 * reach + 1))[reach:-reach]
