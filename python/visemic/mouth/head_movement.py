"""Ways to take head movement out of tracked lips, other than by the corners of each frame."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import as_points, as_values
from visemic.mouth.shapes import ShapeModel


def without_leading_shifts(lips: Doubles, layout: LipLayout, leading: ShapeModel) -> Doubles:
    """Remove the displacement that the two `leading` principal components give the mouth's corners.

    In raw points those components are the head's two directions of travel. The vertical one also
    opens the mouth a little, which is why they are not simply dropped.
    """
    rebuilt = leading.shapes(leading.weights(lips))
    middle = (rebuilt[:, :2] + rebuilt[:, layout.outer : layout.outer + 2]) / 2
    return np.asarray(lips - np.tile(middle, lips.shape[1] // 2))


def rigid_columns(columns: Sequence[str]) -> list[str]:
    """Return x and y of each landmark that speech does not move: those of the eyes and nose."""
    points = [
        name[:-2] for name in columns if name.startswith(("eye", "nose")) and name.endswith("_x")
    ]
    return [f"{point}_{axis}" for point in points if f"{point}_y" in columns for axis in "xy"]


def summed_landmarks(landmarks: Doubles) -> Doubles:
    """Return sums over the frames: of the centred landmarks, of their size, and of 1."""
    marks = as_points(landmarks)
    marks = marks - marks.mean(axis=1, keepdims=True)
    size = np.linalg.norm(marks, axis=1).sum()
    return np.hstack([as_values(marks.sum(axis=0)), [size, len(marks)]])


def in_head_frame(lips: Doubles, landmarks: Doubles, sums: Doubles) -> Doubles:
    """Shift, turn and scale each frame so that its rigid landmarks best match their usual place.

    `sums` are the `summed_landmarks` of all the footage.
    """
    marks, usual = as_points(landmarks), as_points(sums[:-2])
    centre = marks.mean(axis=1, keepdims=True)
    marks = marks - centre
    usual = usual * (sums[-2] / sums[-1] / np.linalg.norm(usual))  # averaging alone shrinks it
    turn = (marks.conj() @ usual / (np.abs(marks) ** 2).sum(axis=1))[:, None]
    return as_values((as_points(lips) - centre) * turn)
