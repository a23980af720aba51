"""Random sentences from a word network."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from visemic.arrays import starts_of
from visemic.errors import HtkError
from visemic.hmm.network import Network

MOST_STEPS = 1_000_000


class SampledSentence(NamedTuple):
    words: list[str]
    log_probability: float
    """By the network's scores. Arcs from a node that has none are equally likely."""


def random_sentences(network: Network, draw: Random) -> Iterator[SampledSentence]:
    """Yield sentences without end, leaving each node by an arc in proportion to its probability."""
    words, start, end = network.words, network.start, network.end
    order = np.argsort(network.sources, kind="stable")
    sources, scores = network.sources[order], network.log_probabilities[order]
    counts = np.bincount(sources, minlength=len(words))
    scores = np.where(np.bincount(sources, scores != 0)[sources], scores, -np.log(counts[sources]))
    best = np.full(len(words), -np.inf)
    np.maximum.at(best, sources, scores)
    sums = [0.0, *np.cumsum(np.exp(scores - best[sources])).tolist()]
    firsts, targets = starts_of(counts).tolist(), network.targets[order].tolist()
    logarithms = scores.tolist()

    def sentence() -> SampledSentence:
        node, said, total = start, [], 0.0
        for _ in range(MOST_STEPS):
            if word := words[node]:
                said.append(word)
            if node == end:
                return SampledSentence(said, total)
            first, last = firsts[node], firsts[node + 1]
            arc = bisect(sums, draw.uniform(sums[first], sums[last]), first + 1, last) - 1
            node, total = targets[arc], total + logarithms[arc]
        cause = f"a sentence had not ended after {MOST_STEPS} nodes"
        raise HtkError(3420, cause, remedy="Give every loop a likely way out.")

    while True:
        yield sentence()
