"""Language model files: back-off models in the ARPA format, and HTK's run-length coded matrices."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Doubles, Indices, Offsets, Ragged, indices, starts_of
from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError
from visemic.formats.columns import Chosen, escaped, escaped_names, packed, printed
from visemic.formats.files import encode, read_text_bytes
from visemic.formats.strings import unescape, unquote
from visemic.hmm.bigram import LOG10_ZERO, Bigram
from visemic.hmm.network import MAX_NETWORK_SIZE
from visemic.hmm.ngram import Grams, Ngram

_RUN = re.compile(r"([^*]+)(?:\*(\d{1,9}))?")
_REMEDY = "Correct the file, or make it again with HLStats."


def format_arpa(bigram: Bigram) -> Iterator[bytes]:
    words = escaped_names(bigram.words)
    has_pairs = (np.bincount(bigram.firsts, minlength=len(words)) > 0).tolist()
    rows = zip(bigram.unigrams.tolist(), words, bigram.backoffs.tolist(), has_pairs, strict=True)
    unigrams = "".join(
        [f"{p:.4f}\t{w}\t{b:+.4f}\n" if has else f"{p:.4f}\t{w}\n" for p, w, b, has in rows]
    )
    yield encode(
        f"\\data\\\nngram 1={len(words)}\nngram 2={len(bigram.pairs)}\n\n\\1-grams:\n"
        f"{unigrams.replace(f'{LOG10_ZERO:.4f}', str(LOG10_ZERO))}\n\\2-grams:\n"
    )
    pairs = (Chosen(packed(words), ids) for ids in (bigram.firsts, bigram.seconds))
    yield from printed("%.4f\t%s %s\n", bigram.pairs, *pairs)
    yield b"\n\\end\\\n"


class _ArpaReader:
    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.spellings, self.ids, self.starts = kernel.split_fields(
            read_text_bytes(path, 8110, "HLANGMOD"), True
        )
        self.lengths = np.diff(self.starts)
        lone = np.flatnonzero(self.lengths == 1).tolist()
        self.marks = {self.spellings[self.ids[self.starts[line]]]: line for line in lone}

    def error(
        self, cause: str, line: int | np.integer | None = None, token: str | None = None
    ) -> VisemicError:
        number = None if line is None else int(line) + 1
        return HtkError(8150, cause, file=self.path, line=number, token=token, remedy=_REMEDY)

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

    def spelt(self, ids: Indices) -> list[str]:
        return list(map(self.spellings.__getitem__, ids.tolist()))

    def field(self, lines: Offsets, place: int) -> Indices:
        return self.ids[self.starts[lines] + place]

    def numbers(self, lines: Offsets, place: int) -> Doubles:
        ids, values = self.field(lines, place), np.zeros(len(self.spellings))
        used = indices(np.flatnonzero(np.bincount(ids)))
        values[used] = np.maximum(list(map(_number, self.spelt(used))), LOG10_ZERO)
        if not (good := np.isfinite(values[ids])).all():
            row = good.argmin()
            raise self.error("expected a number", lines[row], self.spellings[ids[row]])
        return values[ids]

    def check_sizes(self, *sizes: int) -> None:
        for line in self.section("\\data\\", 1, 4).tolist():
            text = "".join(self.spelt(self.ids[slice(*self.starts[line : line + 2])]))
            if text not in [f"ngram{order}={size}" for order, size in enumerate(sizes, 1)]:
                found = ", ".join(f"{size} {order}-grams" for order, size in enumerate(sizes, 1))
                raise self.error(f"the file has {found}", line, text)

    def grams(self, orders: int) -> tuple[list[str], list[Grams]]:
        sections = [self.section("\\1-grams:", 2, 3)]
        for order in range(2, orders + 1):
            mark = f"\\{order}-grams:"
            has_any = mark in self.marks
            sections.append(
                self.section(mark, order + 1, order + 2) if has_any else sections[0][:0]
            )
        self.check_sizes(*map(len, sections))
        spelt = self.field(sections[0], 1)
        word_of = np.full(len(self.spellings), -1, np.int32)
        word_of[spelt] = np.arange(len(spelt))
        if (twice := word_of[spelt] != np.arange(len(spelt))).any():
            raise self.error("the word is listed twice", sections[0][twice.argmax()])
        grams = [self._order(lines, order, word_of) for order, lines in enumerate(sections, 1)]
        return [unescape(spelling) for spelling in self.spelt(spelt)], grams

    def _order(self, lines: Offsets, order: int, word_of: Indices) -> Grams:
        words = np.column_stack([word_of[self.field(lines, n + 1)] for n in range(order)])
        if (unknown := (words < 0).any(axis=1)).any():
            raise self.error("a word of the line has no unigram", lines[unknown.argmax()])
        backoffs, has_one = np.zeros(len(lines)), self.lengths[lines] == order + 2
        backoffs[has_one] = self.numbers(lines[has_one], order + 1)
        return Grams(words, self.numbers(lines, 0), backoffs)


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
    words, (singles, doubles) = reader.grams(2)
    firsts, seconds = map(indices, doubles.words.T)
    unigrams, pairs = singles.log_probabilities, doubles.log_probabilities
    return Bigram(words, unigrams, singles.backoffs, firsts, seconds, pairs)


def read_ngram(path: StrPath) -> Ngram:
    """Read an ARPA file of any order."""
    reader = _ArpaReader(path)
    return Ngram(*reader.grams(max(len(reader.section("\\data\\", 1, 4)), 1)))


def format_matrix(words: list[str], blocks: Iterable[Doubles]) -> Iterator[bytes]:
    """Print the matrix, given in `blocks` of rows. A run of equal values is `value*count`."""
    names, done = escaped(packed(words)), 0
    counts = ["", "", *(f"*{count}" for count in range(2, len(words) + 1))]
    for block in blocks:
        opens = np.diff(block, prepend=-1) != 0
        places = np.flatnonzero(opens)
        values = np.unique(runs := block.ravel()[places])
        spelt = [f" {value:g}" if value in (0, 1) else f" {value:e}" for value in values.tolist()]
        ids = [values.searchsorted(runs) + len(counts), np.diff(places, append=block.size)]
        rows = Ragged(indices(np.column_stack(ids)).ravel(), 2 * starts_of(opens.sum(axis=1)))
        row_words = Chosen(names, indices(np.arange(done, done := done + len(block))))
        yield from printed("%-8s %s\n", row_words, Chosen(packed(counts + spelt), rows))


def read_matrix(path: StrPath) -> tuple[list[str], Doubles]:
    """Return the words, and the probability that each (a row) is followed by each (a column)."""
    spellings, ids, starts = kernel.split_fields(read_text_bytes(path, 8110, "HLANGMOD"), False)
    lines = np.flatnonzero(np.diff(starts))
    if not 3 <= len(lines) <= MAX_NETWORK_SIZE**0.5:
        cause = f"a matrix bigram needs from 3 to {int(MAX_NETWORK_SIZE**0.5)} rows"
        raise HtkError(8150, cause, file=path, remedy="Use a back-off bigram, with `back_off`.")
    row_starts, words = starts[lines], []
    for line, word_id in zip((lines + 1).tolist(), ids[row_starts].tolist(), strict=True):
        try:
            words.append(unquote(spellings[word_id]))
        except VisemicError as error:
            raise error.located(path, line) from None
    values, counts = (np.array(column)[ids] for column in zip(*map(_run, spellings), strict=True))
    values[row_starts] = counts[row_starts] = 0
    if not (good := (values >= 0) & (values <= 1)).all():
        line, token = (
            int(starts.searchsorted(good.argmin(), "right")),
            spellings[ids[good.argmin()]],
        )
        cause = "expected a probability"
        raise HtkError(8151, cause, file=path, line=line, token=token, remedy=_REMEDY)
    if (wrong := (sizes := np.add.reduceat(counts, row_starts)) != len(lines)).any():
        cause = f"the row has {sizes[wrong][0]} values, but there are {len(lines)} rows"
        line, remedy = int(lines[wrong][0]) + 1, "For a back-off bigram, use `back_off`."
        raise HtkError(8150, cause, file=path, line=line, remedy=remedy)
    return words, values.repeat(counts).reshape(len(lines), -1)


def _run(spelling: str) -> tuple[float, int]:
    match = _RUN.fullmatch(spelling)
    return (_number(match[1]), int(match[2] or 1)) if match else (np.nan, 0)
