from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Floats

class Framer:
    def __init__(
        self, window: Doubles, shift: int, fft_size: int, remove_mean: bool, preemphasis: float
    ) -> None: ...

class Filters:
    def __init__(
        self,
        weights: Doubles,
        power: bool,
        raw_energy: bool,
        logarithmic: bool,
        transform: Floats | None,
    ) -> None: ...
    def apply(self, framer: Framer, samples: ArrayLike, threads: int) -> tuple[Floats, Floats]: ...

def mel_cepstra(
    framer: Framer,
    samples: Floats,
    synthesis: Floats,
    fit: Floats,
    moments: Floats,
    flat: Floats,
    floor: float,
    threads: int,
) -> Floats: ...
def solve_prediction(autocorrelations: Doubles) -> tuple[Doubles, Doubles, Doubles]: ...
def prediction_cepstra(filters: Doubles, size: int) -> Doubles: ...
