"""HVite's work: align or recognise data files, and write their labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, groupby
from typing import TYPE_CHECKING, NamedTuple

from visemic.errors import HtkError, VisemicError
from visemic.formats.config import Config
from visemic.formats.dictionary import Dictionary
from visemic.formats.files import renamed
from visemic.formats.filters import Sort, active_filters, filtering
from visemic.formats.script import DataFile
from visemic.formats.slf import read_network
from visemic.formats.slf_writer import Heading, alignment_texts, format_lattice
from visemic.hmm.decoding import (
    Beams,
    Decoder,
    DecoderSettings,
    Failure,
    Graph,
    Recognised,
    streams_in_use,
)
from visemic.hmm.lattice import Lattice
from visemic.hmm.lexicon import ContextRules
from visemic.hmm.model_set import ModelSet
from visemic.hmm.network import Network
from visemic.hmm.paths import Outcome, Paths
from visemic.hmm.transcription import LabelFormat, PathLabeller
from visemic.jobs.features import Batch, FeatureLoader
from visemic.jobs.labels import LabelSource, LabelWriter
from visemic.jobs.speakers import Naming, Speakers, TransformFiles, speaker_runs
from visemic.labels.table import LabelTable
from visemic.parallel.read_ahead import read_ahead
from visemic.report import SILENT, Recorder, Reporter, replay
from visemic.signal.features import TICKS_PER_SECOND

if TYPE_CHECKING:
    from visemic.jobs.adapt import NewTransforms
    from visemic.parallel.cluster import Cluster

WRONG_DATA = 3231
MOST_TRACED_BEAMS = 100


class LatticeFiles(NamedTuple):
    """The flags -z, -l and -q."""

    extension: str
    folder: str | None = None
    letters: str = "tvaldmn"


class Adapting(NamedTuple):
    """The flags -K and -j."""

    new: NewTransforms
    interval: int = 0
    """Apply what has been learnt after every so many files, or never."""


class Task(NamedTuple):
    files: Sequence[DataFile]
    sources: Sequence[list[str] | str]
    """For each file, its words or the path of its network."""
    aligning: bool = False
    lattices: LatticeFiles | None = None
    """Needs a decoder that makes them."""
    adapting: Adapting | None = None
    """Needs each speaker's files to be next to each other, and no cluster."""


class _Found(NamedTuple):
    """What came of a batch of files."""

    tables: list[tuple[list[str], LabelTable]]
    failures: list[str]
    as_words: int
    lattices: list[tuple[str, bytes]]


def context_rules(config: Config) -> ContextRules:
    config.refuse("FACTORLM", "spreading language-model scores through words")
    return ContextRules(
        allow=config.flag("ALLOWCXTEXP", True),
        force=config.flag("FORCECXTEXP", False),
        cross_word=config.flag("ALLOWXWRDEXP", False),
        left_only=config.flag("FORCELEFTBI", False),
        right_only=config.flag("FORCERIGHTBI", False),
        pauses_end_words=config.flag("CFWORDBOUNDARY", True),
    )


