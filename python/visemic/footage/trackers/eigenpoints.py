"""Covell's eigenpoints, the tracker that Arb et al. used.

One principal component analysis covers a patch of pixels and the points' coordinates together. A
new patch gives the components' weights, and those give the points. The patch is then cut again at
the pose just found.
"""

import numpy as np

from visemic.arrays import Floats
from visemic.footage.trackers.cascade import Support, TrackerKind
from visemic.mouth.pictures import Points, grid

_STEPS = ((36, 32, 4, 2), (30, 24, 3, 1), (26, 18, 2, 1))
"""The patch's half width, half height and spacing in pixels, and the level of resolution."""
_COMPONENTS = 120
_POINT_SHARE = 0.3
"""The coordinates are scaled to have this much variance, relative to the pixels."""
_NOISE = 0.3
"""The variance of a pixel that the components do not explain; the pixels have variance 1."""


def _supports(usual: Points, random: np.random.Generator) -> list[Support]:
    patches = [(grid(width, height, step), level) for width, height, step, level in _STEPS]
    return [Support(np.zeros(len(at), np.int32), at - usual[0], level) for at, level in patches]


def _regression(pixels: Floats, points: Floats) -> Floats:
    """Fit p = P (F'F + s / V)^-1 F' f, for components [F; P] of variances V and pixel noise s."""
    from scipy.linalg import eigh  # slow to import, and only training needs it

    gain = np.sqrt(_POINT_SHARE * ((pixels**2).sum() + 1e-6) / ((points**2).sum() + 1e-6))
    joint = np.hstack([pixels, gain * points])
    size = joint.shape[1]
    variances, components = eigh(
        joint.T @ joint / len(joint), subset_by_index=(size - _COMPONENTS, size - 1)
    )
    of_pixels, of_points = np.split(components.astype(float), [pixels.shape[1]])
    precision = of_pixels.T @ of_pixels + np.diag(_NOISE / np.maximum(variances, 1e-9))
    return np.asarray(of_pixels @ np.linalg.solve(precision, of_points.T) / gain, np.float32)


EIGENPOINTS = TrackerKind(_supports, _regression, rigid=True)
