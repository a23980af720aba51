"""TB: tying states, streams or models by decision trees."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic._kernels import tree as kernels
from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError, VisemicError
from visemic.hmm.editing.items import Items, split_by
from visemic.hmm.editing.mixtures import PaddedMixtures, add_diagonal_gaussians
from visemic.hmm.editing.parts import PartCopier, add_macros, first_places, named_rows, references
from visemic.hmm.editing.tying import tie, tie_models
from visemic.hmm.matching import Bits
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.trees import Tree
from visemic.parallel.threads import thread_count


class TreeRules(NamedTuple):
    """How trees are grown. The defaults are HTK's."""

    least_occupancy: float = 0.0
    """Of each side of a split."""
    merge: bool = True
    """Whether leaves are joined afterwards, where that loses less than the threshold."""
    mdl_factor: float | None = None
    """If given, the threshold comes from the description length, and leaves are not joined."""
    use_stream_weights: bool = True
    apply_floors: bool = True
    least_variance: float | None = None
    """The floor of a stream that has no floor macro."""
    pool_leaves: bool = True
    """Whether a leaf takes its items' pooled statistics, rather than being tied as by TI."""
    floor_when_scoring: bool = False
    """Whether splits are scored with floored variances. The leaves are floored either way."""
    allow_mixtures: bool = False
    """Whether mixtures are clustered, component by component, rather than refused."""
    reorder_questions: bool = False
    """Try the questions in HTS's order (cpp/tree/growing.hpp), from the last defined at the root.
    The order decides among equally good ones."""
    leaves_by_age: bool = False
    """Number the leaves in the order they were made, rather than by their place in the tree."""

    def like_hts(self) -> TreeRules:
        """Return these rules with HTS's choices wherever they differ from HTK's."""
        return self._replace(
            least_variance=1e-6 if self.least_variance is None else self.least_variance,
            floor_when_scoring=True,
            allow_mixtures=True,
            reorder_questions=True,
            leaves_by_age=True,
        )


class Subject(NamedTuple):
    """What one tree clusters: one state of each model, some of its streams, or whole models."""

    owners: Indices
    state: int | None
    """From 0; None for whole models."""
    streams: Indices

    @staticmethod
    def of(models: ModelSet, items: Items) -> Subject:
        every = indices(range(models.streams))
        if items.kind == "h":
            if np.ptp(models.model_states.lengths[items.places]):
                raise _unclusterable("the models differ in their number of states")
            return Subject(items.places[::-1].copy(), None, every)
        return _state_subject(models, items, every)

    @staticmethod
    def of_tree(models: ModelSet, tree: Tree, owners: Indices) -> Subject:
        if tree.state is None:
            return Subject.of(models, Items("h", owners[::-1], owners[::-1]))
        return Subject(
            owners, tree.state - 2, indices(tree.streams or range(1, models.streams + 1)) - 1
        )

    def states(self, models: ModelSet) -> Indices:
        """Return the states concerned, with shape (models, states)."""
        if self.state is None:
            return models.model_states.matrix(self.owners)
        return models.model_states.values[self.state_places(models)][:, None]

    def state_places(self, models: ModelSet) -> Indices:
        return indices(models.model_states.starts[self.owners] + (self.state or 0))


def _unclusterable(cause: str, remedy: str = "Give each its own TB command.") -> VisemicError:
    return HtkError(2663, cause, remedy=remedy)


def _state_subject(models: ModelSet, items: Items, every: Indices) -> Subject:
    starts = models.model_states.starts[items.owners]
    if items.kind == "s":
        positions, streams = items.places - starts, every
    else:
        states, numbers = np.divmod(items.places, models.streams)
        first = models.model_states[items.owners[0]].tolist().index(states[0])
        streams = indices(np.flatnonzero(np.bincount(numbers)))
        found = models.model_states.values.take(starts + first, mode="clip")
        positions = np.where(found == states, first, NONE)
    owners = items.owners[first_places(items.owners)]
    if np.ptp(positions):
        raise _unclusterable("the list holds states of more than one number")
    if items.kind == "p" and len(owners) * len(streams) != len(items.places):
        raise _unclusterable("the list does not name the same streams of every model")
    return Subject(owners, int(positions[0]), streams)


class TreeInput(NamedTuple):
    """One tree's input, as the kernel reads it (cpp/tree/item_moments.hpp)."""

    subject: Subject
    models: Indices
    pdfs: Indices
    occupancies: Doubles
    totals: Doubles
    weights: Doubles
    dimensions: Ragged[np.int32]
    floors: Ragged[np.float64]
    threshold: float
    least_occupancy: float
    merge: bool
    leaves_by_age: bool
    reorder_questions: bool


