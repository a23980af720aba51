"""Static features with their deltas, under the windows of parameter generation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles

WINDOWS: list[list[float]] = [[1], [-0.5, 0, 0.5], [1, -2, 1]]
"""The static, delta and delta-delta windows."""


def with_dynamics(statics: Doubles, windows: Sequence[ArrayLike] = WINDOWS) -> Doubles:
    """Apply each window, repeating the first and last frames: the features that `mlpg` takes."""
    return np.hstack([_filtered(statics, np.ravel(taps).tolist()) for taps in windows])


def _filtered(statics: Doubles, taps: Sequence[float]) -> Doubles:
    reach = len(taps) // 2
    padded = np.concatenate([statics[:1]] * reach + [statics] + [statics[-1:]] * reach)
    return np.asarray(sum(tap * padded[lag:][: len(statics)] for lag, tap in enumerate(taps)))
