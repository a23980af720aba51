"""Ways to take head movement out of tracked lips, other than by the corners of each frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.mouth.shapes import ShapeModel


def without_leading_shifts(lips: Doubles, layout: LipLayout) -> Doubles:
    """Remove the displacement that the first two principal components give the mouth's corners.

    In raw points those components are the head's two directions of travel. The vertical one also
    opens the mouth a little, which is why they are not simply dropped.
    """
    leading = ShapeModel.principal(lips, 2)
    rebuilt = leading.shapes(leading.weights(lips))
    middle = (rebuilt[:, :2] + rebuilt[:, layout.outer : layout.outer + 2]) / 2
    return np.asarray(lips - np.tile(middle, lips.shape[1] // 2))


def rigid_columns(columns: Sequence[str]) -> list[str]:
    """Return x and y of each landmark that speech does not move: those of the eyes and nose."""
    points = [
        name[:-2] for name in columns if name.startswith(("eye", "nose")) and name.endswith("_x")
    ]
    return [f"{point}_{axis}" for point in points if f"{point}_y" in columns for axis in "xy"]


def in_head_frame(lips: Doubles, landmarks: Doubles) -> Doubles:
    """Shift, turn and scale each frame so that its rigid landmarks best match their usual place."""
    marks = _complex(landmarks)
    centre = marks.mean(axis=1, keepdims=True)
    marks = marks - centre
    usual = marks.mean(axis=0)
    usual *= np.linalg.norm(marks, axis=1).mean() / np.linalg.norm(usual)  # averaging shrinks it
    turn = (marks.conj() @ usual / (np.abs(marks) ** 2).sum(axis=1))[:, None]
    return np.ascontiguousarray((_complex(lips) - centre) * turn).view(np.float64)


def _complex(points: Doubles) -> NDArray[np.complex128]:
    return np.ascontiguousarray(points).view(np.complex128)
