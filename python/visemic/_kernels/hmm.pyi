from collections.abc import Sequence

from visemic.arrays import Doubles, Floats, Indices

def instruction_set() -> str: ...
def gconsts(models: object, gaussians: Indices, threads: int) -> Doubles: ...
def k_means(frames: Floats, count: int, threads: int) -> Indices: ...
def update_gaussians(
    models: object,
    accumulators: object,
    streams: Indices,
    floors: object,
    means: bool,
    variances: bool,
    threads: int,
) -> int: ...

class Trellis:
    def __init__(
        self,
        models: object,
        options: object,
        accumulators: object,
        threads: int,
        undefined: float,
        trained: object,
        two_models: bool,
    ) -> None: ...
    def run(
        self, batch: Sequence[object]
    ) -> list[tuple[bool, bool, float, int, Doubles | None, float]]: ...
