from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles, Floats, Indices

class NameIndex:
    def __init__(self, names: Iterable[str]) -> None: ...
    def match(self, patterns: Iterable[str], threads: int) -> NDArray[np.uint64]: ...

def transposed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]: ...
def cluster(
    models: object,
    tasks: Sequence[object],
    answers: NDArray[np.uint64],
    questions: int,
    threads: int,
) -> list[tuple[Indices, Indices, Doubles]]: ...
def link_furthest(
    distances: Floats, occupancies: Doubles, threshold: float, groups: int, least_occupancy: float
) -> Indices: ...
def add_gaussian_distances(
    means: Floats, variances: Floats, scale: float, distances: Floats, threads: int
) -> None: ...
