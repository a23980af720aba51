"""Word lattices: the timed and scored hypotheses for one utterance, and their best paths."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

import numpy as np

from visemic._kernels import lattice as kernels
from visemic.arrays import Doubles, Indices, Offsets, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.network import Network

NULL = -1


class Scales(NamedTuple):
    """What is added to a path for each word, beside its models' log likelihood."""

    grammar: float = 1.0
    """-s: times the network's log probability."""
    pronunciation: float = 1.0
    """-r: times the pronunciation's log probability."""
    penalty: float = 0.0
    """-p"""


class Lattice(NamedTuple):
    """A node is the end of a word, and each arc into it is one way of saying that word.

    Paths run from the first node to the last. Arcs lead to later nodes, and are in order of their
    targets; `ordered` makes that so. Scores are unscaled natural logarithms.
    """

    names: list[str]
    words: Indices
    """For each node, an index into `names`, or NULL."""
    variants: Indices
    """For each node, its pronunciation, counting from 1, or 0 for any."""
    times: Doubles
    """In seconds."""
    sources: Indices
    targets: Indices
    acoustic: Doubles
    language: Doubles
    pronunciation: Doubles
    alignments: Ragged[np.uint8] | None = None
    """For each arc, the text `:model,seconds,score:model,seconds,score:`, or none."""

    @property
    def graph(self) -> tuple[Indices, Indices, Indices]:
        return self.words, self.sources, self.targets

    def network(self) -> Network:
        """Return what a recogniser needs of it."""
        words = list(map([*self.names, None].__getitem__, self.words.tolist()))
        return Network(words, self.sources, self.targets, self.language, self.variants.tolist())

    def scores(self, scales: Scales, acoustic_scale: float = 1.0) -> Doubles:
        """Return what each arc adds to a path."""
        penalties: Doubles = scales.penalty * (self.words[self.targets] != NULL)
        return (
            acoustic_scale * self.acoustic
            + scales.grammar * self.language
            + scales.pronunciation * self.pronunciation
            + penalties
        )

    def best_paths(self, scores: Doubles, count: int = 1) -> list[list[int]]:
        """Return the arcs of the best paths that have different words, the best first."""
        return kernels.best_paths(self.graph, scores, count)

    def path_count(self) -> float:
        return kernels.count_paths(self.graph)

    def pruned(self, scores: Doubles, beam: float, arcs_a_second: float = 0) -> Lattice:
        """Keep the paths within `beam` of the best, narrowing it to meet a limit on the arcs."""
        losses = kernels.arc_losses(self.graph, scores)
        keep = losses <= beam
        if arcs_a_second and (most := int(arcs_a_second * self.times[-1])) < keep.sum():
            keep = (losses < np.partition(losses, most)[most]) | (losses == 0)
        arcs = np.flatnonzero(keep)
        return self._renumbered(np.flatnonzero(np.bincount(np.r_[0, self.targets[arcs]])), arcs)

    def ordered(self) -> Lattice:
        if (self.sources < self.targets).all() and (self.targets[:-1] <= self.targets[1:]).all():
            return self
        nodes = kernels.topological_order(len(self.words), self.sources, self.targets)
        if len(nodes) < len(self.words):
            remedy = "Give a lattice that a recogniser wrote, not a network."
            raise HtkError(8690, "the lattice has a loop", remedy=remedy)
        return self._renumbered(nodes, np.argsort(np.argsort(nodes)[self.targets], kind="stable"))

    def copies(
        self, nodes: Indices | Offsets, arcs: Indices | Offsets, sources: Indices, targets: Indices
    ) -> Lattice:
        """Return a lattice of copies of some nodes and arcs, joined in a new way."""
        return Lattice(
            self.names,
            self.words[nodes],
            self.variants[nodes],
            self.times[nodes],
            sources,
            targets,
            self.acoustic[arcs],
            self.language[arcs],
            self.pronunciation[arcs],
            self.alignments and self.alignments.take(arcs),
        )

    def _renumbered(self, nodes: Indices | Offsets, arcs: Offsets) -> Lattice:
        numbers = np.full(len(self.words), NULL, np.int32)
        numbers[nodes] = np.arange(len(nodes))
        return self.copies(nodes, arcs, numbers[self.sources[arcs]], numbers[self.targets[arcs]])


def numbered_words(words: list[str | None]) -> tuple[list[str], Indices]:
    """Return the `names` and `words` of a lattice."""
    names = list(filter(None, dict.fromkeys(words)))
    numbers = dict(zip([None, *names], count(NULL)))
    return names, indices(list(map(numbers.__getitem__, words)))
