"""Viterbi alignment and recognition, from arrays of frames to timed words, models and states."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from visemic._kernels import decode as kernels
from visemic.arrays import Doubles, Floats, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.lattice import NULL, Lattice, numbered_words
from visemic.hmm.lattice import Scales as Scales
from visemic.hmm.lexicon import ContextRules, Lexicon, Spoken
from visemic.hmm.model_set import NONE, ModelSet
from visemic.hmm.network import Network
from visemic.hmm.paths import Outcome, Paths, Spans
from visemic.parallel.threads import thread_count

NO_PATH = 2**31 - 1
NULL_NODE = (NONE, NONE)
LEAST_SCALE = 1e-20
"""Stands for a grammar scale of 0, so that a lattice can give the unscaled scores."""

Graph = kernels.Graph
"""A network or a sentence, ready for the decoder that made it."""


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


class Alternatives(NamedTuple):
    """What is wanted beside the best path."""

    tokens: int = 0
    """-n: how many paths, each from another word, a state keeps. 0 finds only the best."""
    hypotheses: int = 1
    """The length of the N-best list."""
    lattice: bool = False


class DecoderSettings(NamedTuple):
    scales: Scales = Scales()
    beams: Beams = Beams()
    contexts: ContextRules = ContextRules()
    partial: bool = False
    """FORCEOUT: rather than widen the beams past their limit, give the best unfinished path."""
    undefined: float = -1e10
    """IGNOREVALUE: what fills the undefined part of a multi-space stream."""
    alternatives: Alternatives = Alternatives()


class Recognised(NamedTuple):
    lattice: Lattice
    arcs: Paths
    """A hypothesis for each arc, if models or states were asked for."""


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


def with_stream_weights(models: ModelSet, weights: Sequence[float]) -> ModelSet:
    """Return the same models with one weight for each stream in every state, such as (1, 0).

    >>> from visemic.formats.mmf import read_mmf
    >>> decoder = Decoder(with_stream_weights(read_mmf("hmmdefs"), [0.5]))
    """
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

    Without a dictionary, words are model names.

    >>> from visemic.formats.mmf import read_mmf
    >>> decoder = Decoder(read_mmf("hmmdefs"))
    >>> frames = np.zeros((10, 2), np.float32)  # (frames, values)
    >>> (best,) = decoder.decode([decoder.sentence(["a", "b"])], [frames])
    >>> [word.word for word in best.words]
    ['a', 'b']
    """

    def __init__(
        self,
        models: ModelSet,
        dictionary: Mapping[str, Sequence[Spoken]] | None = None,
        settings: DecoderSettings | None = None,
    ) -> None:
        self.models = self._scored = models
        self.settings = settings or DecoderSettings()
        self.lexicon = Lexicon(models.logical, dictionary, self.settings.contexts)
        self._kernel = kernels.Decoder(models, self.settings.undefined, thread_count())
        self._entries_added = 0
        if self.lexicon.crosses_words:
            names, model = list(self.lexicon.context_numbers), self.lexicon.model
            # Shared word ends enlarge the graph, and change only which rivals a lattice keeps.
            has_rivals = self.settings.alternatives.tokens > 0
            self._kernel.cross_words(
                lambda a, b, c: model(names[a], names[b], names[c]),
                [has_rivals and self.lexicon.has_contexts(name) for name in names],
            )
        used = np.zeros(models.streams, bool)
        used[streams_in_use(models)] = True
        self._columns = np.flatnonzero(np.repeat(used, models.stream_widths))
        self._widths = dict.fromkeys([models.vector_size, len(self._columns)])
        self._reach = int(self._columns.max(initial=-1)) + 1

    def adapt(self, models: ModelSet) -> None:
        """From now on, score with these same models under a transform. Graphs stay valid."""
        if models is not self._scored:
            self._kernel.adapt(models)
            self._scored = models

    def sentence(self, words: Sequence[str]) -> Graph:
        """Allow only these words, each in any of its pronunciations."""
        return self._graph(self._kernel.sentence, list(map(self.lexicon.pronunciations, words)))

    def network(self, network: Network) -> Graph:
        variants = network.variants or [0] * len(network.words)
        pronunciations = list(map(self._pronunciations, network.words, variants))
        arcs = (
            network.sources,
            network.targets,
            network.log_probabilities * (self.settings.scales.grammar or LEAST_SCALE),
        )
        return self._graph(self._kernel.network, pronunciations, *arcs, network.start, network.end)

    def decode(
        self, graphs: Sequence[Graph], utterances: Sequence[Floats], *, states: bool = False
    ) -> list[Hypothesis | Failure]:
        """Search each utterance's graph, on several threads.

        An utterance has shape (frames, width), with all the streams or just those in use.
        """
        paths, _ = self.paths(graphs, utterances, states=states)
        words = paths.best_of(word_spans(paths))
        return list(map(_hypothesis, paths.outcomes, words, map(len, utterances)))

    def paths(
        self,
        graphs: Sequence[Graph],
        utterances: Sequence[Floats],
        *,
        models: bool = True,
        states: bool = False,
    ) -> tuple[Paths, dict[int, Recognised]]:
        """Like `decode`, with N-best lists and no object for each word.

        Also returns any lattices, by utterance. Their times are in frames.
        """
        frames, words = list(map(self._in_place, utterances)), indices(self.lexicon.first_entries)
        outcomes, columns, lattices = self._kernel.decode(
            graphs, frames, self.settings, models, states, words
        )
        paths = self._paths(list(map(Outcome._make, outcomes)), *columns)
        recognised = {}
        for number, found in lattices.items():
            outcome = paths.outcomes[number]._replace(hypotheses=len(found[2]))
            arcs = self._paths([outcome], *found[-1])
            recognised[number] = Recognised(self._lattice(words, *found[:-1]), arcs)
        return paths, recognised

    def _paths(self, outcomes: list[Outcome], links: Doubles, *levels: Any) -> Paths:
        grammar = links * bool(self.settings.scales.grammar) + self.settings.scales.penalty
        return Paths(outcomes, self.lexicon.entries, grammar, *map(Spans._make, levels))

    def _lattice(self, first_entries: Indices, *columns: Any) -> Lattice:
        entries, frames, sources, targets, acoustic, links = columns
        used, places = np.unique(entries[1:-1], return_inverse=True)
        known = [self.lexicon.entries[entry] for entry in used.tolist()]
        names, words = numbered_words([entry.word for entry in known])
        probabilities = np.log([entry.spoken.probability for entry in known])
        return Lattice(
            names,
            indices(np.concatenate([[NULL], words[places], [NULL]])),
            indices(np.concatenate([[0], (used - first_entries[used] + 1)[places], [0]])),
            frames.astype(float),
            sources,
            targets,
            acoustic,
            links / (self.settings.scales.grammar or LEAST_SCALE) + 0.0,
            np.concatenate([[0], probabilities[places], [0]])[targets],
        )

    def _pronunciations(self, word: str | None, variant: int) -> tuple[int, int]:
        first, end = NULL_NODE if word is None else self.lexicon.pronunciations(word)
        if not variant or first == end:
            return first, end
        if not 0 < variant <= end - first:
            cause = f"the network asks for pronunciation {variant} of {word}"
            raise HtkError(8220, cause, remedy="Add it to the dictionary.")
        return first + variant - 1, first + variant

    def _graph(self, expand: Callable[..., Graph], *words: Any) -> Graph:
        lexicon, scales = self.lexicon, self.settings.scales
        for _, spoken, contexts, before, inside, after in lexicon.entries[self._entries_added :]:
            score = scales.penalty + scales.pronunciation * math.log(spoken.probability)
            numbers = [lexicon.context_numbers[phone] for phone in contexts]
            self._kernel.add_entry(numbers, before, inside, after, score)
            self._entries_added += 1
        try:
            return expand(*words)
        except kernels.EmptyLoopError as loop:
            word = "null nodes" if loop.args[0] == NONE else lexicon.entries[loop.args[0]].word
            remedy = "Make each loop pass through a model that is not a tee model."
            raise HtkError(
                8521, f"a loop through {word} can take no frames", remedy=remedy
            ) from None
        finally:
            lexicon.check()  # what is missing takes no frames, so it may be a loop's real cause

    def _in_place(self, frames: Floats) -> Floats:
        """Give each stream the columns that it has in the models."""
        if frames.ndim != 2 or frames.shape[1] not in self._widths:
            cause = f"the frames have shape {frames.shape}; the models take a width of "
            raise HtkError(3231, cause + " or ".join(map(str, self._widths)))
        if frames.shape[1] >= self._reach:
            return frames
        padded = np.zeros((len(frames), self._reach), np.float32)
        padded[:, self._columns] = frames
        return padded


def word_spans(paths: Paths) -> list[list[WordSpan]]:
    """Return the words of every hypothesis."""
    states = paths.states.grouped(map(StateSpan, *paths.states.columns()))
    models = paths.models.grouped(map(ModelSpan, *paths.models.columns(), states))
    rows = zip(*paths.words.columns(), paths.grammar_scores.tolist(), models, strict=True)
    return paths.words.grouped(WordSpan(*paths.entries[row[0]][:2], *row[1:]) for row in rows)


def _hypothesis(outcome: Outcome, words: list[WordSpan], frames: int) -> Hypothesis | Failure:
    found, finished, score, beam, active, needed, _ = outcome
    if not found:
        return Failure(frames, needed)
    grammar = sum(word.grammar_score for word in words)
    return Hypothesis(words, frames, score, grammar, beam, active, finished)
