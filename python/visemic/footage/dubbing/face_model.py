"""How one person's lower face follows their lips, and how they would make another's shapes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.footage.dubbing.vertices import LAYOUT, LIPS
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import interpolate
from visemic.mouth.retouching import shut

_TRACKING_NOISE = 0.004
"""In distances between the eyes. Ways of moving that are smaller than this are not learned."""
_FURTHEST_STRETCH = 1.25
"""Teeth look wrong in a mouth that opens more than this many times as far as any stored one."""


def lips_of(shapes: Doubles) -> Doubles:
    """Return the pose-free lips of shapes (frames, vertices, 3), in the columns of `LAYOUT`."""
    return LAYOUT.without_pose(shapes[:, LIPS, :2].reshape(len(shapes), -1))


class FaceModel(NamedTuple):
    """A ridge regression from the lips to every vertex, in the head's own axes."""

    mean_lips: Doubles
    mean_shape: Doubles
    weights: Doubles
    opening_mode: Doubles
    """How the lips change for each unit of opening."""
    widest: float
    """The largest opening that was seen, but for stray frames."""

    @classmethod
    def fitted(cls, shapes: Doubles) -> FaceModel:
        lips = lips_of(shapes)
        x, y = lips - lips.mean(axis=0), (shapes - shapes.mean(axis=0)).reshape(len(shapes), -1)
        ridge = len(x) * _TRACKING_NOISE**2 * np.eye(x.shape[1])
        weights, opening = np.linalg.solve(x.T @ x + ridge, x.T @ y), LAYOUT.opening(x)
        mode = opening @ x / (opening @ opening + 1e-12)
        widest = float(np.quantile(LAYOUT.opening(lips), 0.99))
        return cls(lips.mean(axis=0), shapes.mean(axis=0), weights, mode, widest)

    @property
    def width(self) -> float:
        return float(LAYOUT.width(self.mean_lips[None])[0])

    def shapes(self, lips: Doubles) -> Doubles:
        changes = (lips - self.mean_lips) @ self.weights
        return self.mean_shape + changes.reshape(len(lips), *self.mean_shape.shape)

    def imitation(self, lips: Doubles, layout: LipLayout) -> Doubles:
        """Return this face's shapes that depart from a shut mouth as any pose-free `lips` do."""
        lips = _resampled(lips, layout)
        usual = lips.mean(axis=0, keepdims=True)
        changes = (lips - shut(usual, LAYOUT)) * self.width / LAYOUT.width(usual)
        excess = LAYOUT.opening(changes).clip(0) / (_FURTHEST_STRETCH * self.widest)
        changes /= (1 + excess[:, None] ** 6) ** (1 / 6)
        wanted = shut(self.mean_lips[None], LAYOUT) + changes
        # The regression drops what this face never does, but must not change the opening.
        shapes = self.shapes(wanted)
        shortfall = LAYOUT.opening(wanted - lips_of(shapes))
        return self.shapes(wanted + shortfall[:, None] * self.opening_mode)


def _resampled(lips: Doubles, layout: LipLayout) -> Doubles:
    """Give lips the mesh's number of points, and no teeth."""
    result = np.empty((len(lips), LAYOUT.outer + LAYOUT.inner, 2))
    points = lips.reshape(len(lips), -1, 2)
    for theirs, ours in zip(layout.arcs(), LAYOUT.arcs(), strict=True):
        wanted, given = (np.linspace(0, 1, len(arc)) for arc in (ours, theirs))
        for axis in range(2):
            result[:, ours, axis] = interpolate(wanted, given, points[:, theirs, axis].T).T
    return result.reshape(len(lips), -1)
