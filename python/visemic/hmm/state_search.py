"""The best of all state sequences for a stretch of frames, as in Arb et al.

The equations and the method are in cpp/mlpg/search.hpp.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import mlpg as kernels
from visemic.arrays import Doubles, Indices, Offsets, indices, starts_of
from visemic.errors import UnsupportedError, VisemicError
from visemic.hmm.mlpg import Windows, mlpg
from visemic.hmm.model_set import NONE, ModelSet

WORK_LIMIT = 1_000_000_000
"""Operations on eight dimensions at a time: some seconds."""

_EVER = np.iinfo(np.int64).max


class StateChain(NamedTuple):
    """The states to choose among: one diagonal Gaussian each, and the transitions between them."""

    means: Doubles
    """(states, windows x dimensions)"""
    variances: Doubles
    transition_costs: Doubles
    """(states + 2, states + 2), entry first and exit last. Infinite where not allowed."""
    allowed: Offsets
    """(states, 2): the first frame that each may take, and the end of those."""

    @staticmethod
    def in_order(means: ArrayLike, variances: ArrayLike) -> StateChain:
        """Visit every state in turn, for at least one frame."""
        count = len(np.asarray(means))
        is_allowed = np.eye(count + 2, dtype=bool) | np.eye(count + 2, k=1, dtype=bool)
        return StateChain(
            np.asarray(means, float),
            np.asarray(variances, float),
            np.where(is_allowed, 0, np.inf),
            np.tile([0, _EVER], (count, 1)),
        )

    @staticmethod
    def of_models(
        models: ModelSet,
        phones: Sequence[int] | Indices,
        ends: ArrayLike | None = None,
        transition_weight: float = 0.0,
    ) -> StateChain:
        """Join models, given as rows of the model table. A mixture gives its heaviest component.

        With `ends`, each model is confined to the frames from the previous end up to its own.
        Transitions only say what is possible, as in the paper, unless their log probabilities are
        given a weight.
        """
        states = models.model_states.take(phones)
        probabilities = _joined([models.transition_matrix(phone) for phone in phones])
        is_allowed = probabilities > 0
        costs = np.where(
            is_allowed, -transition_weight * np.log(probabilities + ~is_allowed), np.inf
        )
        chain = StateChain.in_order(*_heaviest(models, states.values))
        if ends is not None:
            bounds = np.hstack([0, ends])
            spans = np.stack([bounds[:-1], bounds[1:]], axis=1)
            chain = chain._replace(allowed=np.repeat(spans, states.lengths, axis=0))
        return chain._replace(transition_costs=costs)


def _joined(matrices: Sequence[ArrayLike]) -> Doubles:
    """Return the transitions of models in a row, without the entries and exits between them."""
    parts = [np.asarray(matrix) for matrix in matrices]
    starts = 1 + starts_of([len(part) - 2 for part in parts])
    joined = np.zeros((starts[-1] + 1, starts[-1] + 1))
    arriving = np.eye(1, len(joined))[0]  # from each state to the next model's entry
    for part, first, end in zip(parts, starts, starts[1:], strict=False):
        joined[:, first:end] = np.outer(arriving, part[0, 1:-1])
        joined[first:end, first:end] = part[1:-1, 1:-1]
        arriving *= part[0, -1]
        arriving[first:end] = part[1:-1, -1]
    joined[:, -1] = arriving
    return joined


def _heaviest(models: ModelSet, states: Indices) -> tuple[Doubles, Doubles]:
    """Return the means and variances of the states, with their streams side by side."""
    gaussians = indices(
        [
            models.pdf_gaussians[pdf][-1 - models.pdf_weights[pdf][::-1].argmax()]
            for pdf in models.state_pdfs[states].ravel().tolist()
        ]
    )
    if models.multi_space.any() or (models.gaussian_variances[gaussians] == NONE).any():
        cause = "the state search needs diagonal covariances and no multi-space streams"
        raise UnsupportedError(1, cause, remedy="Give each state's duration instead.")
    means = models.means.take(models.gaussian_means[gaussians]).values.astype(float)
    variances = models.variances.take(models.gaussian_variances[gaussians]).values.astype(float)
    return means.reshape(len(states), -1), variances.reshape(len(states), -1)


class BestSequence(NamedTuple):
    states: Indices
    """For each frame, a row of the chain."""
    trajectory: Doubles
    """(frames, dimensions)"""
    log_likelihood: float
    """Equation 3, less the transition costs."""


class SearchLimitError(VisemicError):
    """The search stopped before it could prove a sequence the best."""

    def __init__(self, best: BestSequence | None, shortfall: float) -> None:
        found = f"; the best found is within {shortfall:.3g} of the best log likelihood"
        cause = f"the search of all state sequences reached its limit{found if best else ''}"
        super().__init__(cause, remedy="Confine the models to their frames, or search fewer.")
        self.best = best
        self.shortfall = shortfall


def best_sequence(
    chain: StateChain,
    frames: int,
    windows: Windows,
    *,
    before: ArrayLike | None = None,
    after: ArrayLike | None = None,
    work_limit: int = WORK_LIMIT,
) -> BestSequence:
    """Return the state sequence whose own best trajectory is likeliest, to within 1e-6 or so.

    `windows`, `before` and `after` are as for `visemic.mlpg`; the first window is the static one,
    and none has over 7 taps. The kernel releases the GIL, so gaps can be searched on many threads.

    Raises:
        VisemicError: no sequence has that many frames.
        SearchLimitError: `work_limit` or half a gigabyte was not enough. It holds the best found.

    >>> chain = StateChain.in_order([[0, 0], [4, 0]], [[1, 1], [1, 1]])
    >>> best_sequence(chain, 5, [[1], [-0.5, 0, 0.5]], before=[[4]], after=[[4]]).states.tolist()
    [0, 1, 1, 1, 1]
    """
    _check(chain, windows, [edge for edge in (before, after) if edge is not None])
    states, cost, lower_bound, _ = kernels.search(chain, frames, windows, before, after, work_limit)
    if lower_bound == math.inf:
        cause = f"no sequence of these {len(chain.means)} states lasts {frames} frames"
        raise VisemicError(cause, remedy="Give each model at least a frame for each state.")
    if not len(states):
        raise SearchLimitError(None, math.inf)
    trajectory = mlpg(
        chain.means[states], chain.variances[states], windows, before=before, after=after
    )
    best = BestSequence(states, trajectory, -cost)
    if lower_bound < cost:
        raise SearchLimitError(best, cost - lower_bound)
    return best


def _check(chain: StateChain, windows: Windows, known: list[ArrayLike]) -> None:
    if not len(windows) or np.ravel(windows[0]).tolist() != [1]:
        raise ValueError("the first window must be the static one, [1]")
    if not all(np.isfinite(values).all() for values in (chain.means, chain.variances, *known)):
        raise ValueError("means, variances and known frames must be finite")
    if not ((chain.variances > 0).all() and (chain.transition_costs > -np.inf).all()):
        raise ValueError("variances must be above zero, and transition costs above -infinity")
