"""Regular expressions over words, and the networks that they stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from visemic.arrays import Indices, Ragged, indices, starts_of
from visemic.errors import HtkError
from visemic.hmm.network import MAX_NETWORK_SIZE, NULL_WORD, Network


class Chain(NamedTuple):
    parts: Sequence[Expression]


class Choice(NamedTuple):
    parts: Sequence[Expression]


class Repeat(NamedTuple):
    part: Expression
    optional: bool
    loops: bool


class WordPairs(NamedTuple):
    """Words with the indices of those that may follow each, come first and come last."""

    words: list[str]
    followers: list[list[int]]
    first: list[int]
    last: list[int]


Expression = str | Chain | Choice | Repeat | WordPairs


class _Edges(NamedTuple):
    """The nodes with which an expression can start and finish, and whether it can be empty."""

    first: list[int]
    last: list[int]
    empty: bool


class _Builder:
    """Makes a node for each word, and finds the nodes that can follow it (Glushkov's method).

    Null nodes only ever join words, so no grammar gives a loop that consumes nothing.
    """

    def __init__(self) -> None:
        self.words: list[str | None] = []
        self.groups: list[list[int]] = []
        self.next_groups: defaultdict[int, list[int]] = defaultdict(list)
        self.runs: list[int] = []
        """The first and last node of each run in which only the next node follows each."""
        self.work = 0

    def node(self, word: str | None) -> int:
        self.words.append(word)
        return len(self.words) - 1

    def nodes(self, words: Sequence[Expression]) -> range:
        self.words += cast(Sequence[str], words)
        return range(len(self.words) - len(words), len(self.words))

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_NETWORK_SIZE:
            cause = f"the grammar needs over {MAX_NETWORK_SIZE} connections"
            raise HtkError(3131, cause, remedy="Use fewer optional words in a row.")

    def join(self, sources: list[int], targets: list[int]) -> None:
        self.spend(len(sources))
        for source in sources:
            self.next_groups[source].append(len(self.groups))
        self.groups.append(targets)

    def add(self, expression: Expression) -> _Edges:
        match expression:
            case str(word):
                nodes = [] if word == NULL_WORD else [self.node(word)]
                return _Edges(nodes, nodes, not nodes)
            case Choice(parts) if _are_words(parts):
                nodes = list(self.nodes(parts))
                return _Edges(nodes, nodes, False)
            case Choice(parts):
                edges = [self.add(part) for part in parts]
                first = [node for part in edges for node in part.first]
                last = [node for part in edges for node in part.last]
                return _Edges(first, last, any(part.empty for part in edges))
            case Repeat(part, optional, loops):
                inner = self.add(part)
                if loops:
                    self.join(inner.last, inner.first)
                return inner._replace(empty=inner.empty or optional)
            case Chain(parts):
                return self._chain(parts)
            case WordPairs(words, followers, first, last):
                nodes = list(self.nodes(words))
                for node, following in zip(nodes, followers, strict=True):
                    self.join([node], list(map(nodes.__getitem__, following)))
                return _Edges([nodes[i] for i in first], [nodes[i] for i in last], False)

    def _chain(self, parts: Sequence[Expression]) -> _Edges:
        if _are_words(parts):
            nodes = self.nodes(parts)
            self.runs += nodes[0], nodes[-1]
            return _Edges([nodes[0]], [nodes[-1]], False)
        whole = _Edges([], [], True)
        for part in map(self.add, parts):
            self.join(whole.last, part.first)
            whole = _Edges(
                whole.first + part.first if whole.empty else whole.first,
                whole.last + part.last if part.empty else part.last,
                whole.empty and part.empty,
            )
        return whole

    def network(self) -> Network:
        """Finish the network. Nodes with the same followers share a null node to save arcs."""
        numbers: dict[tuple[int, ...], int] = {}
        sources = sorted(self.next_groups)
        keys = map(tuple, map(self.next_groups.__getitem__, sources))
        kinds = indices([numbers.setdefault(key, len(numbers)) for key in keys])
        followers, counts = self._followers(list(numbers)), np.bincount(kinds)
        is_shared = counts * followers.lengths > counts + followers.lengths
        null_of_kind = len(self.words) - 1 + is_shared.cumsum()
        shared, via_null, nodes = np.flatnonzero(is_shared), is_shared[kinds], indices(sources)
        forks = np.hstack([nodes[~via_null], null_of_kind[shared]])
        targets = followers.take(np.hstack([kinds[~via_null], shared]))
        sizes, inner = targets.lengths, self._inner_nodes()
        scores = -np.log(np.maximum(sizes, 1)).repeat(sizes)
        return Network(
            self.words + [None] * len(shared),
            indices(np.concatenate([inner, nodes[via_null], indices(forks).repeat(sizes)])),
            indices(np.concatenate([inner + 1, null_of_kind[kinds[via_null]], targets.values])),
            np.hstack([np.zeros(len(inner) + via_null.sum()), scores]),
        )

    def _followers(self, kinds: list[tuple[int, ...]]) -> Ragged[np.int32]:
        """Return, for each tuple of groups, their distinct nodes in rising order."""
        groups, chosen = _ragged(self.groups), _ragged(kinds)
        sizes = groups.lengths[chosen.values]
        self.spend(int(sizes.sum()))
        firsts = np.arange(len(kinds) + 1) * len(self.words)
        pairs = firsts[:-1].repeat(chosen.lengths).repeat(sizes) + groups.take(chosen.values).values
        pairs.sort()
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return Ragged(indices(pairs % len(self.words)), pairs.searchsorted(firsts))

    def _inner_nodes(self) -> Indices:
        marks = np.zeros(len(self.words), np.int8)
        marks[self.runs[::2]] += 1
        marks[self.runs[1::2]] -= 1
        return indices(np.flatnonzero(marks.cumsum()))


def _are_words(parts: Sequence[Expression]) -> bool:
    return set(map(type, parts)) == {str} and NULL_WORD not in parts


def _ragged(rows: Sequence[Sequence[int]]) -> Ragged[np.int32]:
    return Ragged(np.fromiter(chain.from_iterable(rows), np.int32), starts_of(list(map(len, rows))))


def grammar_network(
    expression: Expression, first: str | None = None, last: str | None = None
) -> Network:
    """Build the network, in which all the words that can follow a word are equally likely."""
    builder = _Builder()
    start = builder.node(first)
    edges = builder.add(expression)
    end = builder.node(last)
    builder.join([start], edges.first)
    builder.join([*edges.last, start] if edges.empty else edges.last, [end])
    network = builder.network()
    entered, left = np.zeros((2, len(network.words)), bool)
    entered[start] = entered[network.targets] = left[end] = left[network.sources] = True
    if stranded := [network.words[node] for node in np.flatnonzero(~(entered & left))[:20]]:
        cause = f"nothing leads to, or follows, {', '.join(w or NULL_WORD for w in stranded)}"
        raise HtkError(3131, cause, remedy="Give every word a predecessor and a follower.")
    return network
