"""How a recording fits the Gaussians of the audio stream: its offset, and whose voice it is."""

from __future__ import annotations

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Indices
from visemic.hmm.model_set import ModelSet
from visemic.mouth.phones import SILENCE
from visemic.signal.cepstra import CepstrumSettings, cosine_transform
from visemic.signal.silence import Levels
from visemic.talker.hmm.streams import AUDIO, CHANNELS, with_deltas

_MOST_GAUSSIANS, _MOST_FRAMES, _FRAME_STEP = 1500, 600, 3
_OFFSET_PASSES, _LEAST_GAIN = 3, 0.15
_LIMIT, _DOUBT_FRAMES = 1.35, 3
"""One voice's misfit seldom passes the limit, and other voices' seldom stays under it."""
_TOP_CHANNELS, _LEAST_TREBLE, _LEAST_NARROWBAND_TREBLE = 4, 0.7, 0.9
_NARROWBAND_RATIO, _SPECTRUM_SIZE = 1e-3, 256


class Gaussians:
    def __init__(self, models: ModelSet, states: Indices) -> None:
        """Gather the states' audio Gaussians, or an even sample of them."""
        pdfs = np.unique(models.state_pdfs[states, AUDIO])
        rows = np.unique(np.concatenate([models.pdf_gaussians[pdf] for pdf in pdfs]))
        rows = rows[rows >= 0][:: -(-len(rows) // _MOST_GAUSSIANS)]
        self.means = models.means.matrix(models.gaussian_means[rows])
        variances = models.variances.matrix(models.gaussian_variances[rows])
        self._precisions = precisions = 1 / variances
        self._factors = np.vstack([precisions.T, -2 * (self.means * precisions).T])
        self._constants = (self.means**2 * precisions + np.log(variances)).sum(axis=1)

    def fit(self, frames: Floats) -> GaussianFit:
        costs = np.hstack([frames**2, frames]) @ self._factors + self._constants
        best = costs.argmin(axis=1)
        cost = float(costs.min(axis=1).mean()) / frames.shape[1]
        return GaussianFit(frames - self.means[best], self._precisions[best], cost)


class GaussianFit(NamedTuple):
    """Each frame against its likeliest Gaussian."""

    residuals: Floats
    precisions: Floats
    cost: float
    """Twice the negative log density of one value, but for a constant."""


class VoiceMatcher:
    """Its methods take the static cepstra of a recording, and the level of each frame."""

    def __init__(self, models: ModelSet, delta_reach: int) -> None:
        self._gaussians = Gaussians(models, np.unique(models.model_states.values))
        self._reach, self._width = delta_reach, int(models.stream_widths[AUDIO]) // 3
        self._pause = None
        if SILENCE in models.logical:
            pause = Gaussians(models, models.model_states[models.logical[SILENCE]])
            self._pause = np.median(pause.means, axis=0)[: self._width]

    def matched(self, statics: Floats, levels: Levels) -> Floats:
        """Return the audio stream as it would be if the pauses were like those in training.

        The recording's mean depends on how many pauses it has and how quiet they are. Where that
        shows, the offset that makes the speech likeliest is taken out.
        """
        frames = with_deltas(statics, self._reach)
        offset = self._offset(_sample(frames, levels))
        if not offset.any() and not levels.blank.any():
            return frames
        statics = statics - offset
        if self._pause is not None:
            statics[levels.blank] = self._pause
        return with_deltas(statics, self._reach)

    def is_familiar(self, frames: Floats, levels: Levels) -> bool:
        """Tell whether matched frames are in the voice that was learnt.

        Another voice has other spectra, but moves among them in the same way. The static residuals
        are therefore measured against the dynamic ones, which allows for noise and for effort.
        """
        if not len(speech := _sample(frames, levels)):
            return True
        fit = self._gaussians.fit(speech)
        static, dynamic = np.hsplit(fit.residuals**2 * fit.precisions, [self._width])
        misfit = static.mean() / np.sqrt(dynamic.mean())
        return bool(misfit <= _LIMIT + _DOUBT_FRAMES / len(speech))

    def keeps_treble(self, frames: Floats, levels: Levels, samples: Floats) -> bool:
        """Tell whether the highest channels of MFCCs vary as they did in training.

        Noise masks them and the telephone lacks them. `samples` are the sound at 16 kHz.
        """
        speech = _sample(frames, levels)
        if len(speech) < 2:
            return True
        kept = _treble(speech) / self._learnt_treble
        least = _LEAST_NARROWBAND_TREBLE if _is_narrowband(samples) else _LEAST_TREBLE
        return kept >= least - _DOUBT_FRAMES / len(speech)

    @cached_property
    def _learnt_treble(self) -> float:
        return _treble(self._gaussians.means)

    def _offset(self, speech: Floats) -> Floats:
        offset, costs = np.zeros(speech.shape[1], np.float32), []
        for _ in range(_OFFSET_PASSES if len(speech) else 0):
            residuals, precisions, cost = self._gaussians.fit(speech - offset)
            offset += np.average(residuals, axis=0, weights=precisions)
            offset[self._width :] = 0
            costs.append(cost)
        return offset[: self._width] * (bool(costs) and costs[0] - costs[-1] > _LEAST_GAIN)


def _sample(frames: Floats, levels: Levels) -> Floats:
    speech = frames[levels.loud]
    return speech[:: max(_FRAME_STEP, len(speech) // _MOST_FRAMES)]


def _is_narrowband(samples: Floats) -> bool:
    """Tell whether there is next to nothing above 4.5 kHz, beside what lies from 2 to 4 kHz."""
    blocks = samples[: len(samples) // _SPECTRUM_SIZE * _SPECTRUM_SIZE].reshape(-1, _SPECTRUM_SIZE)
    sampled = blocks[:: max(1, len(blocks) // _MOST_FRAMES)] * np.hanning(_SPECTRUM_SIZE)
    powers = (np.abs(np.fft.rfft(sampled)) ** 2).sum(axis=0)
    hertz = np.fft.rfftfreq(_SPECTRUM_SIZE, 1 / 16_000)
    middle = powers[(hertz > 2000) & (hertz < 4000)].sum()
    return bool(powers[hertz > 4500].sum() < _NARROWBAND_RATIO * middle)


@cache
def _cepstra_to_channels() -> Floats:
    return np.linalg.pinv(cosine_transform(CHANNELS, CepstrumSettings(), with_c0=True))


def _treble(frames: Floats) -> float:
    """Return the deviation of the highest channels, over that of the usual channel."""
    inverse = _cepstra_to_channels()
    deviations = (frames[:, : len(inverse)] @ inverse).std(axis=0)
    return float((deviations[-_TOP_CHANNELS:].mean() + 1e-6) / (deviations.mean() + 1e-6))
