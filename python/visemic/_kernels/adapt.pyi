from visemic.arrays import Doubles

def maximise_rows(
    inverses: Doubles,
    linear: Doubles,
    occupancy: float,
    sweeps: int,
    transform: Doubles,
    cofactors: Doubles,
) -> None:
    """Improve `transform` in place; see cpp/adapt/rows.simd.hpp."""
