"""Item lists: patterns that pick out parts of a model set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Indices, Mask, Offsets, indices, starts_of
from visemic.errors import HtkError
from visemic.hmm.editing.parts import first_places, references
from visemic.hmm.matching import Bits, NameIndex
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.names import name_order

Ranges = tuple[tuple[int, int], ...]
"""Inclusive ranges of HTK's numbers."""

KIND_NAMES = {
    "h": "models",
    "t": "transition matrices",
    "s": "states",
    "w": "stream weights",
    "p": "mixtures",
    "m": "components",
    "u": "means",
    "v": "covariances",
    "i": "covariances",
}


class ItemSet(NamedTuple):
    """`(a,b*).state[2-4].mix[1].cov` is ItemSet(("a", "b*"), "v", ((2, 4),), (), ((1, 1),))."""

    patterns: tuple[str, ...]
    kind: str = "h"
    states: Ranges = ()
    streams: Ranges = ()
    """If empty, the first stream."""
    components: Ranges = ()


ItemList = Sequence[ItemSet]


class Items(NamedTuple):
    """Distinct places in `references(models, kind)`, with the physical model that led to each."""

    kind: str
    places: Indices
    owners: Indices

    def rows(self, models: ModelSet) -> Indices:
        return self.places if self.kind == "h" else references(models, self.kind)[self.places]

    def take(self, chosen: Indices | Mask) -> Items:
        return Items(self.kind, self.places[chosen], self.owners[chosen])


class ListIndex(NameIndex):
    """The model list in name order. It goes stale when the list changes."""

    def __init__(self, models: ModelSet) -> None:
        names, order = list(models.logical), name_order(models.logical)
        super().__init__(map(names.__getitem__, order.tolist()))
        self.physical = indices(list(models.logical.values()))[order]

    def answers_by_model(self, questions: Sequence[Sequence[str]]) -> Bits:
        """Return a row for each physical model. It says yes if any of its names does."""
        answers = self.answers_by_name(questions)
        result = np.zeros((self.physical.max(initial=0) + 1, answers.shape[1]), np.uint64)
        np.bitwise_or.at(result, self.physical, answers)
        return result


def select(models: ModelSet, index: ListIndex, item_list: ItemList) -> Items:
    """Return the items in HTK's order.

    The last item set leads. Within one, models come as they are named, and their states, streams
    and components from the highest down. Whole models come in reverse.
    """
    found = [_select(models, index, item_set) for item_set in reversed(item_list)]
    (kind, *_), places, owners = zip(*found, strict=True)
    items = Items(kind, np.concatenate(places), np.concatenate(owners))
    items = items.take(first_places(items.places))
    if kind == "v":
        return _covariances(models, items)
    return items.take(items.rows(models) != NONE) if kind == "m" else items


def _select(models: ModelSet, index: ListIndex, wanted: ItemSet) -> Items:
    kind, owners = wanted.kind, index.physical[index.find(wanted.patterns)]
    if kind in "ht":
        owners = owners[::-1] if kind == "h" else owners
        return Items(kind, owners, owners)
    starts = models.model_states.starts
    items = _within(
        Items("s", owners, owners), starts[owners], starts[owners + 1], wanted.states, 2
    )
    if kind == "s":
        return items
    states = items.rows(models)
    if kind == "w":
        return Items(kind, states, items.owners)
    streams = wanted.streams or ((1, 1),)
    first = states.astype(np.int64) * models.streams
    items = _within(items._replace(kind="p"), first, first + models.streams, streams, 1)
    if kind == "p":
        return items
    pdfs, starts = items.rows(models), models.pdf_gaussians.starts
    items = _within(items._replace(kind="m"), starts[pdfs], starts[pdfs + 1], wanted.components, 1)
    if kind == "m":
        return items
    gaussians = items.rows(models)
    return Items(kind, gaussians, items.owners).take(gaussians != NONE)


def _within(parents: Items, begins: Offsets, ends: Offsets, ranges: Ranges, base: int) -> Items:
    """Choose among each parent's places, which are numbered from `base`."""
    lengths = ends - begins
    numbers = range(int(lengths.max(initial=0)))[::-1]
    offsets = indices([n for n in numbers if any(a <= n + base <= b for a, b in ranges)])
    parent, choice = np.nonzero(offsets < lengths[:, None])
    return Items(parents.kind, indices(begins[parent] + offsets[choice]), parents.owners[parent])


def _covariances(models: ModelSet, items: Items) -> Items:
    full = items.rows(models) == NONE
    if full.any() and not full.all():
        cause = "the list holds both diagonal and full covariances"
        raise HtkError(7231, cause, remedy="Name one kind at a time.")
    return items._replace(kind="i") if full.any() else items


def split_by(labels: Indices) -> list[Indices]:
    """Return the places of each label from 0 up, in their order."""
    ends = starts_of(np.bincount(labels))[1:-1]
    return np.split(indices(np.argsort(labels, kind="stable")), ends)
