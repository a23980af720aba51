"""First estimates for one model: uniform segmentation, then k-means in each state."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from visemic._kernels import hmm as kernels
from visemic.arrays import Floats, Indices, Offsets
from visemic.errors import HtkError
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.flat_start import Moments, defined_widths, stream_columns
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.segments import Segments
from visemic.parallel.threads import thread_count


def uniform_statistics(
    model: ModelSet, segments: Sequence[Segments], undefined: float
) -> Accumulators:
    """Share each segment evenly among the states, and each state's frames among its components."""
    states = model.model_states[0]
    shares = [batch.shares(len(states)) for batch in segments]
    sums = Accumulators(model)
    for position, state in enumerate(states):
        pairs = zip(segments, shares, strict=True)
        parts = [stream_columns(model, batch.frames[share == position]) for batch, share in pairs]
        for stream, values in enumerate(map(np.concatenate, zip(*parts, strict=True))):
            widths = np.full(len(values), values.shape[1])
            if model.multi_space[stream]:
                widths = defined_widths(values, undefined)
            _add_clusters(model, sums, int(model.state_pdfs[state, stream]), values, widths)
    return sums


def _add_clusters(
    model: ModelSet, sums: Accumulators, pdf: int, values: Floats, widths: Offsets
) -> None:
    places = model.pdf_gaussians.positions([pdf])
    places = places[model.pdf_gaussians.values[places] != NONE]
    sizes = model.means.lengths[model.gaussian_means[model.pdf_gaussians.values[places]]]
    for size in set(sizes.tolist()):
        members = values[:, :size] if (widths == size).all() else values[widths == size, :size]
        clusters = _k_means(members, int((sizes == size).sum()))
        for cluster, place in enumerate(places[sizes == size]):
            gaussian = model.pdf_gaussians.values[place]
            is_full = model.gaussian_variances[gaussian] == NONE
            moments = Moments(size, is_full, model.means[model.gaussian_means[gaussian]])
            moments.add(members[clusters == cluster])
            sums.moments[gaussian][:] += moments.sums()
            sums.components[place] += moments.count


def _k_means(values: Floats, count: int) -> Indices:
    if not len(values):
        return np.zeros(0, np.int32)
    if len(values) < count:
        cause = f"a state has {len(values)} frames for {count} mixture components"
        raise HtkError(7120, cause, remedy="Use fewer components or more data.")
    return kernels.k_means(np.ascontiguousarray(values), count, thread_count())
