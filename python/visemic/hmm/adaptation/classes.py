"""Finding the Gaussians of a model set that each base class names."""

from __future__ import annotations

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from visemic.arrays import Indices, indices
from visemic.errors import HtkError
from visemic.hmm.adaptation.transforms import BaseClasses, Components
from visemic.hmm.editing.items import ListIndex, select
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.update import gaussian_streams

BAD_CLASSES = 7431
GAUSSIANS_AT_ONCE = 512


class Classes(NamedTuple):
    """Base classes in one model set. Gaussians of no width, and dead ones, are in none."""

    of_gaussians: Indices
    members: list[Indices]
    streams: list[frozenset[int]]


def grouped(labels: Indices, count: int) -> list[Indices]:
    """Return the places of each label from 0 to `count`. Those of NONE are left out."""
    order = indices(np.argsort(labels, kind="stable"))
    return np.split(order, np.searchsorted(labels[order], np.arange(count)))[1:]


def chunks(gaussians: Indices) -> list[Indices]:
    """Divide Gaussians into lots for which a matrix each takes little memory."""
    return np.split(gaussians, range(GAUSSIANS_AT_ONCE, len(gaussians), GAUSSIANS_AT_ONCE))


class Classifier:
    """Resolves each set of base classes once. The models' structure must not change meanwhile."""

    def __init__(self, models: ModelSet) -> None:
        self.models = models
        self.widths = models.means.lengths[models.gaussian_means]
        self.streams = gaussian_streams(models, models.state_pdfs[models.model_states.values])
        """The stream of each live Gaussian, and NONE for the others."""
        self._known: dict[BaseClasses, Classes] = {}

    def __call__(self, base: BaseClasses) -> Classes:
        if base not in self._known:
            self._known[base] = self._resolve(base)
        return self._known[base]

    def _resolve(self, base: BaseClasses) -> Classes:
        if base.stream_widths and list(base.stream_widths) != self.models.stream_widths.tolist():
            raise _error(base, "are for streams of other widths")
        labels = np.full(len(self.widths), NONE, np.int32)
        index = cache(ListIndex)
        for number, members in enumerate(base.members):
            if isinstance(members, Components):
                found = self._named(members)
            else:
                found = select(self.models, index(self.models), members).rows(self.models)
            labels[found[found != NONE]] = number
        is_live = (self.streams != NONE) & (self.widths > 0)
        if missing := int((labels[is_live] == NONE).sum()):
            raise _error(base, f"leave out {missing} of the {is_live.sum()} Gaussians")
        labels[~is_live] = NONE
        groups = grouped(labels, len(base.members))
        for number, group in enumerate(groups, 1):
            if len(widths := set(self.widths[group].tolist())) > 1:
                raise _error(base, f"have Gaussians of widths {sorted(widths)} in class {number}")
        return Classes(labels, groups, [frozenset(self.streams[g].tolist()) for g in groups])

    def _named(self, components: Components) -> Indices:
        models = self.models
        owners = indices([self._rows.get(name, NONE) for name in components.models])
        state, stream, component = np.maximum(components.places - [2, 1, 1], [-1, 0, -1]).T
        exists = (owners != NONE) & (stream < models.streams) & (state >= 0) & (component >= 0)
        exists &= state < self._state_counts[owners]
        states = models.model_states.values[(models.model_states.starts[owners] + state)[exists]]
        pdfs, starts = models.state_pdfs[states, stream[exists]], models.pdf_gaussians.starts
        places = starts[pdfs] + component[exists]
        return indices(models.pdf_gaussians.values[places[places < starts[pdfs + 1]]])

    @cached_property
    def _rows(self) -> dict[str, int]:
        physical = {name: macro.row for name, macro in self.models.macros["h"].items()}
        return physical | self.models.logical

    @cached_property
    def _state_counts(self) -> Indices:
        return indices(self.models.model_states.lengths)


def _error(base: BaseClasses, fault: str) -> HtkError:
    remedy = "Use classes that were made for these models."
    return HtkError(BAD_CLASSES, f"the base classes {fault}", token=base.name, remedy=remedy)
