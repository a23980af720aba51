"""Between a mouth's own columns and the features that HMMs model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.mouth.distances import to_distances
from visemic.mouth.motion import frame_times, interpolate
from visemic.mouth.shapes import ShapeModel
from visemic.parallel.spill import Lazy
from visemic.talker.corpus.clips import Clips
from visemic.talker.corpus.covariance import covariance_of, moving_components
from visemic.talker.folder import npz_bytes, read_arrays

CODING = "coding.npz"
_ARRAYS = ("columns", "mean", "basis", "by_distances", "rate")


class Coding(NamedTuple):
    columns: tuple[str, ...]
    inverse: ShapeModel
    """The linear transform from features back to the columns."""
    by_distances: bool
    """Whether the features are Arb's distances, rather than principal components."""
    rate: float
    """Frames of features a second."""

    @staticmethod
    def learn(clips: Clips, rate: float, components: int = 0) -> Coding:
        """Fit a coding. With 0 components, lips get distances and channels every component."""
        columns, shapes = clips.mouths[0].columns, Lazy(lambda mouth: mouth.values, clips.mouths)
        if (layout := LipLayout.of(columns)) and not components:
            joint = covariance_of(
                shapes, lambda lips: np.hstack([to_distances(lips, layout), lips])
            )
            moving_components(joint, 1, 0)
            return Coding(columns, joint.regressed(len(joint.mean) - len(columns)), True, rate)
        model = moving_components(covariance_of(shapes), components or len(columns), 1e-4)
        return Coding(columns, model, False, rate)

    @staticmethod
    def read(path: Path) -> Coding:
        columns, mean, basis, by_distances, rate = read_arrays(path, *_ARRAYS)
        inverse = ShapeModel(mean, basis)
        return Coding(tuple(map(str, columns)), inverse, bool(by_distances), float(rate))

    def archive(self) -> bytes:
        """Return the file that `read` takes."""
        values = (self.columns, *self.inverse, self.by_distances, self.rate)
        return npz_bytes(**dict(zip(_ARRAYS, values, strict=True)))

    @property
    def size(self) -> int:
        return len(self.inverse.basis)

    def features(self, mouth: Doubles) -> Doubles:
        layout = LipLayout.of(self.columns) if self.by_distances else None
        return to_distances(mouth, layout) if layout else self.inverse.weights(mouth)

    def frames(self, clips: Clips) -> Sequence[Doubles]:
        """Return each clip's features, upsampled to `rate`."""

        def upsampled(clip: int) -> Doubles:
            _, times, mouth = clips.mouths[clip]
            wanted = frame_times(clips.speeches[clip].duration, self.rate)
            return interpolate(wanted, times, self.features(mouth))

        return Lazy(upsampled, range(len(clips)))

    def mouth(self, features: Doubles) -> Doubles:
        return self.inverse.shapes(features)
