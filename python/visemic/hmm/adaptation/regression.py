"""Building regression class trees, by clustering means (RC) or from decision trees (DR)."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles, Indices, Mask, indices, starts_of
from visemic.errors import HtkError
from visemic.hmm.adaptation.applying import require_diagonal
from visemic.hmm.adaptation.transforms import BaseClasses, Components, RegressionTree
from visemic.hmm.editing.parts import first_places
from visemic.hmm.editing.unseen import leaf_rows
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.names import in_name_order
from visemic.hmm.trees import Tree

PERTURBATION = 0.2
"""The two halves of a node start this many variances (not deviations) from its mean."""
GAUSSIANS_PER_DIMENSION = 3
"""A node is split only if it has more."""
LEAST_GAIN = 1e-7


class _Builder:
    """A growing tree. Its leaves hold members: the set's Gaussians, in the order of `names`."""

    def __init__(self, models: ModelSet, state_occupancies: Doubles, names: list[str]) -> None:
        self.models, self.names = models, names
        states = models.model_states.take([models.macros["h"][name].row for name in self.names])
        firsts = first_places(states.values)
        owners = np.searchsorted(states.starts, firsts, "right") - 1
        pdfs = models.state_pdfs[states.values[firsts]].ravel()
        places, lengths = models.pdf_gaussians.positions(pdfs), models.pdf_gaussians.lengths[pdfs]
        uses = np.arange(len(pdfs)).repeat(lengths)
        state, stream = np.divmod(uses, models.streams)
        gaussians = models.pdf_gaussians.values[places]
        frames = state_occupancies[states.values[firsts]]
        self.pdf_occupancies = np.bincount(
            pdfs, frames.repeat(models.streams), len(models.pdf_weights)
        )
        shares = np.bincount(gaussians + 1, frames[state] * models.pdf_weights.values[places])
        kept = first_places(gaussians)
        kept = kept[gaussians[kept] != NONE]
        self.gaussians, self.streams, self.pdfs = gaussians[kept], stream[kept], pdfs[uses[kept]]
        self.occupancies = shares[self.gaussians + 1]
        self.widths = models.means.lengths[models.gaussian_means[self.gaussians]]
        self._owners = owners[state[kept]]
        numbers = (firsts - states.starts[owners])[state] + 2, (stream + 1) * (models.streams > 1)
        component = np.arange(len(places)) - starts_of(lengths)[uses] + 1
        self._places = indices(np.stack([*numbers, component], axis=1)[kept])
        self.children: dict[int, list[int]] = {}
        self.leaves = {1: np.arange(len(kept), dtype=np.int32)}

    def divide(self, node: int, parts: Sequence[Indices]) -> list[int]:
        """Give a leaf children, and return their numbers."""
        first = len(self.children) + len(self.leaves) + 1
        del self.leaves[node]
        self.children[node] = list(range(first, first + len(parts)))
        self.leaves |= zip(self.children[node], parts, strict=True)
        return self.children[node]

    def finish(self, name: str) -> RegressionTree:
        nodes, models = sorted(self.leaves), self.models
        members = [
            Components([self.names[n] for n in self._owners[own].tolist()], self._places[own])
            for own in map(self.leaves.__getitem__, nodes)
        ]
        widths = models.stream_widths.tolist() if models.streams > 1 else []
        base = BaseClasses(f"{name}.base", members, models.set_id or "*", widths)
        classes = {node: [number] for number, node in enumerate(nodes)}
        return RegressionTree(f"{name}.tree", base, self.children, classes)


def grow_regression_tree(
    models: ModelSet, occupancies: Doubles, leaves: int, name: str, silence: Indices | None = None
) -> RegressionTree:
    """Split the widest cluster of means until each stream has enough `leaves` or none can split.

    Streams and spaces are parted first, and then any `silence` Gaussians from the rest.
    """
    require_diagonal(models, "RC")
    tree = _Builder(models, occupancies, in_name_order(models.macros["h"]))
    for labels in tree.streams, -tree.widths:
        _peel(tree, labels)
    if silence is not None:
        _peel(tree, ~np.isin(tree.gaussians, silence))
    counts = Counter(tree.streams[own[0]] for own in tree.leaves.values() if tree.widths[own[0]])
    queue = sorted(entry for node in tree.leaves for entry in _candidate(tree, node))
    while queue:
        _, node = heapq.heappop(queue)
        members = tree.leaves[node]
        if counts[stream := tree.streams[members[0]]] >= leaves:
            continue
        if (is_first := _halves(tree, members)) is not None:
            counts[stream] += 1
            for child in tree.divide(node, [members[is_first], members[~is_first]]):
                for entry in _candidate(tree, child):
                    heapq.heappush(queue, entry)
    return tree.finish(name)


def _peel(tree: _Builder, labels: np.ndarray) -> None:
    """Split the members of the lowest label off each leaf, the newest first, until all are pure."""
    pending = sorted(tree.leaves)
    while pending:
        members = tree.leaves[node := pending.pop()]
        is_lowest = labels[members] == labels[members].min()
        if not is_lowest.all():
            pending.append(tree.divide(node, [members[is_lowest], members[~is_lowest]])[1])


