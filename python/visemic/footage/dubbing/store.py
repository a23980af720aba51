"""The mouths of all the takes, and what is learned from them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask, Offsets
from visemic.errors import VisemicError
from visemic.footage.dubbing.compositing import Layer
from visemic.footage.dubbing.face_model import FaceModel, lips_of
from visemic.footage.dubbing.poses import Poses, steadied, usual_head
from visemic.footage.dubbing.selection import Units, selection_features
from visemic.footage.dubbing.tracked_takes import NO_FACE, TrackedTake
from visemic.footage.dubbing.vertices import LIPS
from visemic.footage.faces.mesh import flattened

_POSE_SECONDS, _SKIN_SECONDS = 0.06, 0.04
"""The deviations of the filters for the head and for the tracked skin."""
_LEAST_OPENING = 0.06
"""In widths of the mouth. Footage that never opens this far shows no teeth."""


class SteadyFaces(NamedTuple):
    """The frames of a take in which there is a face, with the tracker's jitter taken out."""

    frames: Offsets
    shots: Offsets
    meshes: Doubles
    poses: Poses

    @classmethod
    def of(cls, take: TrackedTake, head: Doubles) -> SteadyFaces:
        frames = np.flatnonzero(take.shots != NO_FACE)
        shots, raw = take.shots[frames], take.meshes.astype(float)
        poses = (steadied(p, shots, _POSE_SECONDS * take.rate) for p in Poses.fitted(raw, head))
        meshes = steadied(raw, shots, _SKIN_SECONDS * take.rate)
        meshes[:, LIPS] = raw[:, LIPS]  # they move too fast to be smoothed
        return cls(frames, shots, meshes, Poses(*poses))

    @property
    def shapes(self) -> Doubles:
        return self.poses.removed_from(self.meshes)

    @property
    def continues(self) -> Mask:
        """Whether each frame was filmed straight after the one before."""
        is_next = np.diff(self.frames, prepend=-2) == 1
        return np.asarray(is_next & (np.diff(self.shots, prepend=NO_FACE) == 0))

    def select(self, frames: Offsets | Sequence[int]) -> SteadyFaces:
        """Return some of the take's frames, each of which has a face."""
        rows = np.searchsorted(self.frames, frames)
        parts = self.frames[rows], self.shots[rows], self.meshes[rows]
        return SteadyFaces(*parts, self.poses.select(rows))


class MouthStore:
    def __init__(self, takes: Sequence[TrackedTake]) -> None:
        self.head = usual_head(takes[0].meshes.astype(float))
        parts = [SteadyFaces.of(t, self.head).select([m.frame for m in t.mouths]) for t in takes]
        self.model = FaceModel.fitted(np.concatenate([part.shapes for part in parts]))
        if self.model.widest < _LEAST_OPENING * self.model.width:
            cause = "the mouth never opens, so there are no teeth to show"
            remedy = "Add to `takes` one in which this person speaks."
            raise VisemicError(cause, file=takes[0].path, remedy=remedy)
        self._mouths = [mouth for take in takes for mouth in take.mouths]
        self.points = np.concatenate([flattened(part.meshes) for part in parts])
        features = [
            selection_features(lips_of(part.shapes) / self.model.width, part.poses.facing, t.rate)
            for t, part in zip(takes, parts, strict=True)
        ]
        self._units = Units(
            np.concatenate(features),
            np.array([mouth.thumbnail for mouth in self._mouths]),
            np.concatenate([part.continues for part in parts]),
        )

    def mixtures(self, shapes: Doubles, poses: Poses, rate: float) -> list[dict[int, float]]:
        """Return the mouths to blend for each of a run of wanted shapes, with their shares."""
        targets = selection_features(lips_of(shapes) / self.model.width, poses.facing, rate)
        return self._units.mixtures(targets, rate)

    def layers(self, mixture: dict[int, float]) -> list[Layer]:
        return [
            Layer(self._mouths[unit].pixels(), self.points[unit] - self._mouths[unit].corner, share)
            for unit, share in mixture.items()
        ]