def prepare(
    models: ModelSet, subject: Subject, occupancies: Doubles, threshold: float, rules: TreeRules
) -> TreeInput:
    """Gather what a tree is grown from. `occupancies` has a value for each state of the set."""
    states, count = subject.states(models), len(subject.streams)
    pdfs = indices(models.state_pdfs[states][:, :, subject.streams].reshape(len(states), -1))
    streams = np.tile(subject.streams, states.shape[1]).tolist()
    widths = [_dimensions(models, column, rules) for column in pdfs.T]
    dimensions = Ragged.from_rows(widths, np.int32)
    totals = occupancies[states].sum(axis=1)
    if rules.mdl_factor is not None:
        parameters = (2 * dimensions.values + 1).sum() - len(dimensions)
        threshold = rules.mdl_factor * parameters / 2 * np.log(max(totals.sum(), 1.0))
    weights = [_stream_weights(models, state, rules)[subject.streams] for state in states[0]]
    floors = [_floor(models, stream, rules) * rules.floor_when_scoring for stream in streams]
    return TreeInput(
        subject=subject,
        models=subject.owners,
        pdfs=pdfs,
        occupancies=np.repeat(occupancies[states], count, axis=1),
        totals=totals,
        weights=np.concatenate(weights),
        dimensions=dimensions,
        floors=Ragged.from_rows(floors, np.float64),
        threshold=threshold,
        least_occupancy=rules.least_occupancy,
        merge=rules.merge and rules.mdl_factor is None,
        leaves_by_age=rules.leaves_by_age,
        reorder_questions=rules.reorder_questions,
    )


def _dimensions(models: ModelSet, pdfs: Indices, rules: TreeRules) -> Indices:
    """Return the width of each component, which the pdfs must agree on."""
    _, sizes, gaussians, _ = PaddedMixtures.of(models, pdfs)
    present = gaussians != NONE
    if (models.gaussian_variances[gaussians[present]] == NONE).any():
        raise _unclusterable("TB needs diagonal covariances", "Convert them first (DV).")
    if sizes.max() > 1 and not rules.allow_mixtures:
        raise _unclusterable("TB needs single Gaussians", "Cluster before adding components (MU).")
    means = models.gaussian_means[gaussians]
    widths = models.means.lengths_of(means) * present
    if np.ptp(sizes) or (widths != widths.max(axis=0))[present].any():
        raise _unclusterable("the mixtures differ in their components", "Give all the same number.")
    return indices(widths.max(axis=0))


def _stream_weights(models: ModelSet, state: int, rules: TreeRules) -> Doubles:
    row = models.state_weights[state]
    if row == NONE or not rules.use_stream_weights:
        return np.ones(models.streams)
    return models.stream_weights[row].astype(np.float64)


def _floor(models: ModelSet, stream: int, rules: TreeRules) -> Doubles:
    floor = models.variance_floor(stream)
    if floor is not None and rules.apply_floors:
        return floor.astype(np.float64)
    least = (rules.apply_floors and rules.least_variance) or 0.0
    return np.full(models.stream_widths[stream], least)


class Clusters(NamedTuple):
    splits: Indices
    """(nodes, 3): the question, then the branches as a `Tree` has them."""
    leaves: Indices
    """Of each model, from 0."""
    gaussians: Doubles
    """A row for each leaf: each component's occupancy, mean and variance."""


def grow(models: ModelSet, tasks: list[TreeInput], answers: Bits, questions: int) -> list[Clusters]:
    """Grow trees side by side. `answers` has a row for each physical model."""
    grown = kernels.cluster(models, tasks, answers, questions, thread_count())
    return [
        Clusters(splits.reshape(-1, 3), leaves - 1, gaussians.reshape(leaves.max(), -1))
        for splits, leaves, gaussians in grown
    ]


def as_tree(
    models: ModelSet, subject: Subject, clusters: Clusters, prefix: str, questions: Sequence[str]
) -> Tree:
    """Return a tree that serves every name; the caller narrows its base."""
    partial = len(subject.streams) < models.streams
    return Tree(
        base=("*",),
        state=None if subject.state is None else subject.state + 2,
        streams=tuple((subject.streams + 1).tolist()) if partial else (),
        questions=[questions[number] for number in clusters.splits[:, 0]],
        branches=clusters.splits[:, 1:],
        leaves=[f"{prefix}{number + 1}" for number in range(len(clusters.gaussians))],
    )


