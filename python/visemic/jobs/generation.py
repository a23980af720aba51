"""HMGenS: trajectories from models and label files."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic._kernels import generation as kernels
from visemic._kernels.frames import print_rows
from visemic.arrays import Floats, Ragged
from visemic.errors import VisemicError, listing
from visemic.formats.config import Config
from visemic.formats.files import Content, Outputs, encode, renamed
from visemic.hmm.duration_models import DurationLimit, duration_scores, remove_self_loops
from visemic.hmm.generation import Generated, GenerationOptions, Generator, Hidden, Script
from visemic.hmm.lattice import Utterance
from visemic.hmm.model_set import ModelSet
from visemic.hmm.names import base_phone
from visemic.hmm.timing import MAX_FRAMES
from visemic.jobs.generation_config import VarianceModels, configured, read_outputs
from visemic.jobs.generation_labels import NO_MODEL, Pace, Sentences, Timed, Times
from visemic.jobs.labels import LabelSource
from visemic.jobs.read_ahead import read_ahead
from visemic.report import SILENT, Reporter
from visemic.signal.features import all_finite
from visemic.threads import thread_count

GENERATION_ERROR = 9999
FRAMES_IN_BATCH = 8000
"""For each thread: enough to keep it busy, and few enough for the results to stay in cache."""
_VALUES_AT_ONCE = 1 << 18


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


def generate_files(
    voice: Voice,
    label_files: Sequence[str],
    source: LabelSource,
    job: GenerationJob,
    config: Config,
    reporter: Reporter = SILENT,
) -> None:
    """Write a file for each label file and output, and the durations unless states are timed."""
    outputs = read_outputs(config, voice.models)
    sentences = Sentences(source, label_files, voice.models, job.pace.times is Times.STATES)
    timed = sentences.timed(voice.durations, job.pace, reporter)
    scripts = _scripts(sentences, timed)
    models = voice.models
    if job.options.hidden is Hidden.STATES:
        models, transcriptions = _transcriptions(voice, sentences, timed, job, config)
        scripts = [
            s._replace(transcription=t) for s, t in zip(scripts, transcriptions, strict=True)
        ]
    generator = Generator(models, list(outputs.values()), configured(job.options, config))
    if variance_models := VarianceModels.load(config, generator.dimensions, reporter):
        scripts = _with_variances(scripts, variance_models, sentences, timed)
    files = _Files(generator, list(outputs), sentences, timed, job, config)
    names = _output_names([source.label_name(name) for name in label_files], job.folder, reporter)
    _write(files.made_from(scripts), names, reporter)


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
        raise VisemicError(NO_MODEL, "there is no model named gv", file=file, remedy=remedy)
    is_heard = np.array([base_phone(n) not in variance_models.silent for n in sentences.names])
    counts = np.repeat(is_heard[sentences.ids], timed.visits.positions.lengths)
    counted = Ragged(counts, timed.visits.utterance_starts)
    return [
        script._replace(variances=moments(rows[i]), in_variance=counted[i])
        for i, script in enumerate(scripts)
    ]


def _output_names(label_names: list[str], folder: str | None, reporter: Reporter) -> list[str]:
    """Return each utterance's path up to and including the dot."""
    names = [renamed(name, folder, "") for name in label_names]
    last = dict(zip(names, label_names, strict=True))
    if lost := [
        label for name, label in zip(names, label_names, strict=True) if last[name] != label
    ]:
        reporter.notice(f"later files of the same name replace the results of {listing(lost)}.")
    return names


class _Made(NamedTuple):
    generated: Generated
    contents: dict[str, Content | Iterable[Content]]
    """By extension."""


