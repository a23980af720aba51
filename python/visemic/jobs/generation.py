"""HMGenS: trajectories from models and label files."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic.arrays import Ragged
from visemic.errors import HtkError
from visemic.formats.config import Config
from visemic.formats.files import Outputs, renamed
from visemic.hmm.duration_models import DurationLimit, duration_scores, remove_self_loops
from visemic.hmm.generation import GenerationOptions, Generator, Hidden, Script
from visemic.hmm.model_set import ModelSet
from visemic.hmm.names import base_phone
from visemic.hmm.timing import MAX_FRAMES
from visemic.hmm.trellis import Utterance
from visemic.jobs.generation_config import VarianceModels, configured, read_outputs
from visemic.jobs.generation_files import FRAMES_IN_BATCH, GeneratedFiles, OutputLayout
from visemic.jobs.generation_labels import NO_MODEL, ObeyedTimes, Pace, Sentences, Timed
from visemic.jobs.labels import LabelSource
from visemic.jobs.speakers import Speakers, speaker_runs
from visemic.parallel.forking import can_fork
from visemic.report import SILENT, Reporter


class Voice(NamedTuple):
    models: ModelSet
    durations: ModelSet | None = None
    """Without duration models, durations come from the transition probabilities."""


class GenerationJob(NamedTuple):
    """HMGenS's flags. The configuration adds the outputs, EM's limits and global variance."""

    pace: Pace = Pace()
    options: GenerationOptions = GenerationOptions()
    keep_boundaries: bool = False
    """-e: with hidden states, each phone keeps its frames."""
    folder: str | None = None
    """-M"""
    binary: bool = False
    processes: int = 1
    """How many may be forked, since making the files takes longer than one solve for each."""


def generate_files(
    voice: Voice,
    label_files: Sequence[str],
    source: LabelSource,
    job: GenerationJob,
    config: Config,
    reporter: Reporter = SILENT,
) -> None:
    """Write a file for each label file and output, and the durations unless states are timed.

    >>> from visemic.formats.mmf import read_mmf
    >>> from visemic.jobs.labels import LabelFiles
    >>> config = Config.of(WINFN="StrVec 2 static.win delta.win", PDFSTREXT="StrVec 1 lip")
    >>> voice, source = Voice(read_mmf("hmmdefs")), LabelSource(LabelFiles())
    >>> generate_files(voice, ["bin.lab"], source, GenerationJob(folder="generated"), config)
    """
    with Outputs() as files:
        _generate(voice, label_files, source, job, config, files, reporter)


def _generate(
    voice: Voice,
    label_files: Sequence[str],
    source: LabelSource,
    job: GenerationJob,
    config: Config,
    files: Outputs,
    reporter: Reporter,
) -> None:
    outputs = read_outputs(config, voice.models)
    sentences = Sentences(source, label_files, voice.models, job.pace.times is ObeyedTimes.STATES)
    timed = sentences.timed(voice.durations, job.pace, reporter)
    scripts = _scripts(sentences, timed)
    models = voice.models
    if job.options.hidden is Hidden.STATES:
        models, transcriptions = _transcriptions(voice, sentences, timed, job, config)
        scripts = [
            s._replace(transcription=t) for s, t in zip(scripts, transcriptions, strict=True)
        ]
    names = _output_names([source.label_name(name) for name in label_files], job.folder)
    processes = _processes(job, timed, names)
    options, threads = configured(job.options, config), 1 if processes > 1 else None
    generator = Generator(models, list(outputs.values()), options, threads)
    if variance_models := VarianceModels.load(config, generator.dimensions, reporter):
        scripts = _with_variances(scripts, variance_models, sentences, timed)
    layout = _layout(list(outputs), generator, job, config)
    generated = GeneratedFiles(layout, sentences, timed, names)
    generated.write(generator, scripts, processes, files, reporter)


def generate_for_speakers(
    sets: Sequence[Speakers],
    label_files: Sequence[str],
    source: LabelSource,
    job: GenerationJob,
    config: Config,
    reporter: Reporter = SILENT,
) -> None:
    """Like `generate_files`, with the HMMs and any duration models adapted to each speaker."""
    if len(runs := speaker_runs(label_files, sets)) > 1:
        _output_names(list(map(source.label_name, label_files)), job.folder)  # they may clash
    with Outputs() as files:
        for run in runs:
            voice = _adapted(sets, label_files[run.start])
            _generate(voice, label_files[run], source, job, config, files, reporter)


def _adapted(sets: Sequence[Speakers], label_file: str) -> Voice:
    models, *durations = (each.aligning(label_file) for each in sets)
    if len(models.feature_maps):
        from visemic.hmm.adaptation.applying import in_model_space

        models = in_model_space(models, full=True)
    return Voice(models, *durations)


def _processes(job: GenerationJob, timed: Timed, names: list[str]) -> int:
    """Choose how many processes write the files.

    Threads suit EM and a few long utterances better. Files of one name are written in order.
    """
    if job.options.hidden is not Hidden.NOTHING or len(set(names)) < len(names):
        return 1
    batches = min(len(names), int(timed.frames[-1]) // FRAMES_IN_BATCH)
    return job.processes if batches >= 4 * job.processes and can_fork() else 1


def _layout(
    extensions: list[str], generator: Generator, job: GenerationJob, config: Config
) -> OutputLayout:
    lines = {e: [size] for e, size in zip(extensions, generator.dimensions, strict=True)}
    if job.options.keep_pdfs:
        lines |= zip([f"{e}_pdf" for e in extensions], generator.pdf_rows, strict=True)
    stored = "=f4" if config.flag("NATURALWRITEORDER", False) else ">f4"
    return OutputLayout(
        lines, stored if job.binary else None, job.pace.times is not ObeyedTimes.STATES
    )


def _scripts(sentences: Sentences, timed: Timed) -> list[Script]:
    states = timed.visits.states(sentences.models)
    bounds = pairwise(timed.visits.utterance_starts.tolist())
    return [Script(states[first:end], timed.durations[first:end]) for first, end in bounds]


def _transcriptions(
    voice: Voice, sentences: Sentences, timed: Timed, job: GenerationJob, config: Config
) -> tuple[ModelSet, list[Utterance]]:
    """Return the models that forward-backward runs on, and what it needs of each utterance."""
    models, phones = voice.models, timed.visits.phones
    ends = Ragged(sentences.phone_ends(timed), phones.starts)
    no_frames = np.empty((0, 0), np.float32)
    utterances = [
        Utterance(no_frames, phones[i], ends[i] if job.keep_boundaries else None)
        for i in range(len(phones))
    ]
    if voice.durations is None or config.flag("USEHMMFB", False):
        return models, utterances
    models = copy.copy(models)
    models.transitions = copy.deepcopy(models.transitions)
    remove_self_loops(models)
    usual = DurationLimit()
    deviations = config.within("MAXSTDDEVCOEF", usual.deviations, 0, MAX_FRAMES)
    limit = DurationLimit(deviations, config.within("MINDUR", usual.least, 1, MAX_FRAMES))
    scores = duration_scores(voice.durations, limit)
    rows = Ragged(sentences.rows_in(voice.durations, "duration model"), phones.starts)
    exists = np.arange(scores.shape[1]) < models.model_states.lengths[:, None]
    return models, [
        utterance._replace(durations=scores[rows[i]][exists[utterance.models]])
        for i, utterance in enumerate(utterances)
    ]


def _with_variances(
    scripts: list[Script], variance_models: VarianceModels, sentences: Sentences, timed: Timed
) -> list[Script]:
    models, moments = variance_models.models, cache(variance_models.moments)
    if variance_models.by_context:
        rows = sentences.rows_in(models, "global variance model", sentences.starts[:-1]).tolist()
    elif "gv" in models.logical:
        rows = [models.logical["gv"]] * len(scripts)
    else:
        file, remedy = variance_models.model_list, "List it, or set CDGV = T."
        raise HtkError(NO_MODEL, "there is no model named gv", file=file, remedy=remedy)
    is_heard = np.array([base_phone(n) not in variance_models.silent for n in sentences.names])
    counts = np.repeat(is_heard[sentences.ids], timed.visits.positions.lengths)
    counted = Ragged(counts, timed.visits.utterance_starts)
    return [
        script._replace(variances=moments(rows[i]), in_variance=counted[i])
        for i, script in enumerate(scripts)
    ]


def _output_names(label_names: list[str], folder: str | None) -> list[str]:
    """Return each utterance's path up to and including the dot."""
    names = [renamed(name, folder, "") for name in label_names]
    sources: dict[str, str] = {}
    for name, label in zip(names, label_names, strict=True):
        if (earlier := sources.setdefault(name, label)) != label:
            cause = f"the results of both {earlier} and {label} would be written here"
            raise HtkError(11, cause, file=f"{name}*", remedy="Rename one, or use two folders.")
    return names
