"""The small network, which is built in, needs no encoder and looks only 120 ms ahead."""

import math

import numpy as np

from visemic._kernels import neural
from visemic.arrays import Floats
from visemic.mdn.layers import Filter
from visemic.mdn.network import Network
from visemic.parallel.blas import on_threads
from visemic.talker.pretrained.spectrogram import BANDS, QUIETEST, RATE, padded

LOOK_AHEAD = 6
"""In steps. So many of the first layers, whose dilation is 1, each read one step ahead.
The others are causal."""

INPUTS = 2 * BANDS + neural.OUTLINE_COSINES

_DECAY = math.exp(-1 / (4 * 2 * RATE))
"""The running means forget in about four seconds."""
_BLOCK = 60 * RATE


class Normaliser(neural.Normaliser):
    """Removes the level and the smooth outline of the spectrum, as heard so far.

    `inputs` returns a row for every two frames: both of them, and the outline that was removed.
    """

    def __init__(self) -> None:
        super().__init__(BANDS, _DECAY, QUIETEST)


class CausalRun:
    """Runs the network over one recording, which may come in pieces."""

    def __init__(self, network: Network) -> None:
        self._normaliser, self._network = Normaliser(), _started(network)

    @property
    def steps(self) -> int:
        return self._network.steps

    def outputs(self, powers: Floats) -> Floats:
        """Take the next pairs of frames, and give as many steps, which lag by LOOK_AHEAD."""
        return self._network.outputs(self._normaliser.inputs(powers))


def causal_outputs(network: Network, powers: Floats) -> Floats:
    """Run over a whole recording, giving no outputs for its last LOOK_AHEAD steps."""
    inputs = Normaliser().inputs(powers)
    reach = 2 * sum(map(abs, network.architecture.dilations))

    def block(first: int) -> Floats:
        start = max(first - reach, 0)
        return _started(network).outputs(inputs[start : first + _BLOCK])[first - start :]

    return np.vstack([*on_threads(block, range(0, len(inputs), _BLOCK))])[LOOK_AHEAD:]


def _started(network: Network) -> neural.CausalNetwork:
    shape = network.architecture
    filters = (Filter(padded(taps), bias) for taps, bias in shape.filters(network.weights))
    return neural.CausalNetwork(tuple(filters), shape.inputs, shape.dilations)
