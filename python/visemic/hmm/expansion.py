"""Expanding a network of words into a network of models."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from visemic.errors import VisemicError
from visemic.hmm.lexicon import BOUNDARY, Entry, Lexicon
from visemic.hmm.network import Network

JUNCTION, WORD_END = -1, -2
"""What a node holds instead of a model."""
START, END = 0, 1


class Scales(NamedTuple):
    """What is added to a path for each word, beside its models' log likelihood."""

    grammar: float = 1.0
    """-s: times the network's log probability."""
    pronunciation: float = 1.0
    """-r: times the pronunciation's log probability."""
    penalty: float = 0.0
    """-p"""


class WordGraph(NamedTuple):
    """A word network in the form that is expanded."""

    entries: list[list[Entry] | None]
    """For each node, its pronunciations, or None for a null node."""
    arcs: list[list[tuple[int, float]]]
    """For each node, those it leads to. The last node is a null one, the end."""
    start: int

    @staticmethod
    def of_sentence(words: Sequence[str], lexicon: Lexicon) -> WordGraph:
        arcs = [[(node + 1, 0.0)] for node in range(len(words))]
        return WordGraph([*map(lexicon.entries, words), None], [*arcs, []], 0)

    @staticmethod
    def of_network(network: Network, lexicon: Lexicon) -> WordGraph:
        entries = [None if word is None else lexicon.entries(word) for word in network.words]
        for node, variant in enumerate(network.variants or ()):
            if variant and (ways := entries[node]):
                if variant > len(ways):
                    cause = f"the network asks for pronunciation {variant} of {ways[0].word}"
                    raise VisemicError(8220, cause, remedy="Add it to the dictionary.")
                entries[node] = [ways[variant - 1]]
        arcs: list[list[tuple[int, float]]] = [[] for _ in range(len(entries) + 1)]
        columns = network.sources, network.targets, network.log_probabilities
        for source, target, score in zip(*(column.tolist() for column in columns), strict=True):
            arcs[source].append((target, score))
        arcs[network.end].append((len(entries), 0.0))
        return WordGraph([*entries, None], arcs, network.start)

    def contexts(self) -> tuple[list[set[str]], list[set[str]]]:
        """Return for each node the context phones that can come first in it, and after it."""
        firsts = [{e.contexts[0] for e in ways or () if e.contexts} for ways in self.entries]
        follows: list[set[str]] = [set() for _ in firsts]
        sources: list[list[int]] = [[] for _ in firsts]
        for node, arcs in enumerate(self.arcs):
            for target, _ in arcs:
                sources[target].append(node)
        clear = [ways is None or not all(e.contexts for e in ways) for ways in self.entries]
        firsts[-1].add(BOUNDARY)
        changed = list(range(len(firsts)))
        while changed:
            node = changed.pop()
            for source in sources[node]:
                follows[source] |= firsts[node]
                if clear[source] and not firsts[source] >= firsts[node]:
                    firsts[source] |= firsts[node]
                    changed.append(source)
        return firsts, follows


