"""Bigram files: back-off models in the ARPA format, and HTK's run-length coded matrices."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Doubles, Indices, Offsets, indices
from visemic.errors import StrPath, UnsupportedError, VisemicError
from visemic.formats.columns import joined, looked_up, printed
from visemic.formats.files import read_text, read_text_bytes
from visemic.formats.strings import escape, split, unescape
from visemic.hmm.bigram import LOG10_ZERO, Bigram
from visemic.hmm.network import MAX_NETWORK_SIZE

_REMEDY = "Correct the file, or make it again with HLStats."


def format_arpa(bigram: Bigram) -> str:
    words = [escape(word) for word in bigram.words]
    has_pairs = np.bincount(bigram.firsts, minlength=len(words)) > 0
    backoffs = np.where(has_pairs, printed(bigram.backoffs, 4, "\t%+.4f\n"), "\n").tolist()
    unigrams = joined(printed(bigram.unigrams, 4, "%.4f\t"), words, backoffs)
    pairs = joined(
        printed(bigram.pairs, 4, "%.4f\t"),
        looked_up(words, bigram.firsts),
        looked_up([f" {word}\n" for word in words], bigram.seconds),
    )
    return (
        f"\\data\\\nngram 1={len(words)}\nngram 2={len(bigram.pairs)}\n\n\\1-grams:\n"
        f"{unigrams.replace(f'{LOG10_ZERO:.4f}', str(LOG10_ZERO))}\n\\2-grams:\n{pairs}\n\\end\\\n"
    )


class _ArpaReader:
    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.spellings, self.ids, self.starts = kernel.split_fields(
            read_text_bytes(path, 8110), True
        )
        self.lengths = np.diff(self.starts)
        lone = np.flatnonzero(self.lengths == 1).tolist()
        self.marks = {self.spellings[self.ids[self.starts[line]]]: line for line in lone}

    def error(
        self, cause: str, line: int | np.integer | None = None, token: str | None = None
    ) -> VisemicError:
        number = None if line is None else int(line) + 1
        return VisemicError(8150, cause, file=self.path, line=number, token=token, remedy=_REMEDY)

    def section(self, mark: str, fewest: int, most: int) -> Offsets:
        """Return the lines that follow a mark, each of which must have so many fields."""
        if mark not in self.marks:
            raise self.error(f"the line {mark} is missing")
        first = self.marks[mark] + 1
        later = (line for name, line in self.marks.items() if name[0] == "\\" and line >= first)
        lines = first + np.flatnonzero(self.lengths[first : min(later, default=None)])
        if len(bad := lines[(self.lengths[lines] < fewest) | (self.lengths[lines] > most)]):
            raise self.error("the line has the wrong number of fields", bad[0])
        return lines

    def field(self, lines: Offsets, place: int) -> Indices:
        return self.ids[self.starts[lines] + place]

    def numbers(self, lines: Offsets, place: int) -> Doubles:
        ids, values = self.field(lines, place), np.zeros(len(self.spellings))
        for index in np.flatnonzero(np.bincount(ids)).tolist():
            values[index] = max(_number(self.spellings[index]), LOG10_ZERO)
        if not (good := np.isfinite(values[ids])).all():
            row = good.argmin()
            raise self.error("expected a number", lines[row], self.spellings[ids[row]])
        return values[ids]

    def check_sizes(self, *sizes: int) -> None:
        for line in self.section("\\data\\", 1, 4).tolist():
            text = "".join(
                looked_up(self.spellings, self.ids[slice(*self.starts[line : line + 2])])
            )
            if text not in [f"ngram{order}={size}" for order, size in enumerate(sizes, 1)]:
                raise self.error(f"the file has {sizes[0]} words and {sizes[1]} pairs", line, text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def read_arpa(path: StrPath) -> Bigram:
    reader = _ArpaReader(path)
    if "\\3-grams:" in reader.marks:
        remedy = "Use a bigram."
        raise UnsupportedError(8150, "trigrams are not supported", file=path, remedy=remedy)
    singles = reader.section("\\1-grams:", 2, 3)
    doubles = reader.section("\\2-grams:", 3, 4) if "\\2-grams:" in reader.marks else singles[:0]
    reader.check_sizes(len(singles), len(doubles))
    spelt = reader.field(singles, 1)
    word_of = np.full(len(reader.spellings), -1)
    word_of[spelt] = np.arange(len(singles))
    if (twice := word_of[spelt] != np.arange(len(singles))).any():
        raise reader.error("the word is listed twice", singles[twice.argmax()])
    firsts, seconds = (indices(word_of[reader.field(doubles, place)]) for place in (1, 2))
    if (unknown := (firsts < 0) | (seconds < 0)).any():
        raise reader.error("a word of the pair has no unigram", doubles[unknown.argmax()])
    backoffs, has_one = np.zeros(len(singles)), reader.lengths[singles] == 3
    backoffs[has_one] = reader.numbers(singles[has_one], 2)
    words = [unescape(spelling) for spelling in looked_up(reader.spellings, spelt)]
    unigrams, pairs = reader.numbers(singles, 0), reader.numbers(doubles, 0)
    return Bigram(words, unigrams, backoffs, firsts, seconds, pairs)


def format_matrix(words: list[str], rows: Iterable[Doubles]) -> Iterator[str]:
    for word, row in zip(words, rows, strict=True):
        bounds = np.flatnonzero(np.diff(row, prepend=-1, append=-1))
        runs = [
            (f"{value:g}" if value in (0, 1) else f"{value:e}") + (f"*{b - a}" if b - a > 1 else "")
            for value, (a, b) in zip(
                row[bounds[:-1]].tolist(), pairwise(bounds.tolist()), strict=True
            )
        ]
        yield f"{escape(word):8}  {' '.join(runs)}\n"


def read_matrix(path: StrPath) -> tuple[list[str], Doubles]:
    """Return the words, and the probability that each (a row) is followed by each (a column)."""
    lines = [
        (n, line) for n, line in enumerate(read_text(path, 8110).split("\n"), 1) if line.strip()
    ]
    if not 3 <= len(lines) <= MAX_NETWORK_SIZE**0.5:
        cause = f"a matrix bigram needs from 3 to {int(MAX_NETWORK_SIZE**0.5)} rows"
        raise VisemicError(8150, cause, file=path, remedy="Use a back-off bigram, with -n.")
    words, matrix = [], np.zeros((len(lines), len(lines)))
    for row, (number, line) in zip(matrix, lines, strict=True):
        try:
            word, *runs = split(line)
            row[:] = _decoded(runs, len(lines))
        except VisemicError as error:
            raise error.located(path, number) from None
        words.append(word)
    return words, matrix


def _decoded(runs: list[str], size: int) -> Doubles:
    values, repeats = [], []
    for run in runs:
        match = re.fullmatch(r"([^*]+)(?:\*(\d{1,9}))?", run)
        if not match or not 0 <= _number(match[1]) <= 1:
            raise VisemicError(8151, "expected a probability", token=run, remedy=_REMEDY)
        values.append(float(match[1]))
        repeats.append(int(match[2] or 1))
    if sum(repeats) != size:
        cause = f"the row has {sum(repeats)} values, but there are {size} rows"
        raise VisemicError(8150, cause, remedy="For a back-off bigram, use -n.")
    return np.repeat(values, repeats)
