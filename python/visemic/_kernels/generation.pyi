from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Floats, Indices, Offsets, Ragged

class Generators:
    def __init__(self, models: object, outputs: object, options: object, threads: int) -> None: ...
    def run(
        self, scripts: Sequence[object]
    ) -> list[tuple[int, list[Floats], list[Floats], list[float], bool]]:
        """Return frames, flat trajectories, flat pdfs, log likelihoods and whether it aligned."""

    def shapes(self) -> list[tuple[int, bool]]:
        """Return each output's dimensions, and whether it has full covariances."""

def likeliest_paths(
    models: object, rows: Indices, may_skip: bool
) -> tuple[Indices, Offsets, list[int]]:
    """Return the paths' values and starts, and the models whose path reaches no exit."""

def fit_durations(means: Ragged[np.float64], variances: ArrayLike, ends: ArrayLike) -> Indices:
    """Fit each utterance's states to the ends that are not negative; any after the last get 0."""

def print_durations(
    names: list[bytes], starts: Offsets, positions: Indices, durations: Indices, means: Floats
) -> bytes: ...
