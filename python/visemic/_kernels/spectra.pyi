from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Floats, Indices

class Framer:
    def __init__(
        self, window: Doubles, shift: int, fft_size: int, remove_mean: bool, preemphasis: float
    ) -> None: ...

def filter_spectra(
    framer: Framer,
    samples: ArrayLike,
    weights: Floats,
    first: Indices,
    end: Indices,
    power: bool,
    raw_energy: bool,
    threads: int,
) -> tuple[Floats, Floats]: ...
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
