from collections.abc import Callable, Sequence

from visemic.arrays import Doubles, Floats, Indices, Offsets

# found, finished, score, beam, active models, fewest frames, hypotheses
_Outcome = tuple[bool, bool, float, float, float, int, int]
_Spans = tuple[Indices, Indices, Indices, Doubles, Offsets]
_Paths = tuple[Doubles, _Spans, _Spans, _Spans]
_Lattice = tuple[Indices, Indices, Indices, Indices, Doubles, Doubles, _Paths]
_Pronunciations = list[tuple[int, int]]

class EmptyLoopError(Exception):
    args: tuple[int]  # an entry on the loop, or -1

class Graph:
    @property
    def nodes(self) -> int: ...
    @property
    def links(self) -> int: ...

class Decoder:
    def __init__(self, models: object, undefined: float, threads: int) -> None: ...
    def adapt(self, models: object) -> None: ...
    def cross_words(
        self, model_of: Callable[[int, int, int], int], shares_ends: list[bool]
    ) -> None: ...
    def add_entry(
        self,
        contexts: list[int],
        before: list[int],
        inside: list[int],
        after: list[int],
        score: float,
    ) -> None: ...
    def sentence(self, pronunciations: _Pronunciations) -> Graph: ...
    def network(
        self,
        pronunciations: _Pronunciations,
        sources: Indices,
        targets: Indices,
        scores: Doubles,
        start: int,
        end: int,
    ) -> Graph: ...
    def decode(
        self,
        graphs: Sequence[Graph],
        frames: Sequence[Floats],
        settings: object,
        models: bool,
        states: bool,
        words: Indices,
    ) -> tuple[list[_Outcome], _Paths, dict[int, _Lattice]]: ...
