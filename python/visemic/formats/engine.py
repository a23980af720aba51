"""The files from which hts_engine's voices are made (HHEd's CT and CM)."""

import re
from collections.abc import Sequence

import numpy as np

from visemic.arrays import Floats, Indices
from visemic.errors import HtkError
from visemic.formats.trees import format_trees
from visemic.hmm.editing.mixtures import PaddedMixtures
from visemic.hmm.editing.unseen import leaf_rows
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.trees import Forest, Tree

_LEAF_NUMBER = re.compile(r"\d{1,9}$")


def by_first_stream(forest: Forest) -> dict[int, list[Tree]]:
    """Group the trees as the files do: `trees.N` and `pdf.N` are named after a first stream."""
    groups: dict[int, list[Tree]] = {}
    for tree in forest.trees:
        groups.setdefault(min(tree.streams, default=1), []).append(tree)
    return groups


def format_engine_trees(forest: Forest, trees: Sequence[Tree]) -> str:
    return format_trees(forest, hts=True, only=[tree._replace(streams=()) for tree in trees])


def format_engine_pdfs(
    models: ModelSet, trees: Sequence[Tree], *, natural_order: bool, old_layout: bool = False
) -> bytes:
    """Return each tree's number of leaves, then each leaf's means, variances and voiced weight.

    The `old_layout`, of hts_engine 1.05, starts with whether the streams are multi-space, their
    number and their total width. Each mean is then followed by its variance and any weights.
    """
    order, streams = "=" if natural_order else ">", _streams(models, trees[0])
    is_multi_space = models.multi_space[streams[0]]
    header = [is_multi_space, len(streams), models.stream_widths[streams].sum()] * old_layout
    blocks = [np.array(header + [len(tree.leaves) for tree in trees], f"{order}i4")]
    for tree in trees:
        means, variances, weights = _leaves(models, tree)
        if old_layout:
            block = np.dstack([means, variances, *[weights, 1 - weights] * int(is_multi_space)])
        else:
            block = np.hstack([means, variances, weights[:, : int(is_multi_space)]])
        blocks.append(block.astype(f"{order}f4"))
    return b"".join(block.tobytes() for block in blocks)


def _streams(models: ModelSet, tree: Tree) -> list[int]:
    return [stream - 1 for stream in tree.streams] or list(range(models.streams))


def _leaves(models: ModelSet, tree: Tree) -> list[Floats]:
    """Return the means, variances and voiced weights, each of shape (leaves, dimensions)."""
    numbers = [_LEAF_NUMBER.search(leaf) for leaf in tree.leaves]
    if tree.state is None or not all(numbers):
        cause = "hts_engine needs trees of states or streams, whose leaves' names end in numbers"
        raise HtkError(2640, cause, remedy="Build the trees with TB on states.")
    rows = leaf_rows(models, tree)[np.argsort([int(number[0]) for number in numbers if number])]
    pdfs = rows if tree.streams else models.state_pdfs[rows[:, 0]]
    streams = _streams(models, tree)
    if np.ptp(models.multi_space[streams]):
        cause = "hts_engine cannot use a tree over both ordinary and multi-space streams"
        raise HtkError(2640, cause, remedy="Build a tree for each, with .stream[...].")
    parts = [_gaussians(models, pdfs[:, k], stream) for k, stream in enumerate(streams)]
    return list(map(np.hstack, zip(*parts, strict=True)))


def _gaussians(models: ModelSet, pdfs: Indices, stream: int) -> tuple[Floats, Floats, Floats]:
    """Return the mean, variance and weight of each pdf's component of full width."""
    _, _, gaussians, weights = PaddedMixtures.of(models, pdfs)
    width = models.stream_widths[stream]
    usable = (gaussians != NONE) & (models.means.lengths[models.gaussian_means[gaussians]] == width)
    if usable.sum(axis=1).max() > 1:
        cause = "hts_engine needs single Gaussians"
        raise HtkError(2640, cause, remedy="Merge the components first (MD).")
    found = usable.any(axis=1)
    chosen = gaussians[usable]
    if (models.gaussian_variances[chosen] == NONE).any():
        cause = "hts_engine needs diagonal covariances"
        raise HtkError(2640, cause, remedy="Convert them first (DV).")
    means, variances = np.zeros((len(pdfs), width), "f4"), np.ones((len(pdfs), width), "f4")
    if found.any():
        means[found] = models.means.matrix(models.gaussian_means[chosen])
        variances[found] = models.variances.matrix(models.gaussian_variances[chosen])
    voiced = (weights * usable).max(axis=1, keepdims=True).astype(np.float32)
    return means, variances, voiced.repeat(width, axis=1)
