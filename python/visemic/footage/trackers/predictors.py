"""Linear predictors, the kind of tracker that Hofer and Richmond used.

Support pixels are scattered around the points. Their differences from a reference, times a matrix,
give every point's displacement. Each step in the cascade looks closer than the last.
"""

import numpy as np

from visemic.arrays import Floats, indices
from visemic.footage.trackers.cascade import Support, TrackerKind
from visemic.mouth.pictures import Points, as_points

_STEPS = ((18, 2, 200), (12, 1, 300), (8, 1, 300), (6, 0, 400))
"""The scatter in pixels, the level of resolution, and the number of support pixels."""
_RIDGE = 0.3


def _supports(usual: Points, random: np.random.Generator) -> list[Support]:
    return [
        Support(
            indices(np.arange(count) % len(usual)),
            as_points(random.normal(0, scatter, 2 * count)),
            level,
        )
        for scatter, level, count in _STEPS
    ]


def _regression(pixels: Floats, displacements: Floats) -> Floats:
    scatter = pixels.T @ pixels
    scatter[np.diag_indices_from(scatter)] += _RIDGE * len(pixels)
    return np.asarray(np.linalg.solve(scatter, pixels.T @ displacements), np.float32)


PREDICTORS = TrackerKind(_supports, _regression, rigid=False)
