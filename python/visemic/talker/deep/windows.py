"""Running networks over an utterance of any length, in overlapping windows.

A network always sees `WINDOW` frames, in training and after it. It takes a step for every four,
and gives two frames of motion for each step.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.mdn.density import MixtureDensity
from visemic.mdn.network import Network
from visemic.parallel.blas import on_threads
from visemic.signal.dynamics import WINDOWS
from visemic.talker.speech import Speech

RATE = 100
"""Input frames a second."""
WINDOW, STRIDE = 256, 4
SUBSAMPLING = 2
"""Input frames for each frame of motion."""
MOTION_RATE = RATE // SUBSAMPLING
OVERHANG = 24
"""How many frames a training window may reach beyond its clip."""
DYNAMICS = WINDOWS[:2]

_VARIANCE_FLOOR = 0.03
_FEWEST_PREDICTIONS = 8
"""How many windows cover each frame, among all the networks."""
_AT_ONCE = 32
_FADE = (
    np.sin(np.pi * (np.arange(WINDOW // SUBSAMPLING) + 0.5) * SUBSAMPLING / WINDOW)[:, None] ** 2
)


class InputEncoder(Protocol):
    @property
    def width(self) -> int: ...

    def frames(self, speech: Speech) -> Floats:
        """Return a row for each of `frame_times(speech.duration, RATE)`."""

    def augment(self, windows: Floats, random: np.random.Generator) -> None:
        """Vary a batch of (windows, frames, width) in place, in ways that should not matter."""

    def inputs(self, frames: Floats) -> Floats:
        """Put frames on the network's scale, where zeros say nothing."""


class OutputLayout(NamedTuple):
    """A step's outputs: a Gaussian for each of its frames of motion, then any phone scores."""

    features: int

    @property
    def density(self) -> MixtureDensity:
        return MixtureDensity(1, self.features, _VARIANCE_FLOOR)

    @property
    def size(self) -> int:
        return self.density.size * STRIDE // SUBSAMPLING


def in_steps(windows: Floats) -> Floats:
    """Regroup (windows, frames, values) as (steps, windows, the values of a step's frames)."""
    return np.ascontiguousarray(windows.reshape(len(windows), WINDOW // STRIDE, -1).swapaxes(0, 1))


def gaussians(
    networks: Sequence[Network], layout: OutputLayout, inputs: Floats
) -> tuple[Doubles, Doubles]:
    """Return the mean and variance of each frame of motion, averaged over networks and windows.

    A window's weight fades to nothing at its ends, so there are no seams.
    """
    padded = np.pad(inputs, ((WINDOW, WINDOW), (0, 0)))
    sums = np.zeros((len(padded) // SUBSAMPLING + 1, 2 * layout.features))
    weights = np.zeros((len(sums), 1))
    starts = _starts(len(inputs), len(networks))
    groups = np.array_split(starts, -(-starts.shape[1] // _AT_ONCE), axis=1)
    for group, found in zip(
        groups, on_threads(partial(_predictions, networks, layout, padded), groups), strict=True
    ):
        for start, moments in zip(group.ravel() // SUBSAMPLING, found, strict=True):
            sums[start : start + len(_FADE)] += moments * _FADE
            weights[start : start + len(_FADE)] += _FADE
    inside = slice(WINDOW // SUBSAMPLING, WINDOW // SUBSAMPLING + -(-len(inputs) // SUBSAMPLING))
    means, variances = np.hsplit(sums[inside] / weights[inside], 2)
    return means, variances


def _starts(frames: int, networks: int) -> Offsets:
    """Return a row of window starts for each network, counted from WINDOW before the first frame.

    The networks' windows are staggered, and take turns in how they group frames into steps.
    """
    first, last = sorted((WINDOW - OVERHANG // 2, frames + OVERHANG // 2))
    hop = WINDOW // max(3, _FEWEST_PREDICTIONS // networks)
    each = -(-(last - first) // hop) + 1
    steps = np.linspace(first, last, each * networks).astype(np.int64) // STRIDE
    phases = np.indices((networks, each)).sum(axis=0) * SUBSAMPLING % STRIDE
    return np.asarray(steps.reshape(each, networks).T * STRIDE + phases)


def _predictions(
    networks: Sequence[Network], layout: OutputLayout, padded: Floats, starts: Offsets
) -> Floats:
    """Return shape (each network's windows, frames of motion, means and variances)."""
    outputs = [
        network.outputs(in_steps(padded[own[:, None] + np.arange(WINDOW)]))[..., : layout.size]
        for network, own in zip(networks, starts, strict=True)
    ]
    _, means, variances = layout.density.mixtures(np.hstack(outputs).swapaxes(0, 1))
    return np.concatenate([means, variances], axis=2).reshape(starts.size, len(_FADE), -1)
