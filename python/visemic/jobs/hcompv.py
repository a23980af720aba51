"""The flat start: every Gaussian of a prototype takes the data's global mean and covariance."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError
from visemic.formats.files import Outputs
from visemic.formats.mmf_writer import format_floors
from visemic.hmm import flat_start
from visemic.hmm.flat_start import Moments
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.trellis import UNDEFINED
from visemic.jobs.models import Destination, save_model
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Reporter


class Settings(NamedTuple):
    update_means: bool = False
    min_variance: float = 0.0
    floor_scales: Sequence[float] = ()
    """One factor, or one for each stream, by which the variances become the file vFloors.

    Any more are left over, since HTS's recipes use one setting for models with fewer streams too.
    """
    label: str | None = None
    undefined: float = UNDEFINED


def compute_variances(
    model: ModelSet,
    data: TrainingData,
    destination: Destination,
    settings: Settings,
    reporter: Reporter = SILENT,
) -> None:
    """Set and save a prototype that came from `load_model`."""
    if 1 < len(settings.floor_scales) < model.streams:
        cause = f"{len(settings.floor_scales)} floor factors do not fit {model.streams} streams"
        raise HtkError(2019, cause, remedy="Correct VFLOORSCALESTR.")
    moments = _measure(model, data.for_models(model, 2050), settings)
    reporter.trace(f"{max(each.count for each in moments)} speech frames accumulated")
    variances = []
    for stream, measured in enumerate(moments):
        covariance = _covariance(measured, stream, settings)
        variances.append(covariance.diagonal())
        mean = measured.mean if settings.update_means else None
        for gaussian in flat_start.stream_gaussians(model, stream):
            flat_start.set_gaussian(model, gaussian, mean, covariance)
    with Outputs(2011) as outputs:
        save_model(model, destination, outputs)
        if settings.floor_scales:
            scales = np.broadcast_to(settings.floor_scales[: model.streams], model.streams)
            floors = [scale * variance for scale, variance in zip(scales, variances, strict=True)]
            outputs.write(os.path.join(destination.folder or "", "vFloors"), format_floors(floors))
    reporter.trace(f"Output written to directory {destination.folder or 'current'}")


def _measure(model: ModelSet, data: TrainingData, settings: Settings) -> list[Moments]:
    moments = []
    for stream, width in enumerate(model.stream_widths.tolist()):
        gaussians = flat_start.stream_gaussians(model, stream)
        moments.append(Moments(width, bool((model.gaussian_variances[gaussians] == NONE).any())))
    for frames, _ in data.segments(settings.label):
        for stream, values in enumerate(flat_start.stream_columns(model, frames)):
            if model.multi_space[stream]:
                widths = flat_start.defined_widths(values, settings.undefined)
                values = values[widths == values.shape[1]]
            moments[stream].add(values)
    return moments


def _covariance(moments: Moments, stream: int, settings: Settings) -> Doubles:
    if moments.count < 2:
        labelled = f" labelled {settings.label}" if settings.label else ""
        cause = f"stream {stream + 1} has {moments.count} frames{labelled}, too few for a variance"
        raise HtkError(2021, cause, remedy="Check the data files and the label.")
    covariance = moments.covariance(settings.min_variance)
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 0))
    if (constant := np.flatnonzero(deviations < 1e-18) + 1).size:
        cause = f"in stream {stream + 1}, dimensions {constant.tolist()} never vary"
        remedy = "Remove them, or set a minimum variance with `min_variance`."
        raise HtkError(2021, cause, remedy=remedy)
    if (huge := np.flatnonzero(deviations > 1e18) + 1).size:
        cause = f"in stream {stream + 1}, dimensions {huge.tolist()} vary by more than 1e18"
        raise HtkError(2021, cause, remedy="Look for damaged frames with HList.")
    if np.linalg.eigvalsh(covariance / np.outer(deviations, deviations))[0] < 1e-6:
        cause = f"in stream {stream + 1}, some dimensions depend on others"
        raise HtkError(2021, cause, remedy="Remove them, or use diagonal covariances.")
    return covariance
