"""Decision trees, which choose a tied state, stream or model from a model's name."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, indices
from visemic.hmm.matching import Bits, NameIndex, unpacked


class Question(NamedTuple):
    """True of the names that match any of its patterns."""

    name: str
    patterns: tuple[str, ...]
    line: int | None = None


class Tree(NamedTuple):
    base: str | tuple[str, ...]
    """The centre phone of the names that it serves, or patterns that they match."""
    state: int | None
    """HTK's number for the state, from 2; None if the leaves are whole models."""
    streams: tuple[int, ...]
    """The streams that it covers, from 1; empty if it covers all."""
    questions: list[str]
    """The question at each node. Node 0 is the root; a tree without nodes has one leaf."""
    branches: Indices
    """(nodes, 2): where no and yes lead. -n is node n, and n > 0 is `leaves[n - 1]`."""
    leaves: list[str]

    def top_down(self) -> list[int]:
        """Return the nodes, each after its parent."""
        branches, order = self.branches.tolist(), [0] if self.questions else []
        for node in order:
            order += [-branch for branch in branches[node] if branch < 0]
        return order

    def leaf_macro(self, leaf: str, stream: int) -> str:
        """Return the name of the ~p macro that a leaf has for one of the tree's streams."""
        return f"{leaf}-{stream}" if len(self.streams) > 1 else leaf


class Forest(NamedTuple):
    """Trees, and the questions that they may ask."""

    questions: dict[str, Question]
    trees: list[Tree]

    def used_questions(self) -> list[Question]:
        used = {name for tree in self.trees for name in tree.questions}
        return [question for name, question in self.questions.items() if name in used]


class TreeView(NamedTuple):
    """A tree with what is shown of it."""

    title: str
    tree: Tree
    questions: list[Question]
    """At each node."""
    path: list[tuple[int, bool]] | None = None
    """The nodes that a chosen name passes, with its answers."""
    totals: Doubles | None = None
    """Frames and models: a row for each branch, no before yes, and a last for the root."""


class TreeWalker:
    """Takes many names through a forest's trees at once."""

    def __init__(self, forest: Forest, names: NameIndex, phones: list[str]) -> None:
        """`phones` holds the centre phone of each name."""
        questions = forest.used_questions()
        self._names = names
        self._numbers = {question.name: number for number, question in enumerate(questions)}
        self._answers: Bits = names.answers([question.patterns for question in questions])
        by_phone: dict[str, list[int]] = {}
        for number, phone in enumerate(phones):
            by_phone.setdefault(phone, []).append(number)
        self._by_phone = {phone: indices(numbers) for phone, numbers in by_phone.items()}

    def served(self, tree: Tree) -> Indices:
        """Return the names that a tree is for."""
        if isinstance(tree.base, str):
            return self._by_phone.get(tree.base, indices([]))
        matches = unpacked(self._names.answers([tree.base])[0], len(self._names.names))
        return indices(np.flatnonzero(matches))

    def leaves(self, tree: Tree, names: Indices) -> Indices:
        """Return the index in `tree.leaves` that each name reaches."""
        asked = indices([self._numbers[name] for name in tree.questions])
        places = np.full(len(names), 0 if tree.questions else 1, np.int32)
        moving = np.flatnonzero(places == 0)
        answers = self._answers.view(np.uint8)
        while len(moving):
            nodes, name = -places[moving], names[moving]
            says_yes = answers[asked[nodes], name >> 3] >> (name & 7) & 1
            places[moving] = reached = tree.branches[nodes, says_yes]
            moving = moving[reached < 0]
        return places - 1

    def path(self, tree: Tree, name: int) -> list[tuple[int, bool]]:
        """Return each node that one name passes, with its answer there."""
        answers = self._answers.view(np.uint8)[:, name >> 3] >> (name & 7) & 1
        steps: list[tuple[int, bool]] = []
        place = 0 if tree.questions else 1
        while place <= 0:
            answer = answers[self._numbers[tree.questions[-place]]]
            steps.append((-place, bool(answer)))
            place = int(tree.branches[-place, answer])
        return steps
