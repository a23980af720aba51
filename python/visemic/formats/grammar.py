"""HParse's grammars, `$name = expression; ... ( expression )`, and word-pair grammars."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import compress, count, islice
from typing import NamedTuple

from visemic.errors import HtkError, StrPath, VisemicError, with_near_matches
from visemic.formats.files import read_text
from visemic.hmm.grammar import Chain, Choice, Expression, Repeat, WordPairs
from visemic.hmm.names import Context

MAX_DEPTH = 100
MAX_WORDS = 2_000_000

_NAME = r"(?:[^\s{}\[\]<>|=$();\\/*%]++|\\.)++"
_TOKEN = re.compile(rf"/\*.*?(?:\*/|\Z)|<<|>>|\${_NAME}|{_NAME}(?:%(?:%|{_NAME}))?|\S", re.S | re.A)
_WORD = re.compile(_NAME, re.S | re.A)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", "<<": ">>"}
_CHAIN_ENDS = {"|", ")", "]", "}", ">", ">>", ";", ""}
_LOOP_BEGIN, _LOOP_END = "TLOOP_BEGIN", "TLOOP_END"


class _Parsed(NamedTuple):
    expression: Expression
    words: int
    """How many there are once variables are expanded."""
    depth: int


class _Parser:
    """As in HTK, a variable that is defined twice has its last value everywhere."""

    def __init__(self, path: StrPath) -> None:
        self.path, self.text = path, read_text(path, 3110)
        self.tokens: list[str] = [*_TOKEN.findall(self.text), "", ""]
        if "/*" in self.text:
            self.tokens = [token for token in self.tokens if token[:2] != "/*"]
        signs = compress(count(), map("=".__eq__, self.tokens))
        self.definitions = {
            self.tokens[n - 1]: n + 1 for n in signs if self.tokens[n - 1][:1] == "$"
        }
        self.values: dict[int, _Parsed] = {}
        self.place = self.nesting = 0

    def error(self, cause: str, remedy: str, number: int = 3150) -> VisemicError:
        starts = (m.start() for m in _TOKEN.finditer(self.text) if m[0][:2] != "/*")
        offset = next(islice(starts, self.place, None), len(self.text.rstrip()))
        line, token = self.text.count("\n", 0, offset) + 1, self.tokens[self.place] or None
        return HtkError(number, cause, file=self.path, line=line, token=token, remedy=remedy)

    def expect(self, token: str) -> None:
        if self.tokens[self.place] != token:
            remedy = "Write $name = words; for each variable, then ( the sentence )."
            raise self.error(f"expected {token or 'the end of the file'}", remedy)
        self.place += 1

    def grammar(self) -> Expression:
        while self.tokens[self.place].startswith("$"):
            self.place += 1
            self.expect("=")
            first = self.place
            self.values[first] = self.choice()
            self.expect(";")
        self.expect("(")
        sentence = self.choice()
        self.expect(")")
        self.expect("")
        return sentence.expression

    def choice(self) -> _Parsed:
        self.nesting += 1
        self._check(0, self.nesting)
        options = [self.chain()]
        while self.tokens[self.place] == "|":
            self.place += 1
            options.append(self.chain())
        self.nesting -= 1
        return self._combined(Choice, options)

    def chain(self) -> _Parsed:
        tokens, end = self.tokens, self.place
        while tokens[end].isalnum():
            end += 1
        if end > self.place and tokens[end] in _CHAIN_ENDS:  # the commonest: plain words only
            words, self.place = tokens[self.place : end], end
            return _Parsed(Chain(words), len(words), 1) if words[1:] else _Parsed(words[0], 1, 0)
        parts = [self.factor()]
        while tokens[self.place] not in _CHAIN_ENDS:
            parts.append(self.factor())
        return self._combined(Chain, parts)

    def _combined(self, kind: type[Chain | Choice], parts: list[_Parsed]) -> _Parsed:
        if len(parts) == 1:
            return parts[0]
        words, depth = sum(part.words for part in parts), 1 + max(part.depth for part in parts)
        self._check(words, depth)
        return _Parsed(kind([part.expression for part in parts]), words, depth)

    def _check(self, words: int, depth: int) -> None:
        if depth > MAX_DEPTH:
            remedy = "Check that no variable is defined by itself."
            raise self.error(f"the grammar is nested over {MAX_DEPTH} deep", remedy)
        if words > MAX_WORDS:
            raise self.error(f"the grammar expands to over {MAX_WORDS} words", "Use a loop.", 3131)

    def factor(self) -> _Parsed:
        token = self.tokens[self.place]
        if token in _CLOSERS:
            return self._bracketed(token)
        if token.startswith("$"):
            parsed = self._variable(token)
        elif word := _WORD.match(token):
            parsed = _Parsed(re.sub(r"\\(.)", r"\1", word[0]) if "\\" in token else word[0], 1, 0)
        else:
            remedy = "Put a backslash before a special character that is part of a word."
            raise self.error("expected a word, a variable or a bracket", remedy)
        self.place += 1
        return parsed

    def _bracketed(self, opener: str) -> _Parsed:
        self.place += 1
        inner = self.choice()
        if opener == "<<":
            inner = self._context_loop(inner.expression)
        elif opener != "(":
            repeat = Repeat(inner.expression, optional=opener != "<", loops=opener != "[")
            inner = _Parsed(repeat, inner.words, inner.depth + 1)
            self._check(inner.words, inner.depth)
        self.expect(_CLOSERS[opener])
        return inner

    def _variable(self, name: str) -> _Parsed:
        if name not in self.definitions:
            (described,) = with_near_matches([name], list(self.definitions))
            raise self.error(f"{described} is not defined", "Define it, or correct it.", 3130)
        first = self.definitions[name]
        if first not in self.values:
            here, self.place = self.place, first
            self.values[first] = self.choice()
            self.place = here
        return self.values[first]

    def _listed(self, expression: Expression) -> list[str]:
        if isinstance(expression, str):
            return [expression]
        if not isinstance(expression, Choice):
            raise self.error("<< >> needs plain lists of words", "Write a | b | c.", 3131)
        return [word for part in expression.parts for word in self._listed(part)]

    def _members(self, name: str) -> list[str]:
        if f"${name}" in self.definitions:
            return self._listed(self._variable(f"${name}").expression)
        return [name] if name else []

    def _context_loop(self, expression: Expression) -> _Parsed:
        """Build a loop of `a-b+c`, whose parts are words or variables.

        A variable `b` gives bare words.
        """
        items = []
        for name in self._listed(expression):
            left, centre, right = Context.of(name)
            sides = set(self._members(left)), set(self._members(right))
            is_variable = f"${centre}" in self.definitions
            for word in self._members(centre):
                items.append(_LoopItem(word if is_variable else name, centre, *sides))
            self._check(len(items), 0)
        return _Parsed(_loop(items), len(items), 1)


class _LoopItem(NamedTuple):
    name: str
    centre: str
    before: set[str]
    """The words that may precede; any, if it is empty."""
    after: set[str]

    def leads_to(self, other: _LoopItem) -> bool:
        return (not self.after or other.centre in self.after) and (
            not other.before or self.centre in other.before
        )


def _loop(items: list[_LoopItem]) -> WordPairs:
    begins = [item for item in items if item.centre == _LOOP_BEGIN]
    ends = [item for item in items if item.centre == _LOOP_END]
    items = [item for item in items if item.centre not in (_LOOP_BEGIN, _LOOP_END)]
    by_centre: dict[str, list[int]] = {}
    for index, item in enumerate(items):
        by_centre.setdefault(item.centre, []).append(index)
    every = list(range(len(items)))

    def followers(item: _LoopItem) -> list[int]:
        named = [index for word in item.after for index in by_centre.get(word, ())]
        return [index for index in (named if item.after else every) if item.leads_to(items[index])]

    first = [index for begin in begins for index in followers(begin)] if begins else every
    last = [i for i in every if not ends or any(items[i].leads_to(end) for end in ends)]
    return WordPairs([item.name for item in items], list(map(followers, items)), first, last)


def read_grammar(path: StrPath) -> Expression:
    return _Parser(path).grammar()


def read_word_pairs(path: StrPath) -> WordPairs:
    """Read `>WORD`, then its followers, for each word. SENTENCE-END stands for both ends."""
    edge, text = "SENTENCE-END", re.sub(r"/\*.*?(?:\*/|\Z)", " ", read_text(path, 3010), flags=re.S)
    before, *entries = map(str.strip, re.split(r">(?<!\S>)", text))
    if before or not entries or not all(entries):
        remedy = "Write >WORD on a line, then the words that may follow it."
        raise HtkError(3050, "this is not a word-pair grammar", file=path, remedy=remedy)
    numbers = defaultdict(count(1).__next__, {edge: 0})  # in order of first appearance
    following = defaultdict[int, list[int]](list)
    for entry in entries:
        word, *followers = map(numbers.__getitem__, entry.split())
        following[word] += followers
    words = sorted(numbers.keys() - {edge})
    places = {numbers[word]: place for place, word in enumerate(words)}
    first, *rest = (list(map(places.__getitem__, filter(None, following[n]))) for n in (0, *places))
    last = [place for number, place in places.items() if 0 in following[number]]
    return WordPairs(words, rest, first, last)
