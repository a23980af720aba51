"""Deciding, for each frame of a dubbed video, what is shown and where the face's vertices go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Mask, Offsets
from visemic.errors import VisemicError
from visemic.footage.dubbing.compositing import composite
from visemic.footage.dubbing.face_model import FaceModel, lips_of
from visemic.footage.dubbing.poses import smoothed
from visemic.footage.dubbing.store import MouthStore, SteadyFaces
from visemic.footage.dubbing.tracked_takes import NO_FACE, TrackedTake
from visemic.footage.dubbing.vertices import LIPS
from visemic.footage.faces.mesh import flattened
from visemic.mouth.contours import LipLayout, mouth_of
from visemic.mouth.motion import Motion
from visemic.mouth.pictures import Pixels, Points

_EXPRESSION_SECONDS = 0.2
"""Movement that the lips do not explain is kept if it is slower than this."""


class DubbingPlan(NamedTuple):
    """The changes that make a take say one line."""

    take: TrackedTake
    store: MouthStore
    frames: Offsets
    """The take's frame for each of the video's."""
    has_face: Mask
    filmed: Points
    """In the take's own pixels. This and the rest have a row for each frame that has a face."""
    wanted: Points
    mixtures: list[dict[int, float]]

    @classmethod
    def planned(
        cls, take: TrackedTake, store: MouthStore, motion: Motion, rate: float
    ) -> DubbingPlan:
        """Plan a frame for each row of `motion`, which has `rate` rows a second."""
        frames = take.frames_at(motion.times)
        has_face = take.shots[frames] != NO_FACE
        if not has_face.any():
            cause = f"the mouth is not seen in the first {len(frames) / rate:.1f} s"
            remedy = "Cut the take so that it starts with the face."
            raise VisemicError(cause, file=take.path, remedy=remedy)
        shown = SteadyFaces.of(take, store.head).select(frames[has_face])
        layout = lip_layout(motion.columns)
        shapes = store.model.imitation(mouth_of(motion).values, layout)[has_face]
        wanted = shown.poses.projected(shapes + _expression(shown, store.model, rate))
        mixtures = store.mixtures(shapes, shown.poses, rate)
        places = np.array([flattened(shown.meshes), wanted])
        filmed, wanted = places.real / take.pixel_aspect + 1j * places.imag
        return cls(take, store, frames, has_face, filmed, wanted, mixtures)

    def pictures(self) -> Iterator[Pixels]:
        layers = map(self.store.layers, self.mixtures)
        strengths = self.take.strengths[self.frames[self.has_face]]
        changes = zip(self.filmed, self.wanted, layers, strengths, strict=True)
        for picture, has_face in zip(self.take.pictures(self.frames), self.has_face, strict=True):
            yield composite(picture, *next(changes)) if has_face else picture


def lip_layout(columns: Sequence[str]) -> LipLayout:
    """Return the layout of a talker's lips, or refuse a talker that has none."""
    if not (layout := LipLayout.of(columns)):
        cause = "dubbing needs lip contours, and this talker moves other channels"
        raise VisemicError(cause, remedy="Use the built-in talker, or one trained on video.")
    return layout


def _expression(shown: SteadyFaces, model: FaceModel, rate: float) -> Doubles:
    """Return the slow part of what the filmed lips do not explain, such as a turned cheek."""
    shapes = shown.shapes
    unexplained = shapes - model.shapes(lips_of(shapes))
    unexplained[:, LIPS] = unexplained[:, LIPS].mean(axis=1, keepdims=True)
    return smoothed(unexplained, shown.shots, _EXPRESSION_SECONDS * rate)
