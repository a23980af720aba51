"""From the phones or words that a user gives to phones that the talker has models for."""

import string
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from visemic.formats.dictionary import Dictionary, Pronunciation, read_dictionary
from visemic.mouth.phones import SILENCE
from visemic.report import Reporter
from visemic.talker.hmm.phones import model_name, phone_name, stand_ins

Word = Sequence[Pronunciation]

_PUNCTUATION = string.punctuation + "“”‘’…—–"  # noqa: RUF001


class Pronouncer:
    def __init__(self, known: Sequence[str], dictionary: Path) -> None:
        self._known, self._path = known, dictionary
        self._played_by = {phone: phone for phone in known}

    def models(self, phones: Sequence[str], reporter: Reporter) -> list[str]:
        """Tell the user of each stand-in the first time that it is needed."""
        names = [model_name(phone) for phone in phones]
        if unheard := sorted(set(names) - self._played_by.keys()):
            chosen = stand_ins(unheard, self._known)
            pairs = ", ".join(f"{phone_name(a)} by {phone_name(b)}" for a, b in chosen.items())
            reporter.notice(f"never heard in training, so played by a stand-in: {pairs}")
            self._played_by |= chosen
        return [self._played_by[name] for name in names]

    def words(self, text: str, reporter: Reporter) -> list[Word]:
        spellings = [self._spelling(token) for token in text.split() if token.strip(_PUNCTUATION)]
        self._dictionary.require(spellings, 0)
        return [[self._spoken(way, reporter) for way in self._dictionary[s]] for s in spellings]

    def _spelling(self, token: str) -> str:
        """Find the word in the dictionary, whatever its case and punctuation."""
        token = token.replace("’", "'")  # noqa: RUF001
        bare = token.strip(_PUNCTUATION)
        ways = [way for word in (token, bare) for way in (word, word.lower(), word.upper())]
        return next((way for way in ways if way in self._dictionary), bare)

    def _spoken(self, way: Pronunciation, reporter: Reporter) -> Pronunciation:
        """Pauses are optional between all words, so a pronunciation's own `sp` is dropped."""
        phones = [phone for phone in way.phones if model_name(phone) != SILENCE]
        return way._replace(phones=tuple(self.models(phones or [SILENCE], reporter)))

    @cached_property
    def _dictionary(self) -> Dictionary:
        return read_dictionary(self._path)
