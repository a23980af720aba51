"""Which Gaussians share each transform that is estimated, and what shape that transform has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.adaptation.classes import Classifier
from visemic.hmm.adaptation.transforms import BaseClasses, RegressionTree
from visemic.hmm.model_set import NONE

DEFAULT_THRESHOLD = 1000.0


class Shape(NamedTuple):
    """The sizes of a transform's blocks, and how far from the diagonal each reaches."""

    sizes: tuple[int, ...]
    bands: tuple[int | None, ...]


class TyingOptions(NamedTuple):
    """Each list has an entry for each stream, or one for all, or none for the default."""

    thresholds: Sequence[float] = ()
    """SPLITTHRESH: a transform needs more frames than this."""
    block_sizes: Sequence[Sequence[int]] = ()
    """BLOCKSIZE"""
    band_widths: Sequence[Sequence[int]] = ()
    """BANDWIDTH"""


class Group(NamedTuple):
    """What one transform is estimated from, and what it is for."""

    gaussians: Indices
    classes: list[int]
    shape: Shape


class Tying:
    def __init__(
        self, source: BaseClasses | RegressionTree, classify: Classifier, options: TyingOptions
    ) -> None:
        self.tree = source if isinstance(source, RegressionTree) else None
        self.base = source.base if isinstance(source, RegressionTree) else source
        self.classes = classify(self.base)
        self._widths, self._options = classify.widths, options
        for name, values in zip(("SPLITTHRESH", "BLOCKSIZE", "BANDWIDTH"), options, strict=True):
            if len(values) not in (0, 1, streams := classify.models.streams):
                cause = f"{name} has {len(values)} entries, and there are {streams} streams"
                raise HtkError(7430, cause, remedy="Give one for each stream.")
        self._shapes = [
            self._shape(min(streams), int(self._widths[members[0]])) if streams else None
            for members, streams in zip(self.classes.members, self.classes.streams, strict=True)
        ]

    def _shape(self, stream: int, width: int) -> Shape:
        _, all_sizes, all_bands = self._options
        sizes = tuple(all_sizes[stream % len(all_sizes)]) if all_sizes else (width,)
        bands = tuple(all_bands[stream % len(all_bands)]) if all_bands else (None,) * len(sizes)
        if sum(sizes) != width or min(sizes) < 1 or len(bands) != len(sizes):
            cause = f"the blocks {list(sizes)} do not fit stream {stream + 1}, of width {width}"
            remedy = "Make BLOCKSIZE add up to the width, with one BANDWIDTH for each block."
            raise HtkError(7430, cause, remedy=remedy)
        return Shape(sizes, bands)

    def gaussian_blocks(self) -> Ragged[np.int32]:
        """Return the block sizes of every Gaussian, for accumulators that keep outer products."""
        widest = int(self._widths.max())
        rows = [shape.sizes if shape else () for shape in self._shapes]
        table = Ragged.from_rows([*rows, *([width] for width in range(widest + 1))], np.int32)
        labels = self.classes.of_gaussians
        return table.take(np.where(labels == NONE, len(rows) + self._widths, labels))

    def groups(self, occupancies: Doubles) -> list[Group]:
        """Return a group for each class or tree node that has enough data and is needed."""
        totals = np.array([occupancies[members].sum() for members in self.classes.members])
        if self.tree:
            chosen = list(self._from_tree(self.tree, totals))
        else:
            chosen = [([c], [c]) for c in range(len(totals)) if self._suffices([c], totals)]
        return [self._group(sources, targets) for sources, targets in chosen]

    def choices(self, groups: Sequence[Group]) -> Indices:
        choices = np.full(len(self.base.members), NONE, np.int32)
        for number, group in enumerate(groups):
            choices[group.classes] = number
        return choices

    def _group(self, sources: list[int], targets: list[int]) -> Group:
        gaussians = indices(np.concatenate([self.classes.members[c] for c in sources]))
        shape = self._shapes[sources[0]]
        assert shape
        return Group(gaussians, targets, shape)

    def _suffices(self, classes: list[int], totals: Doubles) -> bool:
        if len({(self._shapes[c], self.classes.streams[c]) for c in classes}) != 1:
            return False
        stream = min(self.classes.streams[classes[0]], default=0)
        thresholds = self._options.thresholds or [DEFAULT_THRESHOLD]
        return bool(totals[classes].sum() > max(thresholds[stream % len(thresholds)], 0))

    def _from_tree(
        self, tree: RegressionTree, totals: Doubles
    ) -> Iterator[tuple[list[int], list[int]]]:
        """Give each node's transform the classes below it that no deeper node serves."""
        order, pending = [], [1]
        while pending:
            order.append(pending.pop())
            pending += tree.children.get(order[-1], [])
        below: dict[int, list[int]] = {}
        unserved: dict[int, list[int]] = {}
        for node in reversed(order):
            own = [c for c in tree.classes.get(node, []) if self._shapes[c]]
            children = tree.children.get(node, [])
            below[node] = own + [c for child in children for c in below.pop(child)]
            unserved[node] = own + [c for child in children for c in unserved.pop(child)]
            if unserved[node] and self._suffices(below[node], totals):
                yield below[node], unserved[node]
                unserved[node] = []