class _Files:
    """Generates utterances in batches, and turns them into the contents of files."""

    def __init__(
        self,
        generator: Generator,
        extensions: list[str],
        sentences: Sentences,
        timed: Timed,
        job: GenerationJob,
        config: Config,
    ) -> None:
        self._generator, self._sentences, self._timed, self._job = generator, sentences, timed, job
        self._type = "=f4" if config.flag("NATURALWRITEORDER", False) else ">f4"
        self._lines = {e: [n] for e, n in zip(extensions, generator.dimensions, strict=True)}
        if job.options.keep_pdfs:
            self._lines |= zip([f"{e}_pdf" for e in extensions], generator.pdf_rows, strict=True)
        spellings = [encode(name) for name in sentences.names]
        self._phones = [spellings[i] for i in sentences.ids.tolist()]
        self._means = timed.means.astype(np.float32)

    def made_from(self, scripts: list[Script]) -> Iterator[list[_Made]]:
        firsts = self._timed.frames[self._timed.visits.utterance_starts[:-1]]
        batches = firsts // (FRAMES_IN_BATCH * thread_count())
        bounds = np.flatnonzero(np.diff(batches, prepend=-1, append=-1)).tolist()
        for first, end in pairwise(bounds):
            try:
                yield self._batch(scripts[first:end], first)
            except ValueError as error:
                remedy = "Check the windows and the models."
                raise VisemicError(GENERATION_ERROR, str(error), remedy=remedy) from None

    def _batch(self, scripts: list[Script], first: int) -> list[_Made]:
        results = enumerate(self._generator.run(scripts), first)
        return [self._made(index, result) for index, result in results]

    def _made(self, index: int, result: Generated) -> _Made:
        arrays = [*result.trajectories, *result.pdfs] if result.is_aligned else []
        parts = zip(self._lines.items(), arrays, strict=False)
        contents = {extension: self._encoded(array, lines) for (extension, lines), array in parts}
        if self._job.pace.times is not Times.STATES:
            contents["dur"] = self._durations(index)
        return _Made(result, contents)

    def _encoded(self, frames: Floats, lines: list[int]) -> Content | Iterable[Content]:
        """A long utterance is converted as it is written, so that it is not held twice."""
        if not all_finite(frames):
            raise ValueError("a generated value is too large for a float")
        if frames.size <= _VALUES_AT_ONCE:
            return self._converted(frames, lines)
        step = max(1, _VALUES_AT_ONCE // frames.shape[1])
        firsts = range(0, len(frames), step)
        return read_ahead(self._converted(frames[t : t + step], lines) for t in firsts)

    def _converted(self, frames: Floats, lines: list[int]) -> memoryview:
        if self._job.binary:
            return frames.astype(self._type, copy=False).ravel().data
        return print_rows(frames, lines, True)

    def _durations(self, index: int) -> bytes:
        first, end = self._sentences.starts[index : index + 2].tolist()
        positions = self._timed.visits.positions
        return kernels.print_durations(
            self._phones[first:end],
            positions.starts[first : end + 1],
            positions.values,
            self._timed.durations,
            self._means,
        )


def _write(batches: Iterator[list[_Made]], names: list[str], reporter: Reporter) -> None:
    made = (item for batch in read_ahead(batches) for item in batch)
    failed = []
    with Outputs() as outputs:
        for done, (name, (generated, contents)) in enumerate(zip(names, made, strict=True), 1):
            reporter.progress("generating", done, len(names))
            if not generated.is_aligned:
                failed.append(name[:-1])
                continue
            _trace(name[:-1], generated, reporter)
            for extension, content in contents.items():
                outputs.write(name + extension, content)
        cause = f"no path through the states was found for {listing(failed)}"
        if len(failed) == len(names):
            remedy = (
                "HMMs need self-loops. With duration models, raise MAXSTDDEVCOEF for long phones, "
                "or add -e if the utterance is too long for memory."
            )
            raise VisemicError(GENERATION_ERROR, cause, remedy=remedy)
    if failed:
        reporter.notice(f"{cause}; they are left out.")


def _trace(name: str, generated: Generated, reporter: Reporter) -> None:
    reporter.trace(
        f" Generating {name}\n Total number of frames = {len(generated.trajectories[0])}"
    )
    for number, score in enumerate(generated.log_likelihoods, 1):
        reporter.trace(f"  Iteration {number}: Average LogP = {score:e}")
