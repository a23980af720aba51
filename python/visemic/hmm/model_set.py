"""A set of HMMs as pooled arrays and index tables. Tying is a shared index."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import hmm as kernels
from visemic.arrays import Doubles, Floats, Indices, Ragged, indices
from visemic.parallel.threads import thread_count

if TYPE_CHECKING:
    from visemic.hmm.adaptation.transforms import InputTransform

NONE = -1
"""The index of a part that is absent."""

NO_VARIANCE = 1e-20
"""Stands for zero when floors are turned off, so that clustering can pool the true statistics."""

MACRO_TYPES = "uviwtmpsh"
"""HTK's letter for each level, parts before the wholes that use them."""


class Macro(NamedTuple):
    """The row that a name stands for, and the file it was read from (None if it is new)."""

    row: int
    source: str | None = None


def macros_of(rows: Iterable[int], source: str | None = None) -> Iterator[Macro]:
    """Make them without a Python call for each, since a set can have a million."""
    return map(tuple.__new__, repeat(Macro), zip(rows, repeat(source)))


def _numbers() -> Ragged[np.float32]:
    return Ragged.from_rows([], np.float32)


def _index_rows() -> Ragged[np.int32]:
    return Ragged.from_rows([], np.int32)


def _no_indices() -> Indices:
    return indices([])


@dataclass(eq=False, repr=False)
class ModelSet:
    """Each level of HTK's hierarchy is a table, marked below by its macro letter.

    Streams, states and components count from 0 here, and only emitting states are listed: HTK's
    `state[2]` is `model_states[model][0]`. Edits append rows and redirect indices, so a table may
    hold rows that nothing uses. Only a row that has a macro name may be used more than once.
    """

    kind: str
    """The parameter kind, such as MFCC_0_D."""
    stream_widths: Indices
    multi_space: Indices
    """1 for each multi-space stream, whose Gaussians may be narrower than it is; else 0."""
    full_covariance: bool = False
    """Whether ~o says FULLC. Each Gaussian has its own kind regardless."""
    set_id: str | None = None
    hts_dialect: bool = False
    """Whether the files are in HTS's syntax. They are saved in the dialect they were read in."""

    means: Ragged[np.float32] = field(default_factory=_numbers)  # u
    variances: Ragged[np.float32] = field(default_factory=_numbers)  # v
    inverses: Ragged[np.float32] = field(default_factory=_numbers)  # i: whole n x n matrices
    stream_weights: Ragged[np.float32] = field(default_factory=_numbers)  # w
    transitions: Ragged[np.float32] = field(default_factory=_numbers)  # t: n x n probabilities

    # m: a Gaussian has either a variance or an inverse; the other is NONE
    gaussian_means: Indices = field(default_factory=_no_indices)
    gaussian_variances: Indices = field(default_factory=_no_indices)
    gaussian_inverses: Indices = field(default_factory=_no_indices)

    # p: one stream's mixture. A dead component has weight 0, and its Gaussian may be NONE.
    pdf_gaussians: Ragged[np.int32] = field(default_factory=_index_rows)
    pdf_weights: Ragged[np.float32] = field(default_factory=_numbers)

    # s: pdfs have shape (states, streams); weights of NONE mean 1 for every stream
    state_pdfs: Indices = field(default_factory=_no_indices)
    state_weights: Indices = field(default_factory=_no_indices)

    # h: physical models
    model_states: Ragged[np.int32] = field(default_factory=_index_rows)
    model_transitions: Indices = field(default_factory=_no_indices)

    # Only in a set to which transforms were applied: Gaussians that score |det A| N(A x + b).
    feature_maps: Ragged[np.float32] = field(default_factory=_numbers)
    """Each row has log |det A|, then b, then A column by column."""
    gaussian_maps: Indices = field(default_factory=_no_indices)
    """Empty, or for each Gaussian its row or NONE."""

    input_transform: InputTransform | None = None
    """What every frame goes through before it meets the models."""
    parent_transform: str | None = None
    """The name of a semi-tied transform, without which the models must not be used."""
    nuisance_size: int = 0
    """<PROJSIZE>: how many of the last dimensions HLDA has made the same for all Gaussians."""
    transform_macros: dict[tuple[str, str], Any] = field(default_factory=dict)
    """The transforms, classes and trees that are loaded, by macro letter and name."""
    transform_texts: dict[str, bytes] = field(default_factory=dict)
    """Their definitions as they stood in each MMF, to which saving returns them."""

    macros: dict[str, dict[str, Macro]] = field(
        default_factory=lambda: {letter: {} for letter in MACRO_TYPES}
    )
    """Names, by macro letter. Those under "h" are the physical models' names."""
    logical: dict[str, int] = field(default_factory=dict)
    """The model list: the physical model for each name that labels may use."""
    sources: list[str] = field(default_factory=list)
    """The MMFs that were read, in order. Saving puts each macro back in its own."""

    @property
    def streams(self) -> int:
        return len(self.stream_widths)

    @property
    def vector_size(self) -> int:
        return int(self.stream_widths.sum())

    def transition_matrix(self, model: int) -> Floats:
        """Return a writable view, with the entry and exit states."""
        size = len(self.model_states[model]) + 2
        return self.transitions[self.model_transitions[model]].reshape(size, size)

    def variance_floor(self, stream: int) -> Floats | None:
        macro = self.macros["v"].get(f"varFloor{stream + 1}")
        return None if macro is None else self.variances[macro.row]

    def gconsts(self, gaussians: ArrayLike) -> Doubles:
        """Return n log(2 pi) + log det(covariance). It is never stored, so never stale."""
        return kernels.gconsts(self, indices(gaussians), thread_count())

    def add_gaussians(
        self, means: ArrayLike, variances: ArrayLike = NONE, inverses: ArrayLike = NONE
    ) -> Indices:
        """Append Gaussians made of existing rows, and return their indices."""
        first = len(self.gaussian_means)
        mean, variance, inverse = np.broadcast_arrays(*map(indices, (means, variances, inverses)))
        self.gaussian_means = np.hstack([self.gaussian_means, mean])
        self.gaussian_variances = np.hstack([self.gaussian_variances, variance])
        self.gaussian_inverses = np.hstack([self.gaussian_inverses, inverse])
        return np.arange(first, len(self.gaussian_means), dtype=np.int32)

    def add_pdfs(self, gaussians: Ragged[np.int32], weights: Ragged[np.float32]) -> Indices:
        self.pdf_weights.extend(weights)
        return self.pdf_gaussians.extend(gaussians)

    def add_states(self, pdfs: ArrayLike, weights: ArrayLike = NONE) -> Indices:
        first = len(self.state_weights)
        rows = indices(pdfs).reshape(-1, self.streams)
        self.state_pdfs = np.concatenate([self.state_pdfs.reshape(-1, self.streams), rows])
        self.state_weights = np.hstack(
            [self.state_weights, np.broadcast_to(indices(weights), len(rows))]
        )
        return np.arange(first, len(self.state_weights), dtype=np.int32)

    def add_models(self, states: Ragged[np.int32], transitions: ArrayLike) -> Indices:
        """Append physical models; the caller names them."""
        self.model_transitions = np.hstack([self.model_transitions, indices(transitions)])
        return self.model_states.extend(states)
