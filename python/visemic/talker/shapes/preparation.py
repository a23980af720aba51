"""Hofer and Richmond's data preparation: from clips to a few smooth shape weights, and back.

    preparation, targets = prepare(data.clips, settings)
    preparation.save(folder)
    ...
    mouth = Preparation.load(folder, columns).mouth(generated_weights)

Held-out clips go through `preparation.targets(clips, settings)`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from visemic._kernels import curves
from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError
from visemic.mouth.contours import LipLayout
from visemic.mouth.head_movement import (
    in_head_frame,
    rigid_columns,
    summed_landmarks,
    without_leading_shifts,
)
from visemic.mouth.motion import Motion, frame_times
from visemic.mouth.shapes import ShapeModel
from visemic.parallel.passes import each
from visemic.parallel.spill import Lazy, Place, Spill
from visemic.signal.smoothing import butterworth, running_mean
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.covariance import covariance_of, moving_components
from visemic.talker.folder import read_arrays
from visemic.talker.settings import Section

FILE = "preparation.npz"

PAPER = {
    "head_movement": "pca",
    "mean_reach": 7,
    "components": 4,
    "cutoff": 12.5,
    "rate": 200,
}
"""The published values of `Preparing`. The paper does not give the reach of its running mean."""

DEVIATIONS = 4
_FEWEST_CLIPS_TO_COMPARE = 8


class Preparing(Section):
    """The settings of a method that prepares its data this way derive from these."""

    head_movement: Literal["corners", "pca", "landmarks"] = "corners"
    """What removes head movement from lip contours: the mouth's corners in each frame, the first
    two principal components, or the eye and nose landmarks."""
    outlier_factor: float = Field(default=6.0, gt=1)
    """A clip is left out if its mean shape is this many times as far off as a usual clip's."""
    mean_reach: int = Field(default=0, ge=0)
    """Slow drift is removed with the mean shape of this many clips on each side, in the order of
    their names; 0 removes none."""
    components: int = Field(default=8, ge=1)
    """How many principal components describe a shape."""
    cutoff: float = Field(default=12.5, ge=0)
    """The weights are low-pass filtered at this many Hz; 0 for no filter."""
    rate: int = Field(default=200, ge=10, le=1000)
    """Frames a second in the models."""


class Preparation(NamedTuple):
    """The transform between shapes and their weights, which have mean 0 and deviation 1/4."""

    shapes: ShapeModel
    centre: Doubles
    scale: Doubles
    layout: LipLayout | None

    def targets(self, clips: Clips, settings: Preparing) -> Sequence[Doubles]:
        """Return each clip's weights, with a row for each of `frame_times(duration, rate)`."""
        shapes = _without_drift(clips, _without_head(clips, settings), settings.mean_reach)
        return self.scaled(_smooth_weights(clips, shapes, self.shapes, settings))

    def scaled(self, weights: Sequence[Doubles]) -> Sequence[Doubles]:
        return Lazy(lambda part: (part - self.centre) / self.scale, weights)

    def mouth(self, weights: Doubles) -> Doubles:
        """Turn weights of shape (frames, components) back into pose-free lips, or channels."""
        shapes = self.shapes.shapes(weights * self.scale + self.centre)
        return self.layout.without_pose(shapes) if self.layout else shapes

    def save(self, folder: Path) -> None:
        mean, basis = self.shapes
        np.savez(folder / FILE, mean=mean, basis=basis, centre=self.centre, scale=self.scale)

    @staticmethod
    def load(folder: Path, columns: Sequence[str]) -> Preparation:
        mean, basis, centre, scale = read_arrays(folder / FILE, "mean", "basis", "centre", "scale")
        return Preparation(ShapeModel(mean, basis), centre, scale, LipLayout.of(columns))


class Prepared(NamedTuple):
    preparation: Preparation
    targets: Sequence[Doubles]
    """As `Preparation.targets` gives them, from the disk. Still channels can make them fewer than
    `components`."""


