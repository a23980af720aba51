"""From the phones or words that a user gives to phones that the talker has models for."""

import string
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from visemic.formats.dictionary import Dictionary, Pronunciation, read_dictionary
from visemic.formats.visemes import read_visemes
from visemic.mouth.phones import SILENCE, plain_name
from visemic.mouth.visemes import ARB_TABLE
from visemic.report import Reporter
from visemic.talker.hmm.phones import model_name, phone_name
from visemic.talker.stand_ins import StandIns

Word = Sequence[Pronunciation]

_PUNCTUATION = string.punctuation + "“”‘’…—–"  # noqa: RUF001


class Pronouncer:
    def __init__(self, known: Sequence[str], dictionary: Path) -> None:
        self._known, self._path = {phone_name(model): model for model in known}, dictionary
        self._stand_ins = StandIns(read_visemes(ARB_TABLE))

    def models(self, phones: Sequence[str], reporter: Reporter) -> list[str]:
        chosen = self._stand_ins.phones(list(map(plain_name, phones)), self._known, reporter)
        return [self._known[phone] for phone in chosen]

    def words(self, text: str, reporter: Reporter) -> list[Word]:
        spellings = [self._spelling(token) for token in text.split() if token.strip(_PUNCTUATION)]
        self._dictionary.require(spellings)
        return [[self._spoken(one, reporter) for one in self._dictionary[s]] for s in spellings]

    def _spelling(self, token: str) -> str:
        """Find the word in the dictionary, whatever its case and punctuation."""
        token = token.replace("’", "'")  # noqa: RUF001
        bare = token.strip(_PUNCTUATION)
        forms = [form for word in (token, bare) for form in (word, word.lower(), word.upper())]
        return next((form for form in forms if form in self._dictionary), bare)

    def _spoken(self, entry: Pronunciation, reporter: Reporter) -> Pronunciation:
        """Name the models, without any `sp`, since pauses are optional between all words."""
        phones = [phone for phone in entry.phones if model_name(phone) != SILENCE]
        return entry._replace(phones=tuple(self.models(phones or [SILENCE], reporter)))

    @cached_property
    def _dictionary(self) -> Dictionary:
        return read_dictionary(self._path)
