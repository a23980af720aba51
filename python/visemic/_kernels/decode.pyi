from collections.abc import Sequence

from visemic.arrays import Floats

# node, state, start, end, score, the score of the link to the node
_Visit = tuple[int, int, int, int, float, float]
# found, finished, visits, score, beam, active models, fewest frames
_Outcome = tuple[bool, bool, list[_Visit], float, float, float, int]

class EmptyLoopError(Exception):
    args: tuple[int]  # a node on the loop

class Graph: ...

class Decoder:
    def __init__(self, models: object, undefined: float, threads: int) -> None: ...
    def graph(
        self,
        models: list[int],
        scores: list[float],
        sources: list[int],
        targets: list[int],
        link_scores: list[float],
    ) -> Graph: ...
    def decode(
        self,
        graphs: Sequence[Graph],
        frames: Sequence[Floats],
        beams: object,
        states: bool,
        partial: bool,
    ) -> list[_Outcome]: ...
