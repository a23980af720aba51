"""Viterbi alignment and recognition, from arrays of frames to timed words, models and states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from visemic._kernels import decode as kernels
from visemic.arrays import Floats, Indices, Ragged, indices
from visemic.errors import VisemicError
from visemic.hmm.expansion import WORD_END, Expansion, Scales, WordGraph
from visemic.hmm.lexicon import ContextRules, Entry, Lexicon, Spoken
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.network import Network
from visemic.threads import thread_count

NO_PATH = 2**31 - 1


class Beams(NamedTuple):
    """0 turns a limit off. After a failure, all of them are widened until there is a path."""

    width: float = 0.0
    """-t: drop paths this far below the best."""
    step: float = 0.0
    limit: float = 0.0
    """The first wider beams to try rise by `step` to `limit`."""
    word_width: float = 0.0
    """-v: drop word ends this far below the best."""
    most_models: int = 0
    """-u"""


class DecoderSettings(NamedTuple):
    scales: Scales = Scales()
    beams: Beams = Beams()
    contexts: ContextRules = ContextRules()
    partial: bool = False
    """FORCEOUT: rather than widen the beams past their limit, give the best unfinished path."""
    undefined: float = -1e10
    """IGNOREVALUE: what fills the undefined part of a multi-space stream."""


class StateSpan(NamedTuple):
    """Times are in frames, and `end` is exclusive."""

    state: int
    """Its place among the model's emitting states, from 0."""
    start: int
    end: int
    score: float


class ModelSpan(NamedTuple):
    model: int
    """The physical model's row. A tee model that was skipped has no frames."""
    start: int
    end: int
    score: float
    states: list[StateSpan]


class WordSpan(NamedTuple):
    word: str
    spoken: Spoken
    start: int
    end: int
    score: float
    """Everything: its models, its pronunciation and `grammar_score`."""
    grammar_score: float
    """The scaled log probability of the arcs to it, plus the penalty."""
    models: list[ModelSpan]


class Hypothesis(NamedTuple):
    words: list[WordSpan]
    frames: int
    score: float
    grammar_score: float
    beam: float
    """The width that found it."""
    active_models: float
    """The average number for a frame."""
    finished: bool = True

    def frame_states(self, models: ModelSet) -> Indices:
        """Return each frame's row in the table of states. Needs `decode(..., states=True)`."""
        spans = [(m.model, *s) for word in self.words for m in word.models for s in m.states]
        model, state, start, end, _ = indices(np.array(spans).reshape(-1, 5).T)
        rows = models.model_states.values[models.model_states.starts[model] + state]
        return np.repeat(rows, end - start)


class Failure(NamedTuple):
    frames: int
    frames_needed: int

    def __str__(self) -> str:
        if self.frames_needed == NO_PATH:
            return "no path leads through its models"
        if self.frames_needed > self.frames:
            return f"it needs {self.frames_needed} frames and has {self.frames}"
        return f"no path fits its {self.frames} frames, even with no beam"


class Graph(NamedTuple):
    """A network or a sentence, ready for the decoder that made it."""

    compiled: kernels.Graph
    models: list[int]
    word_ends: dict[int, Entry]
    links: int


def with_stream_weights(models: ModelSet, weights: Sequence[float]) -> ModelSet:
    """Return the same models with one weight for each stream in every state, such as (1, 0)."""
    return replace(
        models,
        stream_weights=Ragged.from_rows([weights], np.float32),
        state_weights=np.zeros_like(models.state_weights),
        macros=models.macros | {"w": {}},
    )


def streams_in_use(models: ModelSet) -> list[int]:
    """Return the streams to which some state gives a weight."""
    rows = models.state_weights[models.model_states.values]
    if (rows == NONE).any():
        return list(range(models.streams))
    return np.flatnonzero(models.stream_weights.matrix(rows).any(axis=0)).tolist()


