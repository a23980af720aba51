"""Matching many names against patterns, in which * is any run of bytes and ? is any one."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from visemic._kernels import tree as kernels
from visemic.arrays import Indices, Mask, indices
from visemic.parallel.threads import thread_count

Bits = NDArray[np.uint64]
"""Bit i of a row is bit i % 64 of its word i // 64."""


def unpacked(bits: Bits, count: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._index = kernels.NameIndex(self.names)

    def bits(self, patterns: Iterable[str]) -> Bits:
        """Return a row for each pattern, with a bit for each name."""
        return self._index.match(patterns, thread_count())

    def find(self, patterns: Iterable[str]) -> Indices:
        """Return the names that match the first pattern, then those of the second, and so on."""
        bits = self.bits(patterns)
        rows, words = bits.nonzero()
        found, places = unpacked(bits[rows, words, None], 64).nonzero()
        return indices(64 * words[found] + places)

    def answers(self, questions: Sequence[Sequence[str]]) -> Bits:
        """Return a row for each group of patterns, with a bit for each name that any matches."""
        rows: dict[str, int] = {}
        groups = [[rows.setdefault(pattern, len(rows)) for pattern in group] for group in questions]
        bits = self.bits(rows)
        result = np.empty((len(groups), bits.shape[1]), np.uint64)
        for answer, group in zip(result, groups, strict=True):
            np.bitwise_or.reduce(bits[group], out=answer)
        return result

    def answers_by_name(self, questions: Sequence[Sequence[str]]) -> Bits:
        """Return a row for each name, with a bit for each group of patterns."""
        return kernels.transposed(self.answers(questions))[: len(self.names)]
