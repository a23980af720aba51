"""HVite's work: align or recognise data files, and write their labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from visemic.errors import VisemicError
from visemic.formats.config import Config
from visemic.formats.dictionary import Dictionary
from visemic.formats.files import renamed
from visemic.formats.script import DataFile
from visemic.formats.slf import read_network
from visemic.hmm.decoding import Decoder, Failure, Graph, Hypothesis, streams_in_use
from visemic.hmm.label_table import LabelTable
from visemic.hmm.lexicon import ContextRules
from visemic.hmm.network import Network
from visemic.hmm.transcription import LabelFormat, Transcriber
from visemic.jobs.features import Batch, FeatureLoader
from visemic.jobs.labels import LabelSource, LabelWriter
from visemic.jobs.read_ahead import read_ahead
from visemic.report import SILENT, Reporter

WRONG_DATA = 3231


class Task(NamedTuple):
    files: Sequence[DataFile]
    graph_for: Callable[[int], Graph]
    """Makes the graph for a file, given its place in `files`."""
    aligning: bool = False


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
        self, decoder: Decoder, dictionary: Dictionary, reporter: Reporter = SILENT
    ) -> None:
        self._decoder = decoder
        self._dictionary = dictionary
        self._reporter = reporter

    def alignment(
        self, files: Sequence[DataFile], labels: LabelSource, boundary: str | None = None
    ) -> Task:
        """-a: each file's own words, between two of the `boundary` word."""
        edge = [] if boundary is None else [boundary]
        sentences = [[*edge, *words, *edge] for words in labels.names_of(f.name for f in files)]
        if not all(sentences):
            file = labels.label_name(files[sentences.index([])].name)
            remedy = "Add its words, or give a boundary word with -b."
            raise VisemicError(3233, "the transcription is empty", file=file, remedy=remedy)
        words = dict.fromkeys(chain.from_iterable(sentences))
        self._dictionary.require(words)
        for word in words:
            self._decoder.lexicon.entries(word)
        self._decoder.lexicon.check()
        self._reporter.trace("Label file will be used to align each file")
        return Task(files, lambda place: self._decoder.sentence(sentences[place]), aligning=True)

    def recognition(self, files: Sequence[DataFile], path: str) -> Task:
        """-w FILE: one network for every file."""
        network, trace = read_network(path), self._reporter.trace
        trace(f"Read lattice with {len(network.words)} nodes / {len(network.sources)} arcs")
        graph = self._graph(network, path)
        trace(f"Created network with {len(graph.models)} nodes / {graph.links} links")
        return Task(files, lambda _: graph)

    def own_networks(self, files: Sequence[DataFile], folder: str | None, extension: str) -> Task:
        """-w alone: each file has a network named after it."""
        paths = [renamed(file.name, folder, extension) for file in files]
        self._reporter.trace("New network will be used for each file")
        return Task(files, lambda i: self._graph(read_network(paths[i]), paths[i]), aligning=True)

    def run(
        self, task: Task, loader: FeatureLoader, form: LabelFormat, writer: LabelWriter
    ) -> None:
        """Write the labels of each file that has a path. It is an error if none has."""
        models = self._decoder.models
        names = {macro.row: name for name, macro in models.macros["h"].items()}
        transcriber = Transcriber(
            [names.get(row, "") for row in range(len(models.model_states))], form
        )
        failures, as_words, done = [], 0, 0
        for batch, results in read_ahead(self._decoded(task, loader, form.states)):
            found = []
            for (file, features), best in zip(batch, results, strict=True):
                self._trace(task, file, best)
                if isinstance(best, Failure):
                    failures.append(f"\n  {file.name}: {best}")
                else:
                    found.append((file.name, [transcriber.labels(best, features.period)]))
                    as_words += transcriber.lacks_models(best)
            if found:
                writer.add_table([name for name, _ in found], LabelTable.of([t for _, t in found]))
            done += len(batch)
            self._reporter.progress("Decoding", done, len(task.files))
        if len(failures) == done:
            raise VisemicError(3230, "no file has a path through its network:" + "".join(failures))
        if as_words:
            self._reporter.notice(
                f"{as_words} files are labelled by word, since a word has no phones."
            )
        if failures:
            self._reporter.notice(
                f"{len(failures)} of {done} files are left out:" + "".join(failures)
            )

    def _graph(self, network: Network, path: str) -> Graph:
        try:
            self._dictionary.require(word for word in network.words if word is not None)
            return self._decoder.network(network)
        except VisemicError as error:
            raise error.located(path) from None

    def _decoded(
        self, task: Task, loader: FeatureLoader, states: bool
    ) -> Iterator[tuple[Batch, list[Hypothesis | Failure]]]:
        for batch, graphs in read_ahead(self._prepared(task, loader)):
            frames = [features.frames for _, features in batch]
            yield batch, self._decoder.decode(graphs, frames, states=states)

    def _prepared(self, task: Task, loader: FeatureLoader) -> Iterator[tuple[Batch, list[Graph]]]:
        done = 0
        for batch in self._fitted(loader, task.files[0]).batches(task.files):
            yield batch, [task.graph_for(place) for place in range(done, done + len(batch))]
            done += len(batch)

    def _fitted(self, loader: FeatureLoader, sample: DataFile) -> FeatureLoader:
        """Expect every stream, unless the first file holds just those that have a weight."""
        models = self._decoder.models
        widths = models.stream_widths[streams_in_use(models)]
        if len(widths) == models.streams or loader.load(sample).frames.shape[1] != widths.sum():
            widths = models.stream_widths
        return loader.for_models(models.kind, widths, WRONG_DATA)

    def _trace(self, task: Task, file: DataFile, best: Hypothesis | Failure) -> None:
        trace = self._reporter.trace
        trace(f"{'Aligning File' if task.aligning else 'File'}: {file.name}")
        if isinstance(best, Failure) or not best.finished:
            trace("No tokens survived to final node of network")
        if isinstance(best, Failure):
            return
        # HTK's totals count one more penalty, for the end of the network.
        grammar = best.grammar_score + self._decoder.settings.scales.penalty
        acoustic = best.score - best.grammar_score
        average = (acoustic + grammar) / max(best.frames, 1)
        trace(
            f"{''.join(f'{word.word} ' for word in best.words)} ==  [{best.frames} frames] "
            f"{average:.4f} [Ac={acoustic:.1f} LM={grammar:.1f}] "
            f"(Act={best.active_models:.1f})"
        )
