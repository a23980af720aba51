"""A decoder's best paths as the labels that HVite writes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Indices, Mask, Offsets, indices, ranges, runs_of, starts_of
from visemic.hmm.names import base_phone
from visemic.hmm.paths import Paths, Spans
from visemic.labels.table import LabelTable
from visemic.signal.features import TICKS_PER_SECOND

FORMAT_LETTERS = "NCSTWMX"


class LabelFormat(NamedTuple):
    models: bool = False
    """-m"""
    states: bool = False
    """-f"""
    letters: str = ""
    """-o: N scores per frame, C times at frame centres; and leave out S scores, T times, W words,
    M models, X contexts."""


class _Level(NamedTuple):
    ids: Indices
    scores: Doubles


class PathLabeller:
    """Labels one batch of paths, each of whose utterances has its own frame period."""

    def __init__(
        self, paths: Paths, periods: Sequence[float], model_names: Sequence[str], form: LabelFormat
    ) -> None:
        self._paths, self._form, self._model_names = paths, form, model_names
        self._hypotheses = paths.first_hypotheses
        self._utterances = runs_of(np.diff(self._hypotheses))[paths.words.owners()]  # of each word
        self._periods = np.array(periods, float)[self._utterances]
        self._names: dict[str, int] = {}

    def lacks_models(self) -> Mask:
        """Return the utterances that a word with no phones leaves labelled by word, as in HTK."""
        paths, lacks = self._paths, np.zeros(len(self._paths.outcomes), bool)
        lacks[self._utterances[np.diff(paths.models.bounds) == 0]] = (
            self._form.models or self._form.states
        )
        return lacks

    def tables(self) -> Iterator[tuple[list[int], LabelTable]]:
        """Yield the numbers and labels of the utterances that have a path, in order."""
        asked, lacks = self.table(), self.lacks_models().tolist()
        fallback = self._words() if any(lacks) else asked
        found = [number for number, outcome in enumerate(self._paths.outcomes) if outcome.found]
        for by_word, run in groupby(found, lacks.__getitem__):
            numbers = list(run)
            yield numbers, _only(fallback if by_word else asked, numbers, self._hypotheses)

    def table(self) -> LabelTable:
        """Return the labels that were asked for, with each hypothesis as a file."""
        form = self._form
        return self._states() if form.states else self._models() if form.models else self._words()

    def _words(self) -> LabelTable:
        words, periods = self._paths.words, self._periods
        level = _Level(self._ids(words.ids, self._output_name), self._scores(words))
        table = self._table(
            [level], words.starts * periods, words.ends * periods, periods, words.bounds
        )
        return table.where(level.ids != self._names.get("", -1))

    def _models(self) -> LabelTable:
        models = self._paths.models
        return self._within_words(models, models.bounds, [self._model_level()])

    def _states(self) -> LabelTable:
        models, states, form = self._paths.models, self._paths.states, self._form
        if form.models:
            levels = [_Level(self._ids(states.ids, lambda s: f"s{s + 2}"), self._scores(states))]
            if "M" not in form.letters:
                levels.append(_at_first_rows(self._model_level(), states.bounds))
        else:
            size = int(states.ids.max(initial=0)) + 1
            pairs = models.ids[states.owners()].astype(np.int64) * size + states.ids
            ids = self._ids(pairs, lambda n: f"{self._model_name(n // size)}[{n % size + 2}]")
            levels = [_Level(ids, self._scores(_with_scores_between(models, states)))]
        return self._within_words(states, states.bounds[models.bounds], levels)

    def _model_level(self) -> _Level:
        models = self._paths.models
        return _Level(self._ids(models.ids, self._model_name), self._scores(models))

    def _within_words(self, rows: Spans, bounds: Offsets, levels: list[_Level]) -> LabelTable:
        """Add the level of words. `bounds` has the first row of each word."""
        paths, counts = self._paths, np.diff(bounds)
        if "W" not in self._form.letters:
            ids = self._ids(paths.words.ids, lambda entry: paths.entries[entry].word)
            scores = paths.grammar_scores * ("S" not in self._form.letters)
            levels = [*levels, _at_first_rows(_Level(ids, scores), bounds)]
        # HTK adds up single-precision seconds, so a label of over a second may end 100 ns off.
        periods = self._periods.repeat(counts)
        exact = (rows.ends - rows.starts) * periods
        rounded = (exact / TICKS_PER_SECOND).astype(np.float32).astype(float) * TICKS_PER_SECOND
        errors = np.concatenate([[0], np.cumsum(rounded - exact)])
        before = errors[bounds[:-1]].repeat(counts)
        starts, ends = (
            rows.starts * periods + (errors[:-1] - before),
            rows.ends * periods + (errors[1:] - before),
        )
        return self._table(levels, starts, ends, periods, bounds[paths.words.bounds])

    def _table(
        self,
        levels: list[_Level],
        starts: Doubles,
        ends: Doubles,
        periods: Doubles,
        bounds: Offsets,
    ) -> LabelTable:
        inset = periods / 2 if "C" in self._form.letters else 0
        timed = slice(0 if "T" in self._form.letters else None)
        return LabelTable(
            list(self._names),
            [level.ids for level in levels],
            [level.scores.astype(np.float32) for level in levels],
            (starts + inset)[timed].round(),
            (ends - inset)[timed].round(),
            bounds,
            np.arange(len(bounds)),
        )

    def _scores(self, spans: Spans) -> Doubles:
        if "S" in self._form.letters:
            return np.zeros_like(spans.scores)
        if "N" in self._form.letters:
            frames = spans.ends - spans.starts
            return np.where(frames > 0, spans.scores / np.maximum(frames, 1), 0)
        return spans.scores

    def _ids(self, keys: ArrayLike, name_of: Callable[[int], str]) -> Indices:
        distinct, places = np.unique(keys, return_inverse=True)
        names = self._names
        return indices([names.setdefault(name_of(key), len(names)) for key in distinct.tolist()])[
            places
        ]

    def _model_name(self, model: int) -> str:
        name = self._model_names[model]
        return base_phone(name) if "X" in self._form.letters else name

    def _output_name(self, entry: int) -> str:
        word, spoken, *_ = self._paths.entries[entry]
        name = word if spoken.output is None else spoken.output
        return base_phone(name) if "X" in self._form.letters else name


def _at_first_rows(level: _Level, bounds: Offsets) -> _Level:
    """Put each higher label beside the first of its rows, if it has any."""
    has_rows = np.diff(bounds) > 0
    rows, placed = (
        bounds[:-1][has_rows],
        _Level(np.full(bounds[-1], -1, np.int32), np.zeros(bounds[-1])),
    )
    placed.ids[rows], placed.scores[rows] = level.ids[has_rows], level.scores[has_rows]
    return placed


def _with_scores_between(models: Spans, states: Spans) -> Spans:
    """Add to each state the score of any tee models skipped after it, within a word.

    The score of entering the next model is added too.
    """
    outside = models.scores - np.bincount(states.owners(), states.scores, len(models.ids))
    firsts = states.bounds[:-1]
    follows_a_state = firsts > states.bounds[models.bounds[models.owners()]]
    added = np.bincount(firsts[follows_a_state] - 1, outside[follows_a_state], len(states.ids))
    return states._replace(scores=states.scores + added)


def _only(table: LabelTable, files: list[int], first_hypotheses: Offsets) -> LabelTable:
    """Keep some files, with their hypotheses as alternatives. Those between them must be empty."""
    counts = np.diff(first_hypotheses)[files]
    chosen = ranges(first_hypotheses[files], counts)
    bounds = table.alternative_rows[np.hstack([chosen, chosen[-1] + 1])]
    kept = table.gathered(lambda column: column[bounds[0] : bounds[-1]], bounds - bounds[0])
    return kept._replace(file_alternatives=starts_of(counts))