class Decoder:
    """Finds best paths. The models must not change while it is in use.

    Without a dictionary, words are model names:

        decoder = Decoder(models)
        (best,) = decoder.decode([decoder.sentence(["sil", "b", "sil"])], [frames])
    """

    def __init__(
        self,
        models: ModelSet,
        dictionary: Mapping[str, Sequence[Spoken]] | None = None,
        settings: DecoderSettings | None = None,
    ) -> None:
        self.models = models
        self.settings = settings or DecoderSettings()
        self.lexicon = Lexicon(models.logical, dictionary, self.settings.contexts)
        self._kernel = kernels.Decoder(models, self.settings.undefined, thread_count())
        used = np.zeros(models.streams, bool)
        used[streams_in_use(models)] = True
        self._columns = np.flatnonzero(np.repeat(used, models.stream_widths))

    def sentence(self, words: Sequence[str]) -> Graph:
        """Allow only these words, each in any of its pronunciations."""
        return self._graph(WordGraph.of_sentence(words, self.lexicon))

    def network(self, network: Network) -> Graph:
        return self._graph(WordGraph.of_network(network, self.lexicon))

    def decode(
        self, graphs: Sequence[Graph], utterances: Sequence[Floats], *, states: bool = False
    ) -> list[Hypothesis | Failure]:
        """Search each utterance's graph, on several threads.

        An utterance has shape (frames, width), with all the streams or just those in use.
        """
        outcomes = self._kernel.decode(
            [graph.compiled for graph in graphs],
            [self._in_place(frames) for frames in utterances],
            self.settings.beams,
            states,
            self.settings.partial,
        )
        results: list[Hypothesis | Failure] = []
        for graph, frames, outcome in zip(graphs, utterances, outcomes, strict=True):
            found, finished, visits, score, beam, active, fewest = outcome
            if found:
                words = self._words(graph, visits)
                grammar = sum(word.grammar_score for word in words)
                results.append(
                    Hypothesis(words, len(frames), score, grammar, beam, active, finished)
                )
            else:
                results.append(Failure(len(frames), fewest))
        return results

    def _graph(self, words: WordGraph) -> Graph:
        plan = Expansion(words, self.lexicon, self.settings.scales)
        try:
            links = plan.sources, plan.targets, plan.link_scores
            compiled = self._kernel.graph(plan.models, plan.scores, *links)
        except kernels.EmptyLoopError as loop:
            entry = plan.word_ends.get(loop.args[0])
            cause = f"a loop through {entry.word if entry else 'null nodes'} can take no frames"
            remedy = "Make each loop pass through a model that is not a tee model."
            raise VisemicError(8521, cause, remedy=remedy) from None
        return Graph(compiled, plan.models, plan.word_ends, len(plan.sources))

    def _in_place(self, frames: Floats) -> Floats:
        """Give each stream the columns that it has in the models."""
        widths = dict.fromkeys([self.models.vector_size, len(self._columns)])
        if frames.ndim != 2 or frames.shape[1] not in widths:
            cause = f"the frames have shape {frames.shape}; the models take a width of "
            raise VisemicError(3231, cause + " or ".join(map(str, widths)))
        reach = self._columns.max(initial=-1) + 1
        if frames.shape[1] >= reach:
            return frames
        spread = np.zeros((len(frames), reach), np.float32)
        spread[:, self._columns] = frames
        return spread

    def _words(
        self, graph: Graph, visits: list[tuple[int, int, int, int, float, float]]
    ) -> list[WordSpan]:
        words, models, states = list[WordSpan](), list[ModelSpan](), list[StateSpan]()
        total = grammar = 0.0
        for node, state, start, end, score, link_score in visits:
            if state != NONE:
                states.append(StateSpan(state, start, end, score))
                continue
            total += score + link_score
            grammar += link_score
            if (model := graph.models[node]) >= 0:
                models.append(ModelSpan(model, start, end, score, states))
                states = []
            elif model == WORD_END:
                word, spoken, *_ = graph.word_ends[node]
                first = models[0].start if models else end
                grammar += self.settings.scales.penalty
                words.append(WordSpan(word, spoken, first, end, total, grammar, models))
                models, total, grammar = [], 0.0, 0.0
        return words