def outliers(clips: Clips, settings: Preparing) -> Mask:
    """Find the clips with gross tracking errors, whose mean shape is far from the usual one."""
    if len(clips) < _FEWEST_CLIPS_TO_COMPARE:
        return np.zeros(len(clips), bool)
    means = _means(_without_head(clips, settings))
    distances = np.linalg.norm(means - np.median(means, axis=0), axis=1)
    return np.asarray(distances > settings.outlier_factor * np.median(distances) + 1e-9)


def prepare(clips: Clips, settings: Preparing) -> Prepared:
    """Learn the preparation from the training clips, and apply it to them."""
    shapes = _without_drift(clips, _without_head(clips, settings), settings.mean_reach)
    model = moving_components(covariance_of(_values(shapes)), settings.components, 1e-6)
    weights = _smooth_weights(clips, shapes, model, settings)
    covariance, layout = covariance_of(weights), LipLayout.of(clips.mouths[0].columns)
    preparation = Preparation(model, covariance.mean, DEVIATIONS * covariance.deviations, layout)
    return Prepared(preparation, preparation.scaled(weights))


def _values(motions: Sequence[Motion]) -> Sequence[Doubles]:
    return Lazy(lambda motion: motion.values, motions)


def _means(shapes: Sequence[Motion]) -> Doubles:
    return np.array(each(lambda part: part.values.mean(axis=0), shapes))


def _without_head(clips: Clips, settings: Preparing) -> Sequence[Motion]:
    layout = LipLayout.of(clips.mouths[0].columns) if clips else None
    if layout is None or settings.head_movement == "corners":
        return clips.mouths
    steadied = (_by_pca if settings.head_movement == "pca" else _by_landmarks)(clips, layout)
    return Lazy(lambda clip: clip.mouth._replace(values=steadied(clip.points)), clips)


def _by_pca(clips: Clips, layout: LipLayout) -> Callable[[Motion], Doubles]:
    lips = layout.columns
    leading = covariance_of(Lazy(lambda clip: clip.points.select(lips).values, clips)).principal(2)
    return lambda points: without_leading_shifts(points.select(lips).values, layout, leading)


def _by_landmarks(clips: Clips, layout: LipLayout) -> Callable[[Motion], Doubles]:
    shared = reduce(set.intersection, (set(clip.points.columns) for clip in clips))
    lips, rigid = layout.columns, rigid_columns(sorted(shared))
    if len(rigid) < 4:
        cause = "head_movement = landmarks needs two points named eye... or nose... in every clip"
        raise VisemicError(cause, remedy="Use corners or pca.")
    sums = reduce(np.add, (summed_landmarks(c.points.select(rigid).values) for c in clips))
    return lambda points: in_head_frame(
        points.select(lips).values, points.select(rigid).values, sums
    )


def _without_drift(clips: Clips, shapes: Sequence[Motion], reach: int) -> Sequence[Motion]:
    """Move each clip by its neighbours' offset from the whole (adaptive mean normalisation)."""
    if not reach or not clips:
        return shapes
    order, means = np.argsort([speech.name for speech in clips.speeches]), _means(shapes)
    drift = np.empty_like(means)
    drift[order] = running_mean(means[order], reach) - means.mean(axis=0)

    def moved(number: int) -> Motion:
        part = shapes[number]
        return part._replace(values=part.values - drift[number])

    return Lazy(moved, range(len(shapes)))


def _smooth_weights(
    clips: Clips, shapes: Sequence[Motion], model: ShapeModel, settings: Preparing
) -> Sequence[Doubles]:
    """Filter after upsampling: at 25 frames a second, 12.5 Hz is the highest frequency there is."""
    spill, rate, cutoff = Spill(clips.folder), settings.rate, settings.cutoff

    def smooth(number: int) -> Place:
        _, times, values = shapes[number]
        wanted = frame_times(clips.speeches[number].duration, rate)
        dense = curves.spline(wanted, times, model.weights(values))
        return spill.put(butterworth(dense, cutoff, rate) if cutoff else dense)

    return Lazy(spill.get, each(smooth, range(len(clips))))
