"""The best paths of many utterances as columns, from which labels are made at array speed."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from visemic.arrays import Doubles, Indices, Offsets, runs_of, starts_of
from visemic.hmm.lexicon import Entry

T = TypeVar("T")


class Spans(NamedTuple):
    """Words, models or states. Times are in frames, and ends are exclusive."""

    ids: Indices
    """For words, rows of `Paths.entries`; physical models; states' places in their models."""
    starts: Indices
    ends: Indices
    scores: Doubles
    bounds: Offsets
    """The first row of each hypothesis, word or model that these belong to, then the row count."""

    def owners(self) -> Offsets:
        return runs_of(np.diff(self.bounds))

    def columns(self) -> tuple[list[int], list[int], list[int], list[float]]:
        return self.ids.tolist(), self.starts.tolist(), self.ends.tolist(), self.scores.tolist()

    def grouped(self, items: Iterable[T]) -> list[list[T]]:
        """Divide an item for each row among the owners."""
        rows = list(items)
        return [rows[first:last] for first, last in pairwise(self.bounds.tolist())]


class Outcome(NamedTuple):
    found: bool
    finished: bool
    score: float
    beam: float
    active_models: float
    frames_needed: int
    """Worked out only after a failure."""
    hypotheses: int
    """The length of its N-best list. A failure has one, with no words."""


class Paths(NamedTuple):
    outcomes: list[Outcome]
    entries: list[Entry]
    grammar_scores: Doubles
    """For each word, the scaled log probability of the arcs to it, plus the penalty."""
    words: Spans
    models: Spans
    states: Spans

    @property
    def first_hypotheses(self) -> Offsets:
        """Those of each utterance, and then the number of hypotheses."""
        return starts_of([outcome.hypotheses for outcome in self.outcomes])

    def best_of(self, items: list[T]) -> list[T]:
        """Keep, of an item for each hypothesis, each utterance's first."""
        return [items[first] for first in self.first_hypotheses[:-1].tolist()]
