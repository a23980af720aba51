"""Regular expressions over words, and the networks that they stand for."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, cast

from visemic.errors import VisemicError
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
        self.inner: list[int] = []
        """The nodes that only the next node follows."""
        self.work = 0

    def node(self, word: str | None) -> int:
        self.words.append(word)
        return len(self.words) - 1

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_NETWORK_SIZE:
            cause = f"the grammar needs over {MAX_NETWORK_SIZE} connections"
            raise VisemicError(3131, cause, remedy="Use fewer optional words in a row.")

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
                nodes = [self.node(word) for word in words]
                for node, following in zip(nodes, followers, strict=True):
                    self.join([node], [nodes[index] for index in following])
                return _Edges([nodes[i] for i in first], [nodes[i] for i in last], False)

    def _chain(self, parts: Sequence[Expression]) -> _Edges:
        if set(map(type, parts)) == {str} and NULL_WORD not in parts:
            first = len(self.words)
            self.words += cast(Sequence[str], parts)
            self.inner += range(first, len(self.words) - 1)
            return _Edges([first], [len(self.words) - 1], False)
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
        by_groups: dict[tuple[int, ...], list[int]] = {}
        for node, groups in sorted(self.next_groups.items()):
            by_groups.setdefault(tuple(groups), []).append(node)
        arcs = [(node, node + 1, 0.0) for node in self.inner]
        for key, sources in by_groups.items():
            self.spend(sum(len(self.groups[group]) for group in key))
            targets = sorted({node for group in key for node in self.groups[group]})
            if len(sources) * len(targets) > len(sources) + len(targets):
                self.words.append(None)
                arcs += [(source, len(self.words) - 1, 0.0) for source in sources]
                sources = [len(self.words) - 1]
            score = -math.log(len(targets) or 1)
            arcs += [(source, target, score) for source in sources for target in targets]
        return Network.of(self.words, arcs)


def grammar_network(
    expression: Expression, first: str | None = None, last: str | None = None
) -> Network:
    """All the words that can follow a word are equally likely."""
    builder = _Builder()
    start = builder.node(first)
    edges = builder.add(expression)
    end = builder.node(last)
    builder.join([start], edges.first)
    builder.join([*edges.last, start] if edges.empty else edges.last, [end])
    network = builder.network()
    entered, left = {start, *network.targets.tolist()}, {end, *network.sources.tolist()}
    if stranded := [w for n, w in enumerate(network.words) if n not in entered or n not in left]:
        cause = f"nothing leads to, or follows, {', '.join(w or NULL_WORD for w in stranded[:20])}"
        raise VisemicError(3131, cause, remedy="Give every word a predecessor and a follower.")
    return network