class Expansion:
    """The nodes and links of a model network, from START to END.

    Where contexts cross words, a word is entered at a different node for each pair of phones that
    can meet there, and its first and last models are repeated for each context they can have.
    """

    def __init__(self, words: WordGraph, lexicon: Lexicon, scales: Scales) -> None:
        self.models = [JUNCTION, JUNCTION]
        self.scores = [0.0, 0.0]
        self.sources: list[int] = []
        self.targets: list[int] = []
        self.link_scores: list[float] = []
        self.word_ends: dict[int, Entry] = {}
        self._words, self._lexicon, self._scales = words, lexicon, scales
        no_contexts = [{BOUNDARY}] * len(words.entries)
        self._firsts, self._follows = (
            words.contexts() if lexicon.crosses_words else (no_contexts, no_contexts)
        )
        self._entrances = {(len(words.entries) - 1, BOUNDARY, BOUNDARY): END}
        self._shared: dict[tuple[int, ...], list[int]] = {}
        # Nodes whose links are yet to be made, with the word's arcs and the phones that meet.
        self._open = [(START, [(words.start, 0.0)], BOUNDARY, sorted(self._firsts[words.start]))]
        while self._open:
            self._link_onwards(*self._open.pop())
        lexicon.check()

    def _link_onwards(
        self, source: int, arcs: list[tuple[int, float]], left: str, rights: list[str]
    ) -> None:
        entrances, firsts, scale = self._entrances, self._firsts, self._scales.grammar
        targets, scores = [], []
        for node, score in arcs:
            for right in rights:
                if right in firsts[node]:
                    if (target := entrances.get(key := (node, left, right))) is None:
                        target = entrances[key] = self._entrance(*key)
                    targets.append(target)
                    scores.append(score * scale)
        self._link(source, targets, scores)

    def _entrance(self, node: int, left: str, first: str) -> int:
        """Make the way into a word node for paths on which `left` is followed by `first`."""
        entries, arcs = self._words.entries[node], self._words.arcs[node]
        if entries is None:
            if not arcs:
                return END
            self._open.append((len(self.models), arcs, left, [first]))
            return self._node(JUNCTION)
        heads = []
        for number, entry in enumerate(entries):
            if not entry.contexts:
                if first in self._follows[node]:
                    heads += self._chain(entry.before, [self._word_end(node, entry, left, [first])])
            elif entry.contexts[0] == first:
                heads += self._in_context(node, number, entry, left)
        return heads[0] if len(heads) == 1 else self._chain([JUNCTION], heads)[0]

    def _in_context(self, node: int, number: int, entry: Entry, left: str) -> list[int]:
        phones, shared = entry.contexts, self._shared
        if len(phones) == 1:
            return self._chain(entry.before, self._tails(node, entry, left))
        if (node, number) not in shared:
            shared[node, number] = self._chain(entry.inside, self._tails(node, entry, phones[-2]))
        model = self._lexicon.model(left, phones[0], phones[1])
        if (node, number, model) not in shared:
            shared[node, number, model] = self._chain([*entry.before, model], shared[node, number])
        return shared[node, number, model]

    def _tails(self, node: int, entry: Entry, left: str) -> list[int]:
        """Make a word's last model, and what follows it, for each model that phone can need."""
        phone = entry.contexts[-1]
        rights_of: dict[int, list[str]] = {}
        for right in sorted(self._follows[node]):
            rights_of.setdefault(self._lexicon.model(left, phone, right), []).append(right)
        return [
            self._chain([model, *entry.after], [self._word_end(node, entry, phone, rights)])[0]
            for model, rights in rights_of.items()
        ]

    def _word_end(self, node: int, entry: Entry, left: str, rights: list[str]) -> int:
        scales = self._scales
        score = scales.penalty + scales.pronunciation * math.log(entry.spoken.probability)
        end = self._node(WORD_END, score)
        self.word_ends[end] = entry
        self._open.append((end, self._words.arcs[node], left, rights))
        return end

    def _chain(self, models: Sequence[int], successors: list[int]) -> list[int]:
        """Make models in a row that lead to `successors`, and return where to enter them."""
        if not models:
            return successors
        first, last = len(self.models), len(self.models) + len(models) - 1
        self.models += models
        self.scores += [0.0] * len(models)
        self.sources += range(first, last)
        self.targets += range(first + 1, last + 1)
        self.link_scores += [0.0] * (last - first)
        self._link(last, successors, [0.0] * len(successors))
        return [first]

    def _node(self, model: int, score: float = 0.0) -> int:
        self.models.append(model)
        self.scores.append(score)
        return len(self.models) - 1

    def _link(self, source: int, targets: list[int], scores: list[float]) -> None:
        self.sources += [source] * len(targets)
        self.targets += targets
        self.link_scores += scores