def tie_leaves(
    models: ModelSet, task: TreeInput, clusters: Clusters, tree: Tree, rules: TreeRules
) -> None:
    """Make each leaf a macro, which its models share."""
    subject, leaves = task.subject, clusters.leaves
    if subject.state is None:
        tie_models(models, tree.leaves, [subject.owners[group] for group in split_by(leaves)])
        return
    states, pooled = subject.states(models)[:, 0], rules.pool_leaves
    pdfs = _leaf_pdfs(models, task, clusters, tree, rules) if pooled else task.pdfs[:0]
    if not tree.streams:
        items = Items("s", subject.state_places(models), subject.owners)
        rows = _leaf_states(models, pdfs, states[_first_members(leaves)]) if pooled else None
        _share(models, items, tree.leaves, leaves, rows)
        _keep_outside_ties(models, states, items.rows(models), leaves)
    for column, stream in enumerate(tree.streams):
        items = Items("p", states * models.streams + stream - 1, subject.owners)
        names = [tree.leaf_macro(leaf, stream) for leaf in tree.leaves]
        _share(models, items, names, leaves, pdfs[:, column] if pooled else None)


def _keep_outside_ties(models: ModelSet, old: Indices, new: Indices, leaves: Indices) -> None:
    """Keep a state that is alone in its leaf tied outside the tree, as sil's is to sp."""
    alone = (np.bincount(leaves)[leaves] == 1) & named_rows(models, "s")[old]
    for before, after in zip(old[alone], new[alone], strict=True):
        users = references(models, "s")
        users[users == before] = after


def _first_members(leaves: Indices) -> Indices:
    return indices(np.unique(leaves, return_index=True)[1])


def _hts_first_members(leaves: Indices, tree: Tree) -> Indices:
    """Return each leaf's first member in HTS's order, which every split reverses."""
    is_reversed, branches = {0: False, 1: False}, tree.branches.tolist()
    for node in tree.top_down():
        is_reversed |= dict.fromkeys(branches[node], not is_reversed[-node])
    lasts = len(leaves) - 1 - _first_members(leaves[::-1])
    choices = [is_reversed[leaf + 1] for leaf in range(len(lasts))]
    return indices(np.where(choices, lasts, _first_members(leaves)))


def _leaf_states(models: ModelSet, pdfs: Indices, examples: Indices) -> Indices:
    weights = models.state_weights[examples]
    if (weights != NONE).any():
        weights = PartCopier(models).parts("w", weights)
    return models.add_states(pdfs, weights)


def _share(
    models: ModelSet, items: Items, names: list[str], leaves: Indices, rows: Indices | None
) -> None:
    if rows is None:
        tie(models, names, [items.take(group) for group in split_by(leaves)])
    else:
        add_macros(models, items.kind, names, rows)
        references(models, items.kind)[items.places] = rows[leaves]


def _leaf_pdfs(
    models: ModelSet, task: TreeInput, clusters: Clusters, tree: Tree, rules: TreeRules
) -> Indices:
    """Return new pdfs, with shape (leaves, streams)."""
    examples = task.pdfs[_hts_first_members(clusters.leaves, tree)]
    result, column = np.empty_like(examples), 0
    for k, stream in enumerate(task.subject.streams.tolist()):
        floor = np.maximum(_floor(models, stream, rules), np.finfo(np.float32).tiny)
        gaussians, counts = [], []
        for size in task.dimensions[k].tolist():
            block = clusters.gaussians[:, column : column + 1 + 2 * size]
            variances = np.maximum(block[:, 1 + size :], floor[:size])
            gaussians.append(add_diagonal_gaussians(models, block[:, 1 : 1 + size], variances))
            counts.append(block[:, 0])
            column += block.shape[1]
        result[:, k] = _add_pdfs(
            models, np.transpose(gaussians), np.transpose(counts), examples[:, k]
        )
    return result


def _add_pdfs(models: ModelSet, gaussians: Indices, counts: Doubles, examples: Indices) -> Indices:
    """Add the leaves' pdfs. A part with no frames is copied from a member of its leaf."""
    if (unseen := counts <= 0).any():
        members, empty = PaddedMixtures.of(models, examples), unseen.all(axis=1)
        gaussians[unseen] = PartCopier(models, deep=True).parts("m", members.gaussians[unseen])
        counts[empty] = members.weights[empty]
    weights = counts / counts.sum(axis=1, keepdims=True)
    return models.add_pdfs(
        Ragged.from_matrix(gaussians, np.int32), Ragged.from_matrix(weights, np.float32)
    )