class Recogniser:
    """Make a task with one of the first three methods, then `run` it."""

    def __init__(
        self,
        decoder: Decoder,
        dictionary: Dictionary,
        reporter: Reporter = SILENT,
        transforms: TransformFiles | None = None,
    ) -> None:
        self._speakers = Speakers(decoder.models, transforms)
        self._decoder = decoder
        self._dictionary = dictionary
        self._reporter = reporter
        self._last_network: dict[str, Graph] = {}
        self._new_transforms: list[tuple[str, bytes]] = []

    def alignment(
        self, files: Sequence[DataFile], labels: LabelSource, boundary: str | None = None
    ) -> Task:
        """-a: each file's own words, between two of the `boundary` word."""
        edge = [] if boundary is None else [boundary]
        sentences = [[*edge, *words, *edge] for words in labels.names_of(f.name for f in files)]
        if not all(sentences):
            file = labels.label_name(files[sentences.index([])].name)
            remedy = "Add its words, or give a boundary word with `boundary`."
            raise HtkError(3233, "the transcription is empty", file=file, remedy=remedy)
        words = dict.fromkeys(chain.from_iterable(sentences))
        self._dictionary.require(words)
        for word in words:
            self._decoder.lexicon.pronunciations(word)
        self._decoder.lexicon.check()
        self._reporter.trace("Label file will be used to align each file")
        return Task(files, sentences, aligning=True)

    def recognition(self, files: Sequence[DataFile], path: str) -> Task:
        """-w FILE: one network for every file."""
        network, trace = read_network(path), self._reporter.trace
        trace(f"Read lattice with {len(network.words)} nodes / {len(network.sources)} arcs")
        graph = self._network(network, path)
        trace(f"Created network with {graph.nodes} nodes / {graph.links} links")
        return Task(files, [path] * len(files))

    def own_networks(self, files: Sequence[DataFile], folder: str | None, extension: str) -> Task:
        """-w alone: each file has a network named after it."""
        paths = [renamed(file.name, folder, extension) for file in files]
        self._reporter.trace("New network will be used for each file")
        return Task(files, paths, aligning=True)

    def run(
        self,
        task: Task,
        loader: FeatureLoader,
        form: LabelFormat,
        writer: LabelWriter,
        cluster: Cluster | None = None,
    ) -> None:
        """Write the labels of each file that has a path. It is an error if none has."""
        failures, as_words, done = [], 0, 0
        for found in (
            self._shared_out(task, loader, form, cluster)
            if cluster
            else self._found(task, loader, form)
        ):
            for names, table in found.tables:
                writer.add_table(names, table)
                done += len(names)
            if files := task.lattices:
                for name, text in found.lattices:
                    writer.write_for(name, renamed(name, files.folder, files.extension), text)
            failures += found.failures
            as_words += found.as_words
            done += len(found.failures)
            self._reporter.progress("Decoding", done, len(task.files))
        if len(failures) == done:
            raise HtkError(3230, "no file has a path through its network:" + "".join(failures))
        for path, content in self._new_transforms:
            writer.outputs.write(path, content)
        if as_words:
            self._reporter.notice(
                f"{as_words} files are labelled by word, since a word has no phones."
            )
        if failures:
            self._reporter.notice(
                f"{len(failures)} of {done} files are left out:" + "".join(failures)
            )

    def _found(self, task: Task, loader: FeatureLoader, form: LabelFormat) -> Iterator[_Found]:
        sources = iter(task.sources)
        for batch, paths, recognised in read_ahead(self._decoded(task, loader, form)):
            if self._reporter.tracing:
                self._trace(task, batch, paths)
            periods = [features.period for _, features in batch]
            transcriber = PathLabeller(paths, periods, self._model_names, form)
            tables = [
                ([batch[n][0].name for n in numbers], table)
                for numbers, table in transcriber.tables()
            ]
            failures = [
                f"\n  {file.name}: {Failure(len(features.frames), outcome.frames_needed)}"
                for (file, features), outcome in zip(batch, paths.outcomes, strict=True)
                if not outcome.found
            ]
            lattices = [
                (file.name, self._spelt(task, file, source, self._timed(found, periods[n], form)))
                for n, ((file, _), source) in enumerate(zip(batch, sources, strict=False))
                if (found := recognised.get(n))
            ]
            yield _Found(tables, failures, int(transcriber.lacks_models().sum()), lattices)

    @cached_property
    def _model_names(self) -> list[str]:
        models = self._decoder.models
        by_row = {macro.row: name for name, macro in models.macros["h"].items()}
        return [by_row.get(row, "") for row in range(len(models.model_states))]

    def _timed(self, found: Recognised, period: float, form: LabelFormat) -> Lattice:
        """Give a lattice its times in seconds, and any alignments."""
        lattice = found.lattice._replace(times=found.lattice.times * period / TICKS_PER_SECOND)
        if not (form.models or form.states):
            return lattice
        form = LabelFormat(not form.states, form.states)
        table = PathLabeller(found.arcs, [period], self._model_names, form).table()
        return lattice._replace(alignments=alignment_texts(table))

    def _spelt(
        self, task: Task, file: DataFile, source: list[str] | str, lattice: Lattice
    ) -> bytes:
        network, scales = source if isinstance(source, str) else "", self._decoder.settings.scales
        heading = Heading(file.name, network, str(self._dictionary.path), scales)
        letters = task.lattices.letters if task.lattices else ""
        return b"".join(format_lattice(lattice, heading, letters))

    def _shared_out(
        self, task: Task, loader: FeatureLoader, form: LabelFormat, cluster: Cluster
    ) -> Iterator[_Found]:
        decoding = self._decoder.models, self._dictionary, self._decoder.settings
        work = partial(
            _decode_shard,
            decoding,
            self._speakers.files,
            active_filters(),
            loader,
            form,
            self._reporter.tracing,
        )
        shards = zip(cluster.shards(task.files), cluster.shards(task.sources), strict=True)
        tasks = (task._replace(files=files, sources=sources) for files, sources in shards)
        for found, messages in cluster.map(work, tasks):
            replay(messages, self._reporter)
            yield from found

    def _graph(self, source: list[str] | str) -> Graph:
        if not isinstance(source, str):
            return self._decoder.sentence(source)
        return self._last_network.get(source) or self._network(read_network(source), source)

    def _network(self, network: Network, path: str) -> Graph:
        try:
            self._dictionary.require(word for word in network.words if word is not None)
            self._last_network = {path: self._decoder.network(network)}
        except VisemicError as error:
            raise error.located(path) from None
        return self._last_network[path]

    def _decoded(
        self, task: Task, loader: FeatureLoader, form: LabelFormat
    ) -> Iterator[tuple[Batch, Paths, dict[int, Recognised]]]:
        if task.adapting:
            yield from self._decoded_adapting(task, task.adapting, loader, form)
            return
        for batch, graphs in read_ahead(self._prepared(task, loader)):
            frames = [features.frames for _, features in batch]
            self._decoder.adapt(self._speakers.aligning(batch[0][0].name))
            yield (
                batch,
                *self._decoder.paths(graphs, frames, models=form.models, states=form.states),
            )

    def _decoded_adapting(
        self, task: Task, adapting: Adapting, loader: FeatureLoader, form: LabelFormat
    ) -> Iterator[tuple[Batch, Paths, dict[int, Recognised]]]:
        """Decode one file at a time, since each may change the models for the next."""
        from visemic.jobs.incremental import IncrementalAdaptation

        decoder, loader = self._decoder, self._fitted(loader, task.files[0])
        (new, interval), graphs, learnt = adapting, map(self._graph, task.sources), 0
        for files in _speakers_in_turn(task.files, new.naming):
            speaker = IncrementalAdaptation(
                self._speakers, new, decoder.settings.undefined, files[0].name
            )
            for file, features in loader.each(files):
                decoder.adapt(speaker.models)
                paths, lattices = decoder.paths(
                    [next(graphs)], [features.frames], states=form.states
                )
                if paths.outcomes[0].found and paths.outcomes[0].finished:
                    best = paths.models.ids[: paths.models.bounds[paths.words.bounds[1]]]
                    speaker.add(features.frames, best)
                    learnt += 1
                    if interval and learnt % interval == 0:
                        speaker.renew()
                yield [(file, features)], paths, lattices
            self._new_transforms.append(speaker.saved())

    def _prepared(self, task: Task, loader: FeatureLoader) -> Iterator[tuple[Batch, list[Graph]]]:
        done, loader = 0, self._fitted(loader, task.files[0])
        runs = speaker_runs([file.name for file in task.files], [self._speakers])
        for batch in chain.from_iterable(loader.batches_for_threads(task.files[r]) for r in runs):
            yield batch, list(map(self._graph, task.sources[done : done + len(batch)]))
            done += len(batch)

    def _fitted(self, loader: FeatureLoader, sample: DataFile) -> FeatureLoader:
        """Expect every stream, unless the first file holds just those that have a weight."""
        models = self._decoder.models
        widths = models.stream_widths[streams_in_use(models)]
        if len(widths) == models.streams or loader.load(sample).frames.shape[1] != widths.sum():
            widths = models.stream_widths
        return loader.for_models(models.kind, widths, WRONG_DATA, models.input_transform)

    def _trace(self, task: Task, batch: Batch, paths: Paths) -> None:
        trace, words = self._reporter.trace, paths.words
        said = words.grouped(f"{paths.entries[entry].word} " for entry in words.ids.tolist())
        grammars = map(sum, paths.best_of(words.grouped(paths.grammar_scores.tolist())))
        for (file, features), best, names, grammar in zip(
            batch, paths.outcomes, paths.best_of(said), grammars, strict=True
        ):
            trace(f"{'Aligning File' if task.aligning else 'File'}: {file.name}")
            for width in _failed_beams(self._decoder.settings.beams, best):
                trace(f"No tokens survived to final node of network at beam {width:.1f}")
            if not (best.found and best.finished):
                trace("No tokens survived to final node of network")
            if not best.found:
                continue
            # HTK's totals count one more penalty, for the end of the network.
            acoustic, language = (
                best.score - grammar,
                grammar + self._decoder.settings.scales.penalty,
            )
            frames = len(features.frames)
            average = (acoustic + language) / max(frames, 1)
            trace(
                f"{''.join(names)} ==  [{frames} frames] {average:.4f} "
                f"[Ac={acoustic:.1f} LM={language:.1f}] (Act={best.active_models:.1f})"
            )


