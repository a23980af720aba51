"""A decoder's best path as the labels that HVite writes."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from visemic.hmm.decoding import Hypothesis, ModelSpan, WordSpan
from visemic.hmm.labels import Auxiliary, Label
from visemic.hmm.names import base_phone
from visemic.signal.features import TICKS_PER_SECOND

FORMAT_LETTERS = "NCSTWMX"

_Row = tuple[str, int, float, tuple[Auxiliary, ...]]
"""A name, a number of frames, a score, and the higher labels that start there."""


class LabelFormat(NamedTuple):
    models: bool = False
    """-m"""
    states: bool = False
    """-f"""
    letters: str = ""
    """-o: N scores per frame, C times at frame centres; and leave out S scores, T times, W words,
    M models, X contexts."""


class Transcriber:
    def __init__(self, model_names: Sequence[str], form: LabelFormat) -> None:
        self._form = form
        self._names = list(map(base_phone, model_names)) if "X" in form.letters else model_names

    def lacks_models(self, best: Hypothesis) -> bool:
        """Whether a word with no phones makes the labels fall back to words, as in HTK."""
        wanted = self._form.models or self._form.states
        return wanted and not all(word.models for word in best.words)

    def labels(self, best: Hypothesis, period: float) -> list[Label]:
        by_word = not (self._form.models or self._form.states) or self.lacks_models(best)
        labels = []
        for word in best.words:
            if by_word:
                rows, times = self._word(word), [word.start * period, word.end * period]
            else:
                rows = self._states(word) if self._form.states else self._models(word)
                times = _times_within(word, rows, period)
            labels += self._formatted(rows, times, period)
        return labels

    def _formatted(self, rows: list[_Row], times: list[float], period: float) -> list[Label]:
        letters = self._form.letters
        if "T" in letters:
            return [Label(name, None, None, score, above) for name, _, score, above in rows]
        inset = period / 2 if "C" in letters else 0
        return [
            Label(name, round(start + inset), round(end - inset), score, above)
            for (name, _, score, above), (start, end) in zip(rows, pairwise(times), strict=False)
        ]

    def _score(self, score: float, frames: int = 1) -> float:
        if "S" in self._form.letters:
            return 0.0
        if "N" in self._form.letters:
            return score / frames if frames else 0.0
        return score

    def _word(self, word: WordSpan) -> list[_Row]:
        name = word.word if word.spoken.output is None else word.spoken.output
        name = base_phone(name) if "X" in self._form.letters else name
        frames = word.end - word.start
        return [(name, frames, self._score(word.score, frames), ())] if name else []

    def _word_above(self, word: WordSpan) -> tuple[Auxiliary, ...]:
        if "W" in self._form.letters:
            return ()
        return (Auxiliary(word.word, self._score(word.grammar_score)),)

    def _models(self, word: WordSpan) -> list[_Row]:
        rows, above = [], self._word_above(word)
        for model, start, end, score, _ in word.models:
            rows.append((self._names[model], end - start, self._score(score, end - start), above))
            above = ()
        return rows

    def _states(self, word: WordSpan) -> list[_Row]:
        rows, above = [], self._word_above(word)
        for place, span in enumerate(word.models):
            if not span.states:
                continue
            model, form = self._names[span.model], self._form
            if form.models and "M" not in form.letters:
                above = (Auxiliary(model, self._score(span.score, span.end - span.start)), *above)
            for state, start, end, score in span.states:
                if end == span.end and not form.models:
                    score += _score_before_a_state(word.models[place + 1 :])
                name = f"s{state + 2}" if form.models else f"{model}[{state + 2}]"
                rows.append((name, end - start, self._score(score, end - start), above))
                above = ()
        return rows


def _score_before_a_state(spans: list[ModelSpan]) -> float:
    """Return the score of the tee models skipped, and of entering the next model."""
    total = 0.0
    for span in spans:
        total += span.score - sum(state.score for state in span.states)
        if span.states:
            break
    return total


def _times_within(word: WordSpan, rows: list[_Row], period: float) -> list[float]:
    """HTK adds up single-precision seconds, so a label of over a second may end 100 ns off."""
    seconds = array("f", [row[1] * period / TICKS_PER_SECOND for row in rows])
    return list(accumulate([s * TICKS_PER_SECOND for s in seconds], initial=word.start * period))
