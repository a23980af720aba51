"""The mapping from mel-cepstra to a trajectory of shape weights."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.hmm.mixture_mlpg import mixture_mlpg
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Network
from visemic.mouth.motion import frame_times
from visemic.parallel.blas import on_threads
from visemic.signal.dynamics import WINDOWS
from visemic.signal.loudness import at_usual_loudness
from visemic.signal.mel_cepstrum import MelCepstrumSettings, mel_cepstra
from visemic.talker.folder import damaged, read_arrays
from visemic.talker.neural.networks import load_network, save_network
from visemic.talker.speech import Speech
from visemic.talker.tmdn.settings import TmdnSettings

CEPSTRA = 25
_SCALING_KEYS = ("centre", "spread", "target_spread")

_SOUND_RATE = 16000
_BLOCK, _MARGIN = 6000, 300
"""A long utterance is solved in blocks, which bounds the memory. Frames beyond the margin would
hardly move the solution."""


def cepstra_of(speech: Speech, settings: TmdnSettings) -> Floats:
    """Return mel-cepstra for each of `frame_times(speech.duration, settings.rate)`."""
    samples = speech.samples(_SOUND_RATE)
    if settings.remove_gain:
        samples = at_usual_loudness(samples, _SOUND_RATE)
    shift = _SOUND_RATE // settings.rate
    samples = samples if len(samples) else np.zeros(1, np.float32)
    frames = mel_cepstra(samples, MelCepstrumSettings(CEPSTRA - 1, shift=shift, floor=0.1))
    places = np.rint(frame_times(speech.duration, settings.rate) * _SOUND_RATE / shift)
    return frames.take(places.astype(int), axis=0, mode="clip")


def window_weights(settings: TmdnSettings) -> list[float]:
    return [1, settings.dynamics, settings.dynamics]


class Scaling(NamedTuple):
    """The network's inputs and targets have mean 0 and deviation 1."""

    centre: Floats
    deviations: Floats
    target_deviations: Floats
    """Of the static, delta and delta-delta weights, whose means are 0 already."""

    def inputs(self, cepstra: Floats, frames: Offsets, context: int, spacing: int) -> Floats:
        """Return the window of cepstra about each of `frames`, as a sequence of length 1."""
        steps = np.arange(context) * spacing - (context - 1) * spacing // 2
        windows = cepstra.take(frames[:, None] + steps, axis=0, mode="clip")
        return ((windows - self.centre) / self.deviations).reshape(1, len(frames), -1)


class Inverter(NamedTuple):
    network: Network
    scaling: Scaling
    settings: TmdnSettings
    """After a search, the network's shape may differ from theirs."""

    @property
    def context(self) -> int:
        return self.network.architecture.inputs // CEPSTRA

    @property
    def density(self) -> MixtureDensity:
        one = MixtureDensity(1, len(self.scaling.target_deviations))
        return one._replace(components=self.network.architecture.outputs // one.size)

    def trajectory(self, cepstra: Floats) -> Doubles:
        """Return the likeliest shape weights."""
        starts = range(0, len(cepstra), _BLOCK)
        return np.concatenate(list(on_threads(partial(self._block, cepstra), starts)))

    def _block(self, cepstra: Floats, start: int) -> Doubles:
        lead = min(start, _MARGIN)
        rows = np.arange(start - lead, min(start + _BLOCK + _MARGIN, len(cepstra)))
        inputs = self.scaling.inputs(cepstra, rows, self.context, self.settings.spacing)
        log_weights, means, variances = self.density.mixtures(self.network.outputs(inputs))
        deviations = self.scaling.target_deviations
        weights = np.repeat(window_weights(self.settings), len(deviations) // len(WINDOWS))
        variances *= deviations**2 / weights
        fit = mixture_mlpg(np.exp(log_weights), means * deviations, variances, WINDOWS)
        return fit.trajectory[lead : lead + _BLOCK]

    def save(self, path: Path) -> None:
        save_network(path, self.network, **dict(zip(_SCALING_KEYS, self.scaling, strict=True)))

    @staticmethod
    def load(path: Path, settings: TmdnSettings, components: int) -> Inverter:
        scaling = Scaling._make(a.astype(np.float32) for a in read_arrays(path, *_SCALING_KEYS))
        if [part.shape for part in scaling] == [(CEPSTRA,)] * 2 + [(len(WINDOWS) * components,)]:
            found = Inverter(load_network(path), scaling, settings)
            shape = found.network.architecture
            if (shape.inputs, shape.outputs) == (found.context * CEPSTRA, found.density.size):
                return found
        raise damaged(path)
