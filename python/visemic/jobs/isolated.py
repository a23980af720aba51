"""Training one model on segments of the data: HInit by Viterbi, and HRest by Baum-Welch."""

from __future__ import annotations

from typing import NamedTuple

from visemic.errors import HtkError
from visemic.formats.files import Outputs
from visemic.formats.mmf_writer import MmfWriter
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.duration_models import from_durations
from visemic.hmm.initialise import uniform_statistics
from visemic.hmm.model_set import ModelSet
from visemic.hmm.segments import Segments, taken_apart
from visemic.hmm.trellis import NO_LIMIT, UNDEFINED, Trellis, TrellisOptions, Utterance
from visemic.hmm.update import UpdateOptions, update
from visemic.jobs.models import Destination, save_model
from visemic.jobs.training_data import TrainingData
from visemic.report import SILENT, Reporter

BATCH_UTTERANCES = 128


class Settings(NamedTuple):
    label: str | None = None
    update: UpdateOptions = UpdateOptions()
    iterations: int = 20
    epsilon: float = 1e-4
    """Stop when the mean log likelihood of a segment changes by less."""
    min_segments: int = 3
    undefined: float = UNDEFINED
    segment_uniformly: bool = True
    """HInit only: start from the data, not from the model's own values."""
    keep_short: bool = False
    """HRest only: keep segments with fewer frames than states."""
    duration_file: str | None = None
    """HRest only: where to write the final model's duration model."""


def initialise(
    model: ModelSet,
    data: TrainingData,
    destination: Destination,
    settings: Settings,
    reporter: Reporter = SILENT,
) -> None:
    """HInit, on a model from `load_model`."""
    segments = _segments(model, data, settings, 2100)
    reporter.trace(f"{len(_lengths(segments))} Observation Sequences Loaded")
    if settings.segment_uniformly:
        update(model, uniform_statistics(model, segments, settings.undefined), settings.update)
    options = TrellisOptions(best_only=True, undefined=settings.undefined)
    utterances, previous = _utterances(model, segments), None
    for iteration in range(1, settings.iterations + 1):
        sums, used = _accumulate(model, utterances, options, 2126)
        average = sums.log_likelihood / used
        change = "" if previous is None else f"  Change ={average - previous:12.5f}"
        reporter.trace(f"Iteration {iteration}: Average LogP ={average:12.5f}{change}")
        if previous is not None and abs(average - previous) < settings.epsilon:
            reporter.trace(f"Estimation converged at iteration {iteration + 1}")
            break
        update(model, sums, settings.update, reporter=reporter)
        previous = average
    with Outputs(2111) as outputs:
        save_model(model, destination, outputs)


def refine(
    model: ModelSet,
    data: TrainingData,
    destination: Destination,
    settings: Settings,
    reporter: Reporter = SILENT,
) -> None:
    """HRest, on a model from `load_model`."""
    segments = _segments(model, data, settings, 2200)
    lengths = _lengths(segments)
    reporter.trace(
        f"{len(lengths)} Examples loaded, Max length = {max(lengths)}, Min length = {min(lengths)}"
    )
    options = TrellisOptions(posterior_limit=NO_LIMIT, undefined=settings.undefined)
    utterances, previous = _utterances(model, segments), None
    for iteration in range(1, settings.iterations + 1):
        sums, used = _accumulate(model, utterances, options, 2226)
        _update_live_components(model, sums, settings.update, reporter)
        average = sums.log_likelihood / used
        change = "" if previous is None else f"  change = {average - previous:10.5f}"
        reporter.trace(
            f"Ave LogProb at iter {iteration} = {average:10.5f} using {used} examples{change}"
        )
        if previous is not None and abs(average - previous) < settings.epsilon:
            reporter.trace(f"Estimation converged at iteration {iteration}")
            break
        previous = average
    with Outputs(2211) as outputs:
        save_model(model, destination, outputs)
        if settings.duration_file:
            sums, _ = _accumulate(model, utterances, options._replace(count_durations=True), 2226)
            durations = from_durations(model, sums, settings.update.min_variance)
            durations.macros["t"].clear()  # the file stands alone, to be joined with others
            outputs.write(settings.duration_file, MmfWriter(durations, destination.style).file())


def _update_live_components(
    model: ModelSet, sums: Accumulators, options: UpdateOptions, reporter: Reporter
) -> None:
    """Update as HRest does: a component that only the weight floor saves keeps its Gaussian."""
    update(model, sums, options._replace(weight_floor=0), reporter=reporter)
    if options.weight_floor and "w" in options.parts:
        update(model, sums, options._replace(parts="w"))


def _segments(
    model: ModelSet, data: TrainingData, settings: Settings, error_base: int
) -> list[Segments]:
    least = 1 if settings.keep_short else len(model.model_states[0])
    segments, found = [], 0
    for batch in data.for_models(model, error_base + 50).segments(settings.label):
        segments.append(batch.at_least(least))
        found += len(batch.lengths)
    if (kept := len(_lengths(segments))) < max(settings.min_segments, 1):
        labelled = f" labelled {settings.label}" if settings.label else ""
        cause = (
            f"{kept} of the {found} segments{labelled} have {least} frames or more,"
            f" and {max(settings.min_segments, 1)} are needed"
        )
        remedies = ["lower `min_segments`" if kept else "check the label"]
        if found > kept:
            remedies += ["give the model fewer states", "or make a flat start with HCompV"]
        raise HtkError(error_base + 21, cause, remedy=f"You can {', '.join(remedies)}.")
    return segments


def _utterances(model: ModelSet, segments: list[Segments]) -> list[Utterance]:
    return [utterance for batch in segments for utterance in batch.utterances(model)]


def _lengths(segments: list[Segments]) -> list[int]:
    return [length for batch in segments for length in batch.lengths.tolist()]


def _accumulate(
    model: ModelSet, utterances: list[Utterance], options: TrellisOptions, error_number: int
) -> tuple[Accumulators, int]:
    """Return the sums, and the number of segments that have a path."""
    sums = Accumulators(model)
    trellis = Trellis(model, options, sums)
    for first in range(0, len(utterances), BATCH_UTTERANCES):
        batch = utterances[first : first + BATCH_UTTERANCES]
        for utterance, outcome in zip(batch, trellis.run(batch), strict=True):
            if not outcome.is_aligned and len(utterance.models) > 1:
                trellis.run(taken_apart(utterance))
    if not sums.utterances:
        remedy = "Check the model's transitions."
        raise HtkError(error_number, "no segment has a path through the model", remedy=remedy)
    return sums, int(sums.examples[0])
