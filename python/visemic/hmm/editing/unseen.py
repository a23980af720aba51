"""AU: building models for contexts that were never seen, from decision trees."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from visemic.arrays import Indices, Mask, Ragged, indices, starts_of
from visemic.errors import HtkError, VisemicError, listing
from visemic.hmm.editing.model_lists import first_names, replace_list
from visemic.hmm.editing.parts import PartCopier
from visemic.hmm.matching import NameIndex
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.names import base_phone, in_name_order
from visemic.hmm.trees import Forest, Tree, TreeWalker


def leaf_rows(models: ModelSet, tree: Tree) -> Indices:
    """Return the row of each leaf's macro: a column for each of the tree's streams, or just one."""
    letter = "h" if tree.state is None else "p" if tree.streams else "s"
    names = [
        tree.leaf_macro(leaf, stream) for leaf in tree.leaves for stream in tree.streams or [0]
    ]
    macros = models.macros[letter]
    if missing := [name for name in names if name not in macros]:
        cause = f"the models have no ~{letter} macro for these leaves: {listing(missing)}"
        raise HtkError(2661, cause, remedy="Load the models that were tied with these trees.")
    return indices([macros[name].row for name in names]).reshape(len(tree.leaves), -1)


class Sources:
    """What unseen models are made from. One serves many calls, each on a copy of `models`."""

    def __init__(self, models: ModelSet, forest: Forest) -> None:
        self.models = models
        self.forest = Forest({q.name: q for q in forest.used_questions()}, forest.trees)
        self.most_states = int(models.model_states.lengths.max())
        self._leaf_rows: dict[int, Indices] = {}

    def leaf_rows(self, tree: int) -> Indices:
        if tree not in self._leaf_rows:
            self._leaf_rows[tree] = leaf_rows(self.models, self.forest.trees[tree])
        return self._leaf_rows[tree]

    @cached_property
    def physical(self) -> dict[str, int]:
        """The row of each physical model, in name order."""
        macros = self.models.macros["h"]
        return {name: macros[name].row for name in in_name_order(macros)}

    @cached_property
    def by_phone(self) -> dict[str, int]:
        """The model of each phone's first physical name, or failing that its first logical one."""
        logical = self.models.logical
        rows = [*self.physical.items(), *((name, logical[name]) for name in in_name_order(logical))]
        return {base_phone(name): row for name, row in reversed(rows)}


class _Choices:
    """What the trees choose for each of some names; NONE where no tree does. The first wins."""

    def __init__(self, sources: Sources, names: list[str]) -> None:
        models, forest, size = sources.models, sources.forest, sources.most_states
        self.sources, self.names = sources, names
        self.phones = [base_phone(name) for name in names]
        self.models = np.full(len(names), NONE, np.int32)
        self.states = np.full((len(names), size), NONE, np.int32)
        self.pdfs = np.full((len(names), size, models.streams), NONE, np.int32)
        walker = TreeWalker(forest, NameIndex(names), self.phones)
        for number, tree in reversed(list(enumerate(forest.trees))):
            if len(served := walker.served(tree)) and (tree.state or 0) - 2 < size:
                rows = sources.leaf_rows(number)[walker.leaves(tree, served)]
                self._note(models, tree, served, rows)

    def _note(self, models: ModelSet, tree: Tree, served: Indices, rows: Indices) -> None:
        if tree.state is None:
            self.models[served] = rows[:, 0]
        elif tree.streams:
            self.states[served, tree.state - 2] = NONE
            self.pdfs[served[:, None], tree.state - 2, indices(tree.streams) - 1] = rows
        else:
            self.states[served, tree.state - 2] = rows[:, 0]
            self.pdfs[served, tree.state - 2] = models.state_pdfs[rows[:, 0]]

    @property
    def covered(self) -> Mask:
        """Whether every stream of each state has a tree."""
        return np.asarray((self.pdfs != NONE).all(axis=2))


def add_unseen(
    models: ModelSet, sources: Sources, listed: Mapping[str, str], *, aliases: bool = False
) -> None:
    """Make `listed` the model list. Known names keep their models; the trees build the rest.

    With `aliases`, names that come to one existing model share it rather than having a copy each.
    """
    wanted = first_names(listed)
    rows = indices([models.logical.get(name, NONE) for name in wanted.values()])
    unseen = np.flatnonzero(rows == NONE)
    choices = _Choices(sources, [n for n in wanted.values() if n not in models.logical])
    rows[unseen] = choices.models
    existing, copier = rows != NONE, PartCopier(models)
    rows[~existing] = _build(models, choices, indices(np.flatnonzero(~existing[unseen])), copier)
    if not aliases:
        rows[existing] = copier.copies("h", rows[existing])
    by_name = dict(zip(wanted, rows.tolist(), strict=True))
    owners = {by_name[name]: name for name in in_name_order(wanted)[::-1]}
    listed = {name: owners[by_name[physical]] for name, physical in listed.items()}
    kept = {name: row for name, row in by_name.items() if owners[row] == name}
    replace_list(models, listed, kept, kept.values())


def _build(models: ModelSet, choices: _Choices, names: Indices, copier: PartCopier) -> Indices:
    examples = _examples(choices, names)
    sizes = np.where(examples == NONE, 1, models.model_states.lengths[examples])
    present = np.arange(choices.states.shape[1]) < sizes[:, None]
    lacking = (present & ~choices.covered[names]) | (examples == NONE)[:, None]
    if lacking.any():
        raise _no_tree(choices, names, lacking)
    states = choices.states[names][present]
    loose = states == NONE
    weights = models.state_weights[models.model_states.take(examples).values[loose]]
    states[loose] = models.add_states(
        choices.pdfs[names][present][loose], copier.parts("w", weights)
    )
    transitions = copier.parts("t", models.model_transitions[examples])
    return models.add_models(Ragged(states, starts_of(sizes)), transitions)


def _no_tree(choices: _Choices, names: Indices, lacking: Mask) -> VisemicError:
    failed = np.flatnonzero(lacking.any(axis=1))
    described = [f"{choices.names[names[k]]} (state {lacking[k].argmax() + 2})" for k in failed]
    return HtkError(
        2662,
        f"no tree covers these unseen models: {listing(described)}",
        remedy="Load or build a tree for each state and stream; a tree that is shared across "
        "phones, as from TB with {*.state[2]}, serves even a phone that was never seen.",
    )


def _examples(choices: _Choices, names: Indices) -> Indices:
    """Return the model that gives each name its transitions and stream weights, or NONE."""
    sources, covered = choices.sources, choices.covered
    by_phone = dict(sources.by_phone)
    for name in names.tolist():
        if choices.phones[name] not in by_phone:
            size = int(np.hstack([covered[name], False]).argmin())
            by_phone[choices.phones[name]] = _likest(sources, choices.pdfs[name, :size])
    return indices([by_phone[choices.phones[name]] for name in names.tolist()])


def _likest(sources: Sources, pdfs: Indices) -> int:
    """Return the first model of the same size that has most of these pdfs, or NONE."""
    models, candidates = sources.models, indices(list(sources.physical.values()))
    candidates = candidates[models.model_states.lengths[candidates] == len(pdfs)]
    if not len(candidates):
        return NONE
    agreement = models.state_pdfs[models.model_states.matrix(candidates)] == pdfs
    return int(candidates[agreement.sum(axis=(1, 2)).argmax()])
