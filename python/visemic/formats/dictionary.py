"""Pronouncing dictionaries: lines of `WORD [[OUTPUT]] [probability] phone...`, in any order."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError, listing, with_near_matches
from visemic.formats.files import decode, read_text_bytes
from visemic.formats.strings import split
from visemic.formats.table_marks import note_title, refuse_cells
from visemic.report import SILENT, Reporter

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[01]?,\d+")
_NO_BREAK_SPACE = "\xa0".encode()
_PLAIN_WORD = re.compile(r"^[ \t]*([^\s\\'\"][^\s\\]*(?!\S))?.*", re.ASCII | re.MULTILINE)


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    output: str | None = None
    """What a recogniser writes: None for the word itself, and "" for nothing."""
    probability: float = 1.0


def parse_pronunciation(fields: list[str]) -> Pronunciation:
    """Read the fields after the word."""
    output, probability, first = None, 1.0, 0
    if fields and fields[0].startswith("["):
        if not fields[0].endswith("]"):
            remedy = "Close the bracket, and put quotes around both if the symbol has spaces."
            cause = "the output symbol has no end"
            raise VisemicError(8050, cause, token=fields[0], remedy=remedy)
        output, first = fields[0][1:-1], 1
    if first < len(fields) and _DECIMAL_COMMA.fullmatch(fields[first]):
        cause, remedy = "a probability has a decimal comma", "Write it like 0.5."
        raise VisemicError(8050, cause, token=fields[first], remedy=remedy)
    if first < len(fields) and _NUMBER.fullmatch(fields[first]):
        probability = float(fields[first])
        if not 0 < probability <= 1:
            cause = "a pronunciation's probability must be above 0 and at most 1"
            remedy = "If this is a phone, put a probability of 1.0 before it."
            raise VisemicError(8050, cause, token=fields[first], remedy=remedy)
        first += 1
    return Pronunciation(tuple(fields[first:]), output, probability)


class Dictionary(Mapping[str, list[Pronunciation]]):
    """Each word's pronunciations, in the file's order. A word's lines are read on first use."""

    def __init__(self, text: str, path: StrPath = "dictionary") -> None:
        self.path = path
        self._lines = text.split("\n")
        self._words: list[str] = _PLAIN_WORD.findall(text)
        for index in [i for i, word in enumerate(self._words) if not word]:
            self._words[index] = next(iter(self._fields(index)), "")
        self._last = {word: index for index, word in enumerate(self._words)}
        self._earlier: dict[str, list[int]] = {}
        for index, word in enumerate(self._words):
            if self._last[word] != index:
                self._earlier.setdefault(word, []).append(index)
        self._last.pop("", None)
        self._read: dict[str, list[Pronunciation]] = {}

    def __getitem__(self, word: str) -> list[Pronunciation]:
        if word not in self._read:
            self._read[word] = [self._pronunciation(line - 1) for line in self.lines_of(word)]
        return self._read[word]

    def __contains__(self, word: object) -> bool:
        return word in self._last

    def __iter__(self) -> Iterator[str]:
        return iter(self._last)

    def __len__(self) -> int:
        return len(self._last)

    def lines_of(self, word: str) -> list[int]:
        """Return the line number of each of a word's pronunciations."""
        return [index + 1 for index in (*self._earlier.get(word, ()), self._last[word])]

    def require(self, words: Iterable[str], number: int = 8220) -> None:
        """Raise one error that lists all of `words` that have no entry."""
        if missing := [word for word in dict.fromkeys(words) if word not in self._last]:
            hinted = 10 if len(self) < 20_000 else 2  # each hint compares with every word
            described = listing(with_near_matches(missing, list(self), hinted), 200)
            cause = f"{self.path} has no pronunciation for {described}"
            raise VisemicError(number, cause, remedy="Add the words, or correct their spelling.")

    def _fields(self, index: int) -> list[str]:
        try:
            return split(self._lines[index])
        except VisemicError as error:
            raise error.located(self.path, index + 1) from None

    def _pronunciation(self, index: int) -> Pronunciation:
        try:
            return parse_pronunciation(self._fields(index)[1:])
        except VisemicError as error:
            raise error.located(self.path, index + 1) from None


def read_dictionary_bytes(path: StrPath, number: int) -> bytes:
    """Refuse other separators than spaces and tabs, which would pass for parts of names."""
    data = read_text_bytes(path, number)
    refuse_cells(data, path, 8050, fewest_rows=1)
    if not data.isascii() and _NO_BREAK_SPACE in data:
        _refuse_no_break_spaces([line.split() for line in data.split(b"\n")], path)
    return data


def _refuse_no_break_spaces(rows: list[list[bytes]], path: StrPath) -> None:
    """One may join the parts of a word or an output symbol, but not phones."""
    has_phones = any(len(fields) > 1 for fields in rows)
    for line, fields in enumerate(rows, 1):
        for field in fields[len(fields) > 1 or not has_phones :]:
            if _NO_BREAK_SPACE in field and not field.startswith(b"["):
                cause, remedy = "a no-break space joins two fields", "Type a plain space."
                raise VisemicError(
                    8050, cause, file=path, line=line, token=decode(field), remedy=remedy
                )


def read_dictionary(path: StrPath, reporter: Reporter = SILENT) -> Dictionary:
    """`reporter` is told of a likely title, which matters only where every word is used."""
    data = read_dictionary_bytes(path, 8010)
    note_title(data, path, reporter)
    return Dictionary(decode(data), path)
