"""The M step: new parameters from accumulators."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic._kernels import hmm as kernels
from visemic.arrays import Doubles, Indices, Mask, Ragged
from visemic.errors import HtkError, UnsupportedError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.model_set import NO_VARIANCE, NONE, ModelSet
from visemic.parallel.threads import thread_count
from visemic.report import SILENT, Reporter

MIN_MIXTURE_WEIGHT = 1e-5
"""HTK's MINMIX: a component with no more weight than this is dead."""


class UpdateOptions(NamedTuple):
    parts: str = "tmvw"
    """Which of transitions, means, variances and mixture weights to update."""
    min_variance: float = 0.0
    """The floor for streams that have no varFloor macro."""
    apply_floor: bool = True
    weight_floor: float = 0.0
    """As a multiple of MIN_MIXTURE_WEIGHT."""
    least_variance: float = 0.0
    """Holds whether or not floors apply."""
    prior_frames: float | None = None
    """MAPTAU: for a MAP estimate, how many frames the old parameters count for."""
    floor_percentile: float = 0.0
    """VARFLOORPERCENTILE: afterwards, floor each dimension at this percentile of its variances."""


def update(
    models: ModelSet,
    sums: Accumulators,
    options: UpdateOptions,
    chosen: Mask | None = None,
    reporter: Reporter = SILENT,
) -> None:
    """Re-estimate the chosen physical models (default: all) in place.

    A shared part is updated, from all its data, if any chosen model uses it; a part with no data
    stays as it is.
    """
    rows = np.arange(len(models.model_states)) if chosen is None else np.flatnonzero(chosen)
    states = models.model_states.values[models.model_states.positions(rows)]
    pdfs = models.state_pdfs[_distinct(states, len(models.state_pdfs))]
    if options.prior_frames is not None:
        from visemic.hmm.adaptation.priors import with_prior

        sums = with_prior(models, sums, options.prior_frames, moves_means="m" in options.parts)
    if "t" in options.parts:
        matrices = _distinct(models.model_transitions[rows], len(models.transitions))
        _update_transitions(models.transitions, matrices, sums.transitions)
    if "w" in options.parts:
        mixtures = _distinct(pdfs, len(models.pdf_weights))
        _update_weights(models, mixtures, sums.components, options.weight_floor)
    if not {"m", "v"} & set(options.parts):
        return
    singular = kernels.update_gaussians(
        models,
        sums,
        gaussian_streams(models, pdfs),
        variance_floors(models, options),
        "m" in options.parts,
        "v" in options.parts,
        thread_count(),
    )
    if singular:
        reporter.warn(7024, f"{singular} covariances would be singular and keep their old values")
    if options.floor_percentile and "v" in options.parts:
        _floor_at_percentile(models, options.floor_percentile)


def _floor_at_percentile(models: ModelSet, percentile: float) -> None:
    streams = gaussian_streams(models, models.state_pdfs[np.unique(models.model_states.values)])
    for stream, width in enumerate(models.stream_widths):
        rows = np.unique(models.gaussian_variances[streams == stream])
        if NONE in rows:
            cause = "VARFLOORPERCENTILE with full covariances is not supported"
            raise UnsupportedError(1, cause, remedy="Remove the setting.")
        if len(rows := rows[models.variances.lengths[rows] == width]):
            variances = models.variances.matrix(rows)
            rank = min(int(len(rows) * percentile / 100), len(rows) - 1)
            models.variances.assign(rows, np.maximum(variances, np.sort(variances, axis=0)[rank]))


def variance_floors(models: ModelSet, options: UpdateOptions) -> Ragged[np.float32]:
    """Return a row for each stream."""
    rows = []
    for stream, width in enumerate(models.stream_widths):
        macro = models.variance_floor(stream)
        if macro is not None and len(macro) != width:
            cause = f"varFloor{stream + 1} has {len(macro)} values, but its stream has {width}"
            raise HtkError(7023, cause, remedy="Make the floors again with HCompV -f.")
        floor = np.full(width, options.min_variance) if macro is None else macro
        floor = floor if options.apply_floor else np.full(width, NO_VARIANCE)
        rows.append(np.maximum(floor, options.least_variance))
    return Ragged.from_rows(rows, np.float32)


def _distinct(rows: Indices, count: int) -> Indices:
    used = np.zeros(count, bool)
    used[rows] = True
    return np.flatnonzero(used).astype(np.int32)


def gaussian_streams(models: ModelSet, pdfs: Indices) -> Indices:
    """Return the stream of each live Gaussian of `pdfs` (states, streams); NONE for the others."""
    streams = np.full(len(models.gaussian_means), NONE, np.int32)
    for stream in range(models.streams):
        places = models.pdf_gaussians.positions(pdfs[:, stream])
        gaussians = models.pdf_gaussians.values[places[models.pdf_weights.values[places] > 0]]
        streams[gaussians[gaussians != NONE]] = stream
    return streams


def _update_transitions(transitions: Ragged[np.float32], rows: Indices, counts: Doubles) -> None:
    lengths = transitions.lengths[rows]
    for length in set(lengths.tolist()):
        size = round(length**0.5)
        places = transitions.positions(rows[lengths == length]).reshape(-1, size)
        totals = counts[places].sum(axis=1)
        seen = places[totals > 0]
        transitions.values[seen] = counts[seen] / totals[totals > 0, None]


def _update_weights(models: ModelSet, pdfs: Indices, occupancies: Doubles, floor: float) -> None:
    lengths = models.pdf_weights.lengths[pdfs]
    for length in set(lengths.tolist()) - {1}:
        places = models.pdf_weights.positions(pdfs[lengths == length]).reshape(-1, length)
        places = places[occupancies[places].sum(axis=1) > 0]
        weights = occupancies[places] / occupancies[places].sum(axis=1, keepdims=True)
        weights[weights <= MIN_MIXTURE_WEIGHT] = 0
        if floor > 0:
            exists = models.pdf_gaussians.values[places] != NONE
            weights = _floored(weights, exists * (floor * MIN_MIXTURE_WEIGHT))
        models.pdf_weights.values[places] = weights


def _floored(weights: Doubles, floors: Doubles) -> Doubles:
    """Raise weights to their floors, and rescale the others once."""
    low = weights <= floors
    raised = (floors * low).sum(axis=1, keepdims=True)
    rest = (weights * ~low).sum(axis=1, keepdims=True)
    if (raised >= 1).any() or (rest == 0).any():
        cause = f"a weight floor of {floors.max():g} is too high for {weights.shape[1]} components"
        raise HtkError(2327, cause, remedy="Lower `weight_floor`.")
    return np.asarray(np.where(low, floors, weights * (1 - raised) / rest))