def _means(tree: _Builder, members: Indices) -> Doubles:
    return tree.models.means.matrix(tree.models.gaussian_means[tree.gaussians[members]]).astype(
        float
    )


def _distances(means: Doubles, centre: Doubles) -> Doubles:
    return np.asarray(np.linalg.norm(means - centre, axis=1))


def _candidate(tree: _Builder, node: int) -> list[tuple[float, int]]:
    """Return a leaf's entry in the queue, if it may be split."""
    members = tree.leaves[node]
    width, weights = tree.widths[members[0]], tree.occupancies[members]
    if not width or len(members) <= GAUSSIANS_PER_DIMENSION * width or not weights.any():
        return []
    means = _means(tree, members)
    return [(-float((weights * _distances(means, np.average(means, 0, weights))).sum()), node)]


def _halves(tree: _Builder, members: Indices) -> Mask | None:
    """Return the members that k-means puts in the first half, or None if one half has no data."""
    means, weights, models = _means(tree, members), tree.occupancies[members], tree.models
    variances = models.variances.matrix(models.gaussian_variances[tree.gaussians[members]])
    centre = np.average(means, 0, weights)
    step = PERTURBATION * np.average(variances + (means - centre) ** 2, 0, weights)
    centres, distances = [centre + step, centre - step], [np.inf]
    while True:
        first, second = (_distances(means, centre) for centre in centres)
        is_first = first < second
        if not (weights[is_first].any() and weights[~is_first].any()):
            return None
        if len(distances) > 1 and distances[-2] - distances[-1] <= LEAST_GAIN:
            return is_first
        distances.append(np.average(np.minimum(first, second), weights=weights))
        centres = [np.average(means, 0, weights * half) for half in (is_first, ~is_first)]


def convert_decision_trees(
    models: ModelSet,
    occupancies: Doubles,
    summed: Doubles,
    trees: Sequence[Tree],
    least: Sequence[float],
    name: str,
) -> RegressionTree:
    """Hang the trees, for each stream and space, under one root.

    A node becomes a leaf unless it has more frames than its stream's `least`. As in HTS, trees
    of states count by `occupancies`, and trees of streams by those `summed` over a state's models.
    """
    # HTS names each Gaussian after the last model that has it.
    builder = _Builder(models, summed, in_name_order(models.macros["h"])[::-1])
    (everything,) = builder.leaves.values()
    by_stream = [everything[builder.streams == stream] for stream in range(models.streams)]
    spaces = []
    for stream, node in enumerate(builder.divide(1, by_stream)):
        members, widths = by_stream[stream], builder.widths[by_stream[stream]]
        parts = [members[widths == width] for width in dict.fromkeys(widths.tolist())]
        spaces += [(stream, space) for space in builder.divide(node, parts)]
    for stream, node in spaces:
        members, builder.children[node] = builder.leaves.pop(node), []
        for tree in trees:
            if stream + 1 in (tree.streams or [stream + 1]):
                pdfs, frames = _leaves(builder, tree, stream, occupancies)
                fewest = least[min(tree.streams, default=1) - 1]
                builder.children[node].append(_graft(builder, tree, members, pdfs, frames, fewest))
    if missing := len(everything) - sum(map(len, builder.leaves.values())):
        cause = f"the trees' leaves do not hold each Gaussian once ({abs(missing)} differ)"
        raise HtkError(2661, cause, remedy="Load the trees of every state and stream, once each.")
    return builder.finish(name)


def _leaves(
    builder: _Builder, tree: Tree, stream: int, occupancies: Doubles
) -> tuple[Indices, Doubles]:
    """Return each leaf's pdf in one stream, and its frames."""
    if tree.state is None:
        raise HtkError(2661, "DR needs trees of states or streams", remedy="Use RC.")
    rows = leaf_rows(builder.models, tree)
    if not tree.streams:
        return builder.models.state_pdfs[rows[:, 0], stream], occupancies[rows[:, 0]]
    pdfs = rows[:, tree.streams.index(stream + 1)]
    return pdfs, builder.pdf_occupancies[pdfs].astype(float)


def _graft(
    builder: _Builder, tree: Tree, members: Indices, pdfs: Indices, frames: Doubles, least: float
) -> int:
    """Add a pruned copy of a decision tree, and return its root."""
    branches, order = tree.branches.tolist(), tree.top_down()
    below = {leaf + 1: [leaf] for leaf in range(len(pdfs))}
    for node in reversed(order):
        below[-node] = [leaf for branch in branches[node] for leaf in below[branch]]
    inner, pending = [], [0] if order else []
    while pending:
        if (place := pending.pop()) <= 0 and (not least or frames[below[place]].sum() > least):
            inner.append(place)
            pending += branches[-place]
    if not least:  # HTS renumbers the nodes only when it prunes
        inner.sort(reverse=True)
    places = [*inner, *(branch for place in inner for branch in branches[-place])]
    first = len(builder.children) + len(builder.leaves) + 1
    numbers = {
        place: n for n, place in enumerate(dict.fromkeys(places or [0 if order else 1]), first)
    }
    for place in inner:
        builder.children[numbers[place]] = [numbers[branch] for branch in branches[-place]]
    for place in numbers.keys() - inner:
        builder.leaves[numbers[place]] = members[np.isin(builder.pdfs[members], pdfs[below[place]])]
    return first
