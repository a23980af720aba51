"""Separating the head's pose from the shape of the lower face."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from visemic.arrays import Doubles, Offsets
from visemic.footage.dubbing.vertices import EYES, RIGID
from visemic.footage.faces.mesh import flattened
from visemic.mouth.pictures import Points


class Poses(NamedTuple):
    """For each frame, `shape @ turn + centre` is the mesh in the picture."""

    turns: Doubles
    """A rotation times a scale, of shape (frames, 3, 3)."""
    centres: Doubles
    """Of shape (frames, 1, 3)."""

    @classmethod
    def fitted(cls, meshes: Doubles, head: Doubles) -> Poses:
        """Fit the rigid vertices `head` to each mesh, by orthogonal Procrustes analysis."""
        centres = meshes[:, RIGID].mean(axis=1, keepdims=True)
        left, singular, right = np.linalg.svd(head.T @ (meshes[:, RIGID] - centres))
        scales = singular.sum(axis=1) / np.square(head).sum()
        return cls(left @ right * scales[:, None, None], centres)

    @property
    def facing(self) -> Doubles:
        """The line of sight in the head's own axes. It ignores roll, which a warp can undo."""
        sight = self.turns[:, :, 2]
        return np.asarray(sight / np.linalg.norm(sight, axis=1, keepdims=True))

    def select(self, frames: Offsets) -> Poses:
        return Poses(self.turns[frames], self.centres[frames])

    def removed_from(self, meshes: Doubles) -> Doubles:
        return np.asarray((meshes - self.centres) @ np.linalg.inv(self.turns))

    def projected(self, shapes: Doubles) -> Points:
        return flattened(shapes @ self.turns + self.centres)


def usual_head(meshes: Doubles) -> Doubles:
    """Return the mean rigid vertices as the camera sees them, with the eyes level and 1 apart."""
    centred = meshes[:, RIGID] - meshes[:, RIGID].mean(axis=1, keepdims=True)
    eyes = np.diff(flattened(meshes[:, EYES]), axis=1)
    level = flattened(centred) / eyes
    return np.asarray(np.dstack([level.real, level.imag, centred[..., 2] / abs(eyes)]).mean(axis=0))


def smoothed(values: Doubles, shots: Offsets, deviation: float) -> Doubles:
    """Apply a Gaussian filter of `deviation` frames within each run of one shot number."""
    runs = np.split(values, np.flatnonzero(np.diff(shots)) + 1)
    return np.concatenate([gaussian_filter1d(run, deviation, 0, mode="nearest") for run in runs])


def steadied(values: Doubles, shots: Offsets, deviation: float) -> Doubles:
    """Smooth, and add back the smoothed remainder, so that real movement is hardly lessened."""
    smooth = smoothed(values, shots, deviation)
    return smooth + smoothed(values - smooth, shots, deviation)