def _speakers_in_turn(files: Sequence[DataFile], naming: Naming) -> list[list[DataFile]]:
    runs: dict[str, list[DataFile]] = {}
    for name, run in groupby(files, lambda file: naming.transform_for(file.name)):
        if name in runs:
            cause = f"the files for {name} are not next to each other"
            raise HtkError(7420, cause, remedy="Sort the files by speaker.")
        runs[name] = list(run)
    return list(runs.values())


def _failed_beams(beams: Beams, outcome: Outcome) -> list[float]:
    """Return the widths of -t that left no path, apart from its last."""
    steps = int((beams.limit - beams.width) / beams.step) if beams.width and beams.step else 0
    widths = (beams.width + beams.step * step for step in range(min(steps, MOST_TRACED_BEAMS)))
    return [w for w in widths if not (outcome.finished and 0 < outcome.beam < w + beams.step / 2)]


def _decode_shard(
    decoding: tuple[ModelSet, Dictionary, DecoderSettings],
    transforms: TransformFiles,
    filters: Mapping[Sort, str],
    loader: FeatureLoader,
    form: LabelFormat,
    tracing: bool,
    task: Task,
) -> tuple[list[_Found], list[tuple[str, str]]]:
    """Decode on a worker, which makes its own decoder since a decoder holds kernels."""
    recorder = Recorder(tracing)
    recogniser = Recogniser(Decoder(*decoding), decoding[1], recorder, transforms)
    with filtering(filters):
        return list(recogniser._found(task, loader, form)), recorder.messages
