"""HVite's work: align or recognise data files, and write their labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from visemic.errors import HtkError, VisemicError
from visemic.formats.config import Config
from visemic.formats.dictionary import Dictionary
from visemic.formats.files import renamed
from visemic.formats.script import DataFile
from visemic.formats.slf import read_network
from visemic.hmm.decoding import (
    Decoder,
    DecoderSettings,
    Failure,
    Graph,
    streams_in_use,
)
from visemic.hmm.lexicon import ContextRules
from visemic.hmm.model_set import ModelSet
from visemic.hmm.network import Network
from visemic.hmm.paths import Paths
from visemic.hmm.transcription import LabelFormat, Transcriber
from visemic.jobs.features import Batch, FeatureLoader
from visemic.jobs.labels import LabelSource, LabelWriter
from visemic.jobs.speakers import Speakers, TransformFiles, speaker_runs
from visemic.labels.table import LabelTable
from visemic.parallel.read_ahead import read_ahead
from visemic.report import SILENT, Recorder, Reporter, replay

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster

WRONG_DATA = 3231


class Task(NamedTuple):
    files: Sequence[DataFile]
    sources: Sequence[list[str] | str]
    """For each file, its words or the path of its network."""
    aligning: bool = False


class _Found(NamedTuple):
    """What came of a batch of files."""

    tables: list[tuple[list[str], LabelTable]]
    failures: list[str]
    as_words: int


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

    def alignment(
        self, files: Sequence[DataFile], labels: LabelSource, boundary: str | None = None
    ) -> Task:
        """-a: each file's own words, between two of the `boundary` word."""
        edge = [] if boundary is None else [boundary]
        sentences = [[*edge, *words, *edge] for words in labels.names_of(f.name for f in files)]
        if not all(sentences):
            file = labels.label_name(files[sentences.index([])].name)
            remedy = "Add its words, or give a boundary word with -b."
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
            failures += found.failures
            as_words += found.as_words
            done += len(found.failures)
            self._reporter.progress("Decoding", done, len(task.files))
        if len(failures) == done:
            raise HtkError(3230, "no file has a path through its network:" + "".join(failures))
        if as_words:
            self._reporter.notice(
                f"{as_words} files are labelled by word, since a word has no phones."
            )
        if failures:
            self._reporter.notice(
                f"{len(failures)} of {done} files are left out:" + "".join(failures)
            )

    def _found(self, task: Task, loader: FeatureLoader, form: LabelFormat) -> Iterator[_Found]:
        models = self._decoder.models
        by_row = {macro.row: name for name, macro in models.macros["h"].items()}
        model_names = [by_row.get(row, "") for row in range(len(models.model_states))]
        for batch, paths in read_ahead(self._decoded(task, loader, form.states)):
            if self._reporter.tracing:
                self._trace(task, batch, paths)
            periods = [features.period for _, features in batch]
            transcriber = Transcriber(paths, periods, model_names, form)
            tables = [
                ([batch[n][0].name for n in numbers], table)
                for numbers, table in transcriber.tables()
            ]
            failures = [
                f"\n  {file.name}: {Failure(len(features.frames), outcome.frames_needed)}"
                for (file, features), outcome in zip(batch, paths.outcomes, strict=True)
                if not outcome.found
            ]
            yield _Found(tables, failures, int(transcriber.lacks_models().sum()))

    def _shared_out(
        self, task: Task, loader: FeatureLoader, form: LabelFormat, cluster: Cluster
    ) -> Iterator[_Found]:
        decoding = self._decoder.models, self._dictionary, self._decoder.settings
        work = partial(
            _decode_shard, decoding, self._speakers.files, loader, form, self._reporter.tracing
        )
        shards = zip(cluster.shards(task.files), cluster.shards(task.sources), strict=True)
        for found, messages in cluster.map(work, (Task(*shard, task.aligning) for shard in shards)):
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
        self, task: Task, loader: FeatureLoader, states: bool
    ) -> Iterator[tuple[Batch, Paths]]:
        for batch, graphs in read_ahead(self._prepared(task, loader)):
            frames = [features.frames for _, features in batch]
            self._decoder.adapt(self._speakers.aligning(batch[0][0].name))
            yield batch, self._decoder.paths(graphs, frames, states=states)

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
        grammars = map(sum, words.grouped(paths.grammar_scores.tolist()))
        for (file, features), best, names, grammar in zip(
            batch, paths.outcomes, said, grammars, strict=True
        ):
            trace(f"{'Aligning File' if task.aligning else 'File'}: {file.name}")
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


def _decode_shard(
    decoding: tuple[ModelSet, Dictionary, DecoderSettings],
    transforms: TransformFiles,
    loader: FeatureLoader,
    form: LabelFormat,
    tracing: bool,
    task: Task,
) -> tuple[list[_Found], list[tuple[str, str]]]:
    """A decoder holds kernels, so each worker makes its own."""
    recorder = Recorder(tracing)
    recogniser = Recogniser(Decoder(*decoding), decoding[1], recorder, transforms)
    return list(recogniser._found(task, loader, form)), recorder.messages
