"""Which models say a word, given the phones on either side of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from visemic.errors import HtkError, listing, with_near_matches
from visemic.hmm.model_set import NONE
from visemic.hmm.names import Context

BOUNDARY = ""
"""The context at the edge of an utterance, or of a word if contexts do not cross words."""


class Spoken(Protocol):
    """A pronunciation of a word, such as a `visemic.formats.dictionary.Pronunciation`."""

    @property
    def phones(self) -> tuple[str, ...]: ...
    @property
    def output(self) -> str | None: ...
    @property
    def probability(self) -> float: ...


class _Phone(NamedTuple):
    phones: tuple[str, ...]
    output: str | None = None
    probability: float = 1.0


class ContextRules(NamedTuple):
    allow: bool = True
    """ALLOWCXTEXP: use models with contexts if the dictionary's phones are not all models."""
    force: bool = False
    """FORCECXTEXP: use them even so."""
    cross_word: bool = False
    """ALLOWXWRDEXP"""
    left_only: bool = False
    """FORCELEFTBI"""
    right_only: bool = False
    """FORCERIGHTBI"""
    pauses_end_words: bool = True
    """CFWORDBOUNDARY: within a word, contexts stop at a phone that is never one, such as sp."""


class Entry(NamedTuple):
    """A pronunciation as models. Only those at its edges can depend on other words."""

    word: str
    spoken: Spoken
    contexts: tuple[str, ...]
    """The phones that neighbours see; empty unless contexts cross words."""
    before: list[int]
    """The models before the first of `contexts`: all of them, if there is none."""
    inside: list[int]
    after: list[int]


class Lexicon:
    """Without a dictionary, each word is the name of a phone."""

    def __init__(
        self,
        logical: Mapping[str, int],
        dictionary: Mapping[str, Sequence[Spoken]] | None,
        rules: ContextRules,
    ) -> None:
        self._logical = logical
        self._dictionary = dictionary
        self._rules = rules
        self.entries: list[Entry] = []
        self.first_entries: list[int] = []
        """For each entry, the first of its word."""
        self._pronunciations: dict[str, tuple[int, int]] = {}
        self._missing: dict[str, tuple[str, int] | None] = {}
        """With the word and pronunciation that needs each, unless it lies between words."""
        self._missing_words: dict[str, None] = {}
        names = [Context.of(name) for name in logical if "-" in name or "+" in name]
        self._dependent = {name.centre for name in names}
        lefts, rights = {name.left for name in names}, {name.right for name in names}
        self._seen = lefts | rights
        self._uses_left = any(lefts) and not rules.right_only
        self._uses_right = any(rights) and not rules.left_only

    @cached_property
    def _expands(self) -> bool:
        if not (self._rules.allow and self._dependent):
            return False
        if self._dictionary is None:
            return self._rules.force
        # A dictionary file lists its phones, which spares reading every word.
        phones = getattr(self._dictionary, "phone_names", None) or (
            phone
            for word in self._dictionary.values()
            for spoken in word
            for phone in spoken.phones
        )
        return self._rules.force or not all(phone in self._logical for phone in phones)

    @cached_property
    def crosses_words(self) -> bool:
        if not (self._expands and self._rules.cross_word):
            return False
        return self._rules.force or not all(
            self._name(*context) in self._logical
            for word in (self._dictionary or {}).values()
            for spoken in word
            for context in self._in_context(spoken.phones, self._rules.pauses_end_words)
        )

    @cached_property
    def context_numbers(self) -> dict[str, int]:
        """BOUNDARY's is 0."""
        return {name: n for n, name in enumerate(sorted({BOUNDARY, *self._seen, *self._dependent}))}

    def pronunciations(self, word: str) -> tuple[int, int]:
        """Return where a word's pronunciations start and end in `entries`, which only grows."""
        if word not in self._pronunciations:
            if self._dictionary is None:
                pronunciations: Sequence[Spoken] = [_Phone((word,))]
            elif not (pronunciations := self._dictionary.get(word, ())):
                self._missing_words[word] = None
            first = len(self.entries)
            for variant, spoken in enumerate(pronunciations):
                known = len(self._missing)
                self.entries.append(self._entry(word, spoken))
                self.first_entries.append(first)
                if len(self._missing) > known:
                    self._missing |= dict.fromkeys(list(self._missing)[known:], (word, variant))
            self._pronunciations[word] = first, len(self.entries)
        return self._pronunciations[word]

    def model(self, left: str, phone: str, right: str) -> int:
        """Return a phone's model, or NONE after noting for `check` that it has none."""
        name = self._name(left, phone, right)
        if name not in self._logical:
            if phone not in self._logical:
                self._missing.setdefault(name)
                return NONE
            name = phone
        return self._logical[name]

    def has_contexts(self, phone: str) -> bool:
        """Whether the phone's model can depend on its neighbours."""
        return phone in self._dependent

    def check(self) -> None:
        """Raise one error for all the words, or else all the models, that were not found."""
        if not (self._missing_words or self._missing):
            return
        words, models = list(self._missing_words), self._missing
        self._pronunciations, self._missing_words, self._missing = {}, {}, {}
        if words:
            described = listing(with_near_matches(words, list(self._dictionary or ()), 3))
            remedy = "Add the words, or correct their spelling."
            raise HtkError(8220, f"there is no pronunciation for {described}", remedy=remedy)
        if models:
            names = with_near_matches(list(models), list(self._logical))
            described = listing(list(map(self._with_user, names, models.values())), 200)
            remedy = "Add the models to the list, or correct the dictionary."
            if self._expands and not self._rules.cross_word:
                remedy += " Contexts cross words only with ALLOWXWRDEXP = T."
            remedy = f"{remedy} {getattr(self._dictionary, 'hint', '')}".strip()
            raise HtkError(8231, f"there is no model for {described}", remedy=remedy)

    def _with_user(self, model: str, user: tuple[str, int] | None) -> str:
        if user is None or self._dictionary is None:
            return model
        place = getattr(self._dictionary, "place", None)
        return f"{model} in the word {user[0]}" + (f" ({place(*user)})" if place else "")

    def _name(self, left: str, phone: str, right: str) -> str:
        if not self._expands or phone not in self._dependent:
            return phone
        return str(Context(left * self._uses_left, phone, right * self._uses_right))

    def _is_context(self, phone: str) -> bool:
        return phone in self._seen or phone in self._dependent

    def _in_context(self, phones: Sequence[str], pauses_block: bool) -> list[tuple[str, str, str]]:
        def neighbours(sequence: Sequence[str]) -> list[str]:
            found = [BOUNDARY]
            for phone in sequence[:-1]:
                skipped = BOUNDARY if pauses_block else found[-1]
                found.append(phone if self._is_context(phone) else skipped)
            return found

        lefts, rights = neighbours(phones), neighbours(phones[::-1])[::-1]
        return list(zip(lefts, phones, rights, strict=False))

    def _entry(self, word: str, spoken: Spoken) -> Entry:
        phones, crosses = spoken.phones, self.crosses_words
        if not self._expands:
            return Entry(word, spoken, (), [self.model("", phone, "") for phone in phones], [], [])
        contexts = self._in_context(phones, self._rules.pauses_end_words and not crosses)
        places = [i for i, phone in enumerate(phones) if crosses and self._is_context(phone)]
        first, last = (places[0], places[-1]) if places else (len(phones), len(phones))
        before, inside, after = (
            [self.model(*context) for context in part]
            for part in (contexts[:first], contexts[first + 1 : last], contexts[last + 1 :])
        )
        return Entry(word, spoken, tuple(phones[i] for i in places), before, inside, after)
