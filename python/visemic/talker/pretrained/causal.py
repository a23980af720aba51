"""The small network, which is built in, needs no encoder and looks only 120 ms ahead."""

from __future__ import annotations

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mdn.layers import rectify
from visemic.mdn.network import Network
from visemic.talker.pretrained.spectrogram import BANDS, QUIETEST, RATE

LOOK_AHEAD = 6
"""In steps. So many of the first layers, whose dilation is 1, each read one step ahead.
The others are causal."""

_CURVES = np.cos(np.outer(np.arange(8), np.pi * (np.arange(BANDS) + 0.5) / BANDS))
_TO_CURVES = np.linalg.pinv(_CURVES)
INPUTS = 2 * BANDS + len(_CURVES)

_DECAY = np.exp(-1 / (4 * 2 * RATE))
"""The running means forget in about four seconds."""
_FLOOR = 1e-6
_BLOCK = 20 * RATE


class RunningMean:
    """A weighted mean of the rows so far, in which old rows fade."""

    def __init__(self) -> None:
        self._sums: Doubles | float = 0

    def after(self, rows: Doubles, weights: Doubles) -> Doubles:
        """Return the mean after each of some more rows, of which there may be a minute's worth."""
        fades = _DECAY ** np.arange(1, len(rows) + 1)[:, None]
        terms = np.hstack([rows * weights, weights])
        sums = (self._sums + np.cumsum(terms / fades, axis=0)) * fades
        self._sums = sums[-1]
        return np.asarray(sums[:, :-1] / sums[:, -1:])


class Normaliser:
    """Removes the level and the smooth outline of the spectrum, as heard so far."""

    def __init__(self) -> None:
        self._level, self._outline = RunningMean(), RunningMean()

    def inputs(self, powers: Floats) -> Floats:
        """Return a row for every two frames: both of them, and the outline that was removed."""
        totals = powers.sum(axis=1, dtype=float, keepdims=True) + QUIETEST
        amplitudes = np.sqrt(totals)
        levels = np.exp(self._level.after(np.log(totals), amplitudes)).astype(np.float32)
        logs = np.log10(powers / levels + np.float32(_FLOOR)) + 3
        outlines = self._outline.after(logs @ _TO_CURVES, amplitudes)
        logs -= outlines @ _CURVES
        return np.hstack([logs.reshape(-1, 2 * BANDS), 2 * outlines[1::2]], dtype=np.float32)


class CausalRun:
    """Runs the network over one recording, which may come in pieces."""

    def __init__(self, network: Network) -> None:
        _, hidden, _, dilations = network.architecture
        self._dilations = [abs(dilation) for dilation in dilations]
        self._filters = network.architecture.filters(network.weights)
        self._normaliser = Normaliser()
        self._histories = [np.zeros((2 * step, hidden), np.float32) for step in self._dilations]
        self._delayed = np.zeros((LOOK_AHEAD, 1, hidden), np.float32)
        self.steps = 0

    def outputs(self, powers: Floats) -> Floats:
        """Take the next pairs of frames, and give as many steps, which lag by LOOK_AHEAD."""
        first, *inner, last = self._filters
        x: Floats = self._normaliser.inputs(powers) @ first.taps[0] + first.bias
        steps = len(x)
        for layer, ((taps, bias), dilation) in enumerate(zip(inner, self._dilations, strict=True)):
            x[: max(min(layer, LOOK_AHEAD) - self.steps, 0)] = 0  # these are before the start
            active = np.vstack([self._histories[layer], rectify(x[None])[0]])
            self._histories[layer] = active[steps:]
            if layer < LOOK_AHEAD:
                x, self._delayed[layer] = np.vstack([self._delayed[layer], x[:-1]]), x[-1]
            for number, tap in enumerate(taps):
                x += active[number * dilation :][:steps] @ tap
            x += bias
        self.steps += steps
        return np.asarray(rectify(x[None])[0] @ last.taps[0] + last.bias)


def causal_outputs(network: Network, powers: Floats) -> Floats:
    """Run over a whole recording, giving no outputs for its last LOOK_AHEAD steps."""
    run, size = CausalRun(network), 2 * _BLOCK
    blocks = [run.outputs(powers[first : first + size]) for first in range(0, len(powers), size)]
    return np.vstack(blocks)[LOOK_AHEAD:]
