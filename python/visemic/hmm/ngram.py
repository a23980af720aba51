"""Back-off n-gram language models, and rescoring lattices with them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import NamedTuple

import numpy as np

from visemic._kernels import lattice as kernels
from visemic.arrays import Doubles, Indices, indices
from visemic.errors import HtkError, listing
from visemic.hmm.lattice import NULL, Lattice


class Grams(NamedTuple):
    """The n-grams of one order, with base-10 logarithms as in an ARPA file."""

    words: Indices
    """Shape (n-grams, n). The unigrams are 0, 1, 2..."""
    log_probabilities: Doubles
    backoffs: Doubles


class Ngram:
    def __init__(self, vocabulary: list[str], orders: Iterable[Grams]) -> None:
        self._numbers = {word: number for number, word in enumerate(vocabulary)}
        self._kernel = kernels.Ngram()
        for words, *logarithms in orders:
            self._kernel.add_order(words, *(column * math.log(10) for column in logarithms))

    def rescored(
        self, lattice: Lattice, start: str = "<s>", aliases: Mapping[str, str] | None = None
    ) -> Lattice:
        """Replace the language scores, copying each node for every context that matters.

        The `start` word costs nothing. `aliases` has the model's names for the lattice's words.
        """
        names = list(map((aliases or {}).get, lattice.names, lattice.names))
        words = indices([*map(self._numbers.get, names, repeat(NULL)), NULL])[lattice.words]
        if (unknown := (words == NULL) & (lattice.words != NULL)).any():
            missing = listing([names[word] for word in np.unique(lattice.words[unknown])])
            remedy = "Add the words. STARTWORD and ENDWORD name the ends of a lattice's sentences."
            raise HtkError(8150, f"the language model lacks {missing}", remedy=remedy)
        graph = words, lattice.sources, lattice.targets
        nodes, arcs, sources, targets, scores = self._kernel.expand(
            graph, self._numbers.get(start, NULL)
        )
        return lattice.copies(nodes, arcs, sources, targets)._replace(language=scores)
