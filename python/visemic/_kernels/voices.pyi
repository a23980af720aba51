from visemic.arrays import Doubles, Floats, Indices

def suppress_noise(powers: Doubles) -> None: ...

class TextSearch:
    def __init__(
        self,
        columns: Indices,
        transitions: Floats,
        chain_starts: list[int],
        place_starts: list[int],
        edge_costs: list[float],
        skip_cost: float,
        behind: int,
        ahead: int,
    ) -> None: ...
    def advance(self, scores: Floats) -> None: ...
    def finish(self) -> Doubles: ...
