"""Word networks: the word sequences that a recogniser may choose from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, indices
from visemic.errors import HtkError

NULL_WORD = "!NULL"
MAX_NETWORK_SIZE = 20_000_000
"""The most nodes, and the most arcs, that a grammar or a nest of sub-networks may expand to."""


class Network(NamedTuple):
    """Words are on the nodes. One node has no arc into it, and one has no arc out of it."""

    words: list[str | None]
    """Each node's word, or None for a null node."""
    sources: Indices
    """For each arc, the node that it leaves."""
    targets: Indices
    log_probabilities: Doubles
    """Natural logarithms; 0 where the network gives none."""
    variants: list[int] | None = None
    """For each node, the one pronunciation it allows, counting from 1, or 0 for any."""

    @staticmethod
    def of(words: Sequence[str | None], arcs: Iterable[tuple[int, int, float]]) -> Network:
        table = np.fromiter(chain.from_iterable(arcs), np.float64).reshape(-1, 3)
        return Network(list(words), indices(table[:, 0]), indices(table[:, 1]), table[:, 2].copy())

    @property
    def start(self) -> int:
        return self._only_node_outside(self.targets, "start nodes (with no arc into them)")

    @property
    def end(self) -> int:
        return self._only_node_outside(self.sources, "end nodes (with no arc out of them)")

    def _only_node_outside(self, nodes: Indices, role: str) -> int:
        found = np.flatnonzero(np.bincount(nodes, minlength=len(self.words)) == 0)
        if len(found) != 1:
            cause = f"the network has {len(found)} {role}: {found[:20].tolist()}"
            raise HtkError(8252, cause, remedy="Give it exactly one, if need be a !NULL node.")
        return int(found[0])


def word_loop(words: Sequence[str], first: str | None = None, last: str | None = None) -> Network:
    """Allow one or more of `words`, all equally likely, between `first` and `last`."""
    log_probability = -float(np.log(len(words)))
    start, fork, join, end = 0, 1, len(words) + 2, len(words) + 3
    arcs = [(start, fork, 0.0), (join, fork, 0.0), (join, end, 0.0)]
    arcs += [(fork, node, log_probability) for node in range(2, join)]
    arcs += [(node, join, 0.0) for node in range(2, join)]
    return Network.of([first, None, *words, None, last], arcs)
