"""Hofer and Richmond's data preparation: from clips to a few smooth shape weights, and back.

    preparation, clips, targets = prepare(data.clips, settings, reporter)
    preparation.save(folder)
    ...
    mouth = Preparation.load(folder, columns).mouth(generated_weights)

Held-out clips go through `preparation.targets(clips, settings)`.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from visemic.arrays import Doubles, Mask
from visemic.errors import VisemicError, listing
from visemic.mouth import head
from visemic.mouth.contours import LipLayout
from visemic.mouth.motion import frame_times
from visemic.mouth.shapes import ShapeModel
from visemic.report import SILENT, Reporter
from visemic.signal.smoothing import butterworth, running_mean
from visemic.talker.clips import Clip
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

_DEVIATIONS = 4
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
    """The way between shapes and their weights, which have mean 0 and deviation 1/4."""

    shapes: ShapeModel
    centre: Doubles
    scale: Doubles
    layout: LipLayout | None

    def targets(self, clips: Sequence[Clip], settings: Preparing) -> list[Doubles]:
        """Return each clip's weights, with a row for each of `frame_times(duration, rate)`."""
        shapes = _without_drift(clips, _without_head(clips, settings), settings.mean_reach)
        weights = _smooth_weights(clips, shapes, self.shapes, settings)
        return [(part - self.centre) / self.scale for part in weights]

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
    clips: list[Clip]
    """Those without gross tracking errors."""
    targets: list[Doubles]
    """As `Preparation.targets` gives them. Still channels can make them fewer than `components`."""


def prepare(clips: Sequence[Clip], settings: Preparing, reporter: Reporter = SILENT) -> Prepared:
    """Learn the preparation from the training clips, and apply it to them."""
    sound = _well_tracked(_without_head(clips, settings), settings.outlier_factor)
    if dropped := [clip.speech.name for clip, ok in zip(clips, sound, strict=True) if not ok]:
        reporter.notice(f"left out (gross tracking errors): {listing(dropped, 20)}")
    kept = [clip for clip, ok in zip(clips, sound, strict=True) if ok]
    shapes = _without_drift(kept, _without_head(kept, settings), settings.mean_reach)
    model = _moving_components(np.concatenate(shapes), settings.components)
    weights = _smooth_weights(kept, shapes, model, settings)
    every = np.concatenate(weights)
    centre, scale = every.mean(axis=0), _DEVIATIONS * every.std(axis=0)
    preparation = Preparation(model, centre, scale, LipLayout.of(kept[0].mouth.columns))
    return Prepared(preparation, kept, [(part - centre) / scale for part in weights])


def _without_head(clips: Sequence[Clip], settings: Preparing) -> list[Doubles]:
    layout = LipLayout.of(clips[0].mouth.columns) if clips else None
    if layout is None or settings.head_movement == "corners":
        return [clip.mouth.values for clip in clips]
    lips = np.concatenate([clip.points.select(layout.columns).values for clip in clips])
    if settings.head_movement == "pca":
        still = head.without_leading_shifts(lips, layout)
    else:
        still = head.in_head_frame(lips, _landmarks(clips))
    return np.split(still, np.cumsum([len(clip.points.times) for clip in clips[:-1]], dtype=int))


def _landmarks(clips: Sequence[Clip]) -> Doubles:
    shared = set.intersection(*(set(clip.points.columns) for clip in clips))
    columns = head.rigid_columns(sorted(shared))
    if len(columns) < 4:
        cause = "head_movement = landmarks needs two points named eye... or nose... in every clip"
        raise VisemicError(0, cause, remedy="Use corners or pca.")
    return np.concatenate([clip.points.select(columns).values for clip in clips])


def _well_tracked(shapes: list[Doubles], factor: float) -> Mask:
    """Compare each clip's mean shape with the corpus's usual one."""
    if len(shapes) < _FEWEST_CLIPS_TO_COMPARE:
        return np.ones(len(shapes), bool)
    means = np.array([part.mean(axis=0) for part in shapes])
    distances = np.linalg.norm(means - np.median(means, axis=0), axis=1)
    return np.asarray(distances <= factor * np.median(distances) + 1e-9)


def _without_drift(clips: Sequence[Clip], shapes: list[Doubles], reach: int) -> list[Doubles]:
    """Adaptive mean normalisation: move each clip by its neighbourhood's offset from the whole."""
    if not reach or not clips:
        return shapes
    order = np.argsort([clip.speech.name for clip in clips])
    means = np.array([part.mean(axis=0) for part in shapes])
    drift = np.empty_like(means)
    drift[order] = running_mean(means[order], reach) - means.mean(axis=0)
    return [part - offset for part, offset in zip(shapes, drift, strict=True)]


def _moving_components(shapes: Doubles, count: int) -> ShapeModel:
    model = ShapeModel.principal(shapes, count)
    spread = model.weights(shapes).std(axis=0)
    moving = spread > max(1e-6 * spread[0], 1e-9 * np.abs(model.mean).max())
    if not moving.any():
        raise VisemicError(0, "the mouth never moves in the corpus", remedy="Check the tracking.")
    return model._replace(basis=model.basis[moving])


def _smooth_weights(
    clips: Sequence[Clip], shapes: list[Doubles], model: ShapeModel, settings: Preparing
) -> list[Doubles]:
    """Filter after upsampling: at 25 frames a second, 12.5 Hz is the highest frequency there is."""
    from scipy.interpolate import make_interp_spline

    result = []
    for clip, part in zip(clips, shapes, strict=True):
        times, rate = clip.mouth.times, settings.rate
        spline = make_interp_spline(times, model.weights(part), k=min(3, len(times) - 1))
        dense = np.asarray(
            spline(frame_times(clip.speech.duration, rate).clip(times[0], times[-1]))
        )
        result.append(butterworth(dense, settings.cutoff, rate) if settings.cutoff else dense)
    return result
