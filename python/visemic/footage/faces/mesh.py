"""A face as MediaPipe's mesh of 468 vertices, and the head's pose.

Left and right are the picture's. x runs right, y down and z away from the camera, all in pixels,
and the top left pixel covers 0 to 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import Points

VERTEX_COUNT = 468

# Each ring starts at the left corner and runs over the top.
OUTER = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146)
INNER = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95)
LIPS = OUTER + INNER
LAYOUT = LipLayout(len(OUTER), len(INNER))
EYES = (33, 133, 362, 263)
"""The corners, from left to right."""
NOSE = (168, 6, 197, 195, 5, 4, 1, 2, 98, 327)
"""From the bridge down to the base, and then the two wings."""
CHIN = 152
_LEFT_JAW = (234, 93, 132, 58, 172, 136, 150, 149, 176, 148)
JAW = (*_LEFT_JAW, CHIN, 377, 400, 378, 379, 365, 397, 288, 361, 323, 454)
"""From the left ear to the right."""
RIGID = (*EYES, *NOSE[:5], 10, 151, 9, 67, 297, 21, 251, 127, 356, 116, 345, 234, 454)
"""Vertices that speech does not move."""

CORPUS_POINTS = {
    **{f"outer{place:02d}": vertex for place, vertex in enumerate(OUTER)},
    **{f"inner{place:02d}": vertex for place, vertex in enumerate(INNER)},
    "eye_left": 33,
    "eye_right": 263,
    "nose_bridge": 168,
    "nose_mid": 197,
    "chin": CHIN,
}
COLUMNS = tuple(f"{name}_{axis}" for name in CORPUS_POINTS for axis in "xy")


class FaceMesh(NamedTuple):
    """One face, or a run of them: every result has the leading axes of `mesh`."""

    mesh: Doubles
    """Of shape (..., 468, 3)."""

    def points(self, vertices: Sequence[int] = range(VERTEX_COUNT)) -> Points:
        """Return vertices in the picture, as x + iy."""
        return flattened(self.mesh[..., list(vertices), :])

    @property
    def values(self) -> Doubles:
        """The values of a corpus's `COLUMNS`."""
        chosen = self.mesh[..., list(CORPUS_POINTS.values()), :2]
        return chosen.reshape(*self.mesh.shape[:-2], len(COLUMNS))

    @property
    def size(self) -> Doubles:
        """The distance between the eyes' outer corners, which turning does not shorten."""
        return np.asarray(np.linalg.norm(self._between(EYES[:1], EYES[-1:]), axis=-1))

    @property
    def axes(self) -> Doubles:
        """The head's own right, down and back, as the rows of a rotation matrix."""
        right = _unit(self._between((33, 127, 234), (263, 356, 454)))
        back = _unit(np.cross(right, self._between((151, 9), (98, 327))))
        return np.stack([right, np.cross(back, right), back], axis=-2)

    @property
    def angles(self) -> Doubles:
        """Yaw (to the right), pitch (down) and roll (clockwise), in degrees, on the last axis."""
        right, _, back = np.moveaxis(self.axes, -2, 0)
        roll = np.arctan2(right[..., 1], right[..., 0])
        facing = -(back[..., 0] + 1j * back[..., 1]) * np.exp(-1j * roll)
        yaw, pitch = np.arctan2(facing.real, back[..., 2]), np.arcsin(facing.imag)
        return np.asarray(np.degrees(np.stack([yaw, pitch, roll], axis=-1)))

    def _between(self, first: Sequence[int], second: Sequence[int]) -> Doubles:
        steps = self.mesh[..., list(second), :] - self.mesh[..., list(first), :]
        return np.asarray(steps.mean(axis=-2))


def flattened(vertices: Doubles) -> Points:
    return np.asarray(vertices[..., 0] + 1j * vertices[..., 1], complex)


def _unit(vectors: Doubles) -> Doubles:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
