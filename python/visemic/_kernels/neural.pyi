from visemic.arrays import Floats

COLUMN_MULTIPLE: int
OUTLINE_COSINES: int

def window_products(values: Floats, hop: int, matrix: Floats) -> Floats:
    """Multiply each whole window of the flattened values by a matrix with padded columns."""

def whisper_features(weights: dict[str, Floats], layers: int, spectrogram: Floats) -> Floats:
    """Run Whisper's first layers; see cpp/neural/whisper.simd.hpp."""

class Normaliser:
    """See cpp/neural/causal.hpp."""

    def __init__(self, bands: int, decay: float, quietest: float) -> None: ...
    def inputs(self, powers: Floats) -> Floats: ...

class CausalNetwork:
    """See cpp/neural/causal.hpp. Each filter has `taps`, with padded columns, and a `bias`."""

    def __init__(
        self, filters: tuple[object, ...], inputs: int, dilations: tuple[int, ...]
    ) -> None: ...
    @property
    def steps(self) -> int: ...
    def outputs(self, inputs: Floats) -> Floats: ...
