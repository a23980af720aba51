"""From text to words with pronunciations."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.dictionary import read_dictionary
from visemic.formats.files import read_bytes, read_text
from visemic.formats.sphinx import model_folder
from visemic.mouth.phones import SILENCE, plain_name
from visemic.report import SILENT, Reporter
from visemic.talker.english.directions import without_directions
from visemic.talker.english.numbers import NUMBER, read_aloud
from visemic.talker.english.phones import SECONDS
from visemic.talker.english.spelling import Phones, guess

_SYMBOLS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_TITLES = {"mr": "mister", "mrs": "missus", "ms": "ms", "dr": "doctor", "prof": "professor"}
_PAUSES = dict.fromkeys(",;:—)", 0.25) | dict.fromkeys(".!?", 0.5)
_PLAIN = {"’": "'", "‘": "'", "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l"}  # noqa: RUF001
_PLAIN |= {letter.upper(): plain for letter, plain in _PLAIN.items() if len(letter.upper()) == 1}
_PIECE = re.compile(
    rf"{NUMBER.pattern}|(?P<letters>[a-z]+(?:'[a-z]+)*)|[{''.join(_SYMBOLS)}]", NUMBER.flags
)
_EDGES = "\"'“”«»()*_-" + "".join(_PAUSES)
_LONGEST_INITIALS = 3


class Word(NamedTuple):
    spelling: str
    pronunciations: Sequence[Phones]
    """Its pronunciations, the usual one first."""
    pause: float = 0
    """The seconds of silence that the punctuation after it asks for."""


class Lexicon:
    """PocketSphinx's CMU dictionary, under the user's own, which is in HTK's format."""

    def __init__(self, dictionary: StrPath | None = None) -> None:
        self._dictionary, self._announced = dictionary, set[str]()
        self._own = _own_entries(dictionary)

    def words(self, text: str, reporter: Reporter = SILENT) -> list[Word]:
        """Split text into words. The user is told once of each guess."""
        self._own = _own_entries(self._dictionary)
        words: list[Word] = []
        guesses: dict[str, str] = {}
        for token in _plain(without_directions(text)).split():
            bare = token.strip(_EDGES)
            if bare.lower() in _TITLES and not self._own.get(bare.lower()):
                token = bare = _TITLES[bare.lower()]
            if pronunciations := self._pronunciations(bare):
                words.append(Word(bare.lower(), pronunciations))
            else:
                words += self._pieces(token, guesses)
            marks = token[len(token.rstrip(_EDGES)) :]
            if words and (pause := max((_PAUSES.get(mark, 0) for mark in marks), default=0)):
                words[-1] = words[-1]._replace(pause=pause)
        if new := [f"{k} as {v}" for k, v in guesses.items() if k not in self._announced]:
            reporter.notice(f"not in the dictionary, so guessed: {listing(new)}")
            self._announced.update(guesses)
        return words

    def _pieces(self, token: str, guesses: dict[str, str]) -> Iterator[Word]:
        if re.search("[\udc80-\udcff]", token):
            cause, remedy = "the text is not UTF-8", "Save it as UTF-8."
            raise VisemicError(cause, token=ascii(token)[1:-1], remedy=remedy)
        if any(letter.isalnum() and not letter.isascii() for letter in token):
            remedy = "Spell it in Latin letters, or add it to a dictionary and give `dictionary`."
            raise VisemicError("cannot guess how this word sounds", token=token, remedy=remedy)
        for piece in _PIECE.finditer(token):
            if piece["letters"]:
                yield self._word(piece[0], guesses)
            elif piece[0] in _SYMBOLS:
                yield self._word(_SYMBOLS[piece[0]], guesses)
            else:
                spoken = read_aloud(piece)
                guesses[piece[0]] = f'"{" ".join(spoken)}"'
                yield from (self._word(word, {}) for word in spoken)

    def _word(self, written: str, guesses: dict[str, str]) -> Word:
        spelling = written.lower()
        if pronunciations := self._pronunciations(spelling):
            return Word(spelling, pronunciations)
        is_initials = written.isupper() and len(written) <= _LONGEST_INITIALS
        if is_initials or not re.search("[aeiouy]", spelling):
            # The last pronunciation of "a" is the letter's name.
            phones = tuple(p for c in spelling if c != "'" for p in _cmu_pronunciations(c)[-1])
        else:
            phones = guess(spelling, lambda part: next(iter(self._pronunciations(part)), ()))
        guesses[written] = f"/{' '.join(phones)}/"
        return Word(spelling, [phones])

    def _pronunciations(self, word: str) -> list[Phones]:
        return self._own.get(word.lower()) or _cmu_pronunciations(word.lower())


def _plain(text: str) -> str:
    """Drop accents, and spell out ligatures."""
    parts = unicodedata.normalize("NFKD", text)
    return "".join(_PLAIN.get(c, c) for c in parts if not unicodedata.combining(c))


def _cmu_pronunciations(word: str) -> list[Phones]:
    pronunciations = list[Phones]()
    while found := _cmu_entry(
        f"{word}({len(pronunciations) + 1}) " if pronunciations else f"{word} "
    ):
        pronunciations.append(tuple(found.lower().split()))
    return pronunciations


def _cmu_entry(prefix: str) -> str:
    lines = _cmu_lines()
    line = lines[min(bisect_left(lines, prefix), len(lines) - 1)]
    return line[len(prefix) :] if line.startswith(prefix) else ""


@cache
def _cmu_lines() -> list[str]:
    """Return the sorted lines, which takes a quarter of the time that a table would."""
    return sorted(read_text(model_folder() / "cmudict-en-us.dict").splitlines())


def _own_entries(path: StrPath | None) -> dict[str, list[Phones]]:
    """Return a user's dictionary, which is parsed again only when its contents have changed."""
    return _read_own(Path(path), read_bytes(path)) if path else {}


@lru_cache(4)
def _read_own(path: Path, contents: bytes) -> dict[str, list[Phones]]:
    own: dict[str, list[Phones]] = {}
    if (dictionary := read_dictionary(path)).hint:  # or its words would silently go unused
        raise VisemicError(dictionary.hint)
    for word, pronunciations in dictionary.items():
        for entry in pronunciations:
            if phones := tuple(p for p in map(plain_name, entry.phones) if p != SILENCE):
                own.setdefault(re.sub(r"\(\d+\)$", "", _plain(word).lower()), []).append(phones)
    used = {
        phone for pronunciations in own.values() for phones in pronunciations for phone in phones
    }
    if unknown := sorted(used - SECONDS.keys()):
        cause = f"these are not phones of the CMU dictionary: {listing(unknown)}"
        remedy = f"Use {' '.join(sorted(SECONDS))}."
        raise VisemicError(cause, file=path, remedy=remedy)
    return own
