"""Pronouncing dictionaries: lines of `WORD [[OUTPUT]] [probability] phone...`, in any order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from visemic._kernels import texts as kernel
from visemic.arrays import Doubles, Indices, Ragged
from visemic.errors import HtkError, StrPath, VisemicError, listing, with_near_matches
from visemic.formats.columns import Texts, unpacked
from visemic.formats.files import encode, read_text_bytes
from visemic.formats.hints import DICTIONARY_SIGNS, hint, note_signs, note_title
from visemic.formats.strings import unquote
from visemic.report import SILENT, Reporter

_FAULTS = {
    "quote": (
        5013,
        "a quote is never closed",
        "Close the quote, or put a backslash before it if it is part of the name.",
    ),
    "comma": (8050, "a probability has a decimal comma", "Write it like 0.5."),
    "probability": (
        8050,
        "a pronunciation's probability must be above 0 and at most 1",
        "If this is a phone, put a probability of 1.0 before it.",
    ),
}


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    output: str | None = None
    """What a recogniser writes: None for the word itself, and "" for nothing."""
    probability: float = 1.0


class DictionaryRows(NamedTuple):
    """A dictionary as columns, with a row for each pronunciation."""

    texts: Texts
    words: Indices
    """Into `texts`, as are the output symbols, which are -1 where there is none."""
    outputs: Indices
    probabilities: Doubles
    lines: Indices
    phone_names: list[str]
    """Two spellings of one name come twice."""
    phones: Ragged[np.int32]
    faults: dict[int, tuple[str, str]]
    """The kind of fault and the token, for each row that has one."""

    @staticmethod
    def parse(
        data: bytes, raw: bool = False, header_lines: int = 0, comment_marks: str = ""
    ) -> DictionaryRows:
        """Parse a dictionary. With `raw`, quotes and backslashes are ordinary characters."""
        marks = list(map(encode, comment_marks))
        found = kernel.read_entries(data, raw, min(header_lines, len(data)), marks)
        texts, words, outputs, probabilities, lines, spellings, phones, faults = found
        names = spellings if raw else list(map(unquote, spellings))
        by_row = {row: (kind, token) for row, kind, token in faults}
        return DictionaryRows(
            Ragged(*texts), words, outputs, probabilities, lines, names, Ragged(*phones), by_row
        )

    def error(self, row: int, path: StrPath) -> VisemicError:
        kind, token = self.faults[row]
        (number, cause, remedy), line = _FAULTS[kind], int(self.lines[row])
        return HtkError(number, cause, file=path, line=line, token=token, remedy=remedy)


class Dictionary(Mapping[str, list[Pronunciation]]):
    """Each word's pronunciations, in the file's order. A bad one is an error only if it is used."""

    def __init__(self, text: str | bytes, path: StrPath = "dictionary") -> None:
        self.path = path
        data = encode(text) if isinstance(text, str) else text
        self.hint = hint(data, path, DICTIONARY_SIGNS)
        """What may explain a missing word or model, or ""."""
        self.rows = rows = DictionaryRows.parse(data)
        words = unpacked(rows.texts, rows.words)
        self._first: dict[str, int] = {}
        firsts = np.fromiter(map(self._first.setdefault, words, range(len(words))), int, len(words))
        self._first.pop("", None)
        later = np.flatnonzero(firsts != np.arange(len(words)))
        self._later: dict[int, list[int]] = {}
        for first, row in zip(firsts[later].tolist(), later.tolist(), strict=True):
            self._later.setdefault(first, []).append(row)
        self._read: dict[str, list[Pronunciation]] = {}

    def __getitem__(self, word: str) -> list[Pronunciation]:
        if word not in self._read:
            first = self._first[word]
            self._read[word] = list(map(self._pronunciation, [first, *self._later.get(first, ())]))
        return self._read[word]

    def __contains__(self, word: object) -> bool:
        return word in self._first

    def __iter__(self) -> Iterator[str]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    @property
    def phone_names(self) -> list[str]:
        return self.rows.phone_names

    def place(self, word: str, variant: int) -> str:
        """Name the file and line of a word's pronunciation, counting those from 0."""
        first = self._first[word]
        return f"{self.path}, line {self.rows.lines[[first, *self._later.get(first, ())][variant]]}"

    def first_rows(self, words: Iterable[str]) -> list[int]:
        """Return where each word's first pronunciation is in `rows`."""
        rows = list(map(self._first.__getitem__, words))
        if faulty := self.rows.faults.keys() & rows:
            raise self.rows.error(min(faulty), self.path)
        return rows

    def require(self, words: Iterable[str], number: int = 8220) -> None:
        """Raise one error that lists all of `words` that have no entry."""
        if missing := [word for word in dict.fromkeys(words) if word not in self._first]:
            hinted = 10 if len(self) < 20_000 else 2  # each hint compares with every word
            described = listing(with_near_matches(missing, list(self), hinted), 200)
            cause = f"{self.path} has no pronunciation for {described}"
            remedy = f"Add the words, or correct their spelling. {self.hint}".strip()
            raise HtkError(number, cause, remedy=remedy)

    def _pronunciation(self, row: int) -> Pronunciation:
        rows = self.rows
        if row in rows.faults:
            raise rows.error(row, self.path)
        phones = tuple(map(rows.phone_names.__getitem__, rows.phones[row].tolist()))
        output = None if (text := rows.outputs.item(row)) < 0 else unpacked(rows.texts, [text])[0]
        return Pronunciation(phones, output, rows.probabilities.item(row))


def read_dictionary(path: StrPath, reporter: Reporter = SILENT) -> Dictionary:
    """Return each word's pronunciations.

    `reporter` is told of a likely title or other mistake; pass it where every word is used.

    >>> [list(entry.phones) for entry in read_dictionary("dict")["bin"]]
    [['b', 'c']]
    """
    data = read_text_bytes(path, 8010, "HDICT")
    note_signs(data, path, DICTIONARY_SIGNS, reporter)
    note_title(data, path, reporter)
    return Dictionary(data, path)
