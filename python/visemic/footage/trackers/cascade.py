"""What both trackers share: a few linear steps, each from pixels to better points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats, Indices
from visemic.mouth.pictures import Points, Windows, as_points, as_values, pose_of

_EXAMPLES = 3000
_START_SHIFT, _START_TURN = 4.0, 0.09
_JITTER = 0.12
"""Later steps have seen the labelled frames' answers, so their errors are topped up by this share
of the first step's."""


class Support(NamedTuple):
    """The pixels that a step reads: each lies at an offset from one of the current points."""

    anchors: Indices
    offsets: Points
    level: int


class TrackerKind(NamedTuple):
    """A kind of tracker."""

    supports: Callable[[Points, np.random.Generator], list[Support]]
    """Given the usual shape, the support of each step."""
    regression: Callable[[Floats, Floats], Floats]
    """Given centred pixels and displacements, the matrix from the first to the second."""
    rigid: bool
    """Whether a step keeps only the pose of the one before, and estimates the shape afresh."""


class Step(NamedTuple):
    support: Support
    weights: Floats
    """Shape (3 x pixels, 2 x points)."""
    bias: Floats


class Cascade(NamedTuple):
    usual: Points
    """The mean shape, centred on 0."""
    rigid: bool
    steps: Sequence[Step]

    def refine(self, windows: Windows, shapes: Points) -> Points:
        """Improve guesses of shape (tries, frames, points)."""
        for step in self.steps:
            start, turn, pixels = self._look(windows, shapes, step.support)
            shapes = start + turn * as_points(pixels @ step.weights + step.bias)
        return shapes

    def _look(
        self, windows: Windows, shapes: Points, support: Support
    ) -> tuple[Points, Points, Floats]:
        centre, turn = pose_of(shapes, self.usual)
        start = centre + turn * self.usual if self.rigid else shapes
        places = start[..., support.anchors] + turn * support.offsets
        return start, turn, windows.colours(places, support.level)

    @staticmethod
    def learn(kind: TrackerKind, windows: Windows, labels: Points) -> Cascade:
        """Learn to return to labels of shape (frames, points) from many displaced guesses."""
        random = np.random.default_rng(0)
        centres = labels.mean(axis=1, keepdims=True)
        steps: list[Step] = []
        cascade = Cascade((labels - centres).mean(axis=0), kind.rigid, steps)
        tries = max(4, _EXAMPLES // len(labels))
        shapes = np.broadcast_to(centres + cascade.usual, (tries, *labels.shape))
        for support in kind.supports(cascade.usual, random):
            shapes = _shaken(shapes, _JITTER if steps else 1, random)
            start, turn, pixels = cascade._look(windows, shapes, support)
            steps.append(_fitted(kind, support, pixels, (labels - start) / turn))
            shapes = start + turn * as_points(pixels @ steps[-1].weights + steps[-1].bias)
        return cascade


def _shaken(shapes: Points, strength: float, random: np.random.Generator) -> Points:
    shift, turn = strength * as_points(random.normal(size=(2, *shapes.shape[:2], 2)))
    centres = shapes.mean(axis=2, keepdims=True)
    return np.asarray(
        centres + _START_SHIFT * shift + (shapes - centres) * np.exp(_START_TURN * turn)
    )


def _fitted(kind: TrackerKind, support: Support, pixels: Floats, wanted: Points) -> Step:
    inputs = pixels.reshape(-1, pixels.shape[2])
    outputs = as_values(wanted).reshape(len(inputs), -1).astype(np.float32)
    reference, drift = inputs.mean(axis=0), outputs.mean(axis=0)
    weights = kind.regression(inputs - reference, outputs - drift)
    return Step(support, weights, drift - reference @ weights)
