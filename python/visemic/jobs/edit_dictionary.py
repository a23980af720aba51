"""HDMan's edit commands, on all of a dictionary's pronunciations at once."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import labels as kernel
from visemic.arrays import Doubles, Indices, Mask, Offsets, Ragged, indices
from visemic.formats.columns import Texts, packed, ranks, unpacked
from visemic.formats.files import decode, encode
from visemic.formats.line_commands import Grammar, LineCommand
from visemic.labels import edits
from visemic.labels.table import LabelTable
from visemic.report import Reporter

GRAMMAR = Grammar(
    {
        "AS": "A ...: append a silence, making one pronunciation for each that is named",
        "CR": "X A Y B: change Y to X between A and B: phones, contexts or *",
        "DC": "X ...: define the context X as a set of phones",
        "DD": "X ...: delete the first pronunciation of X that starts with these phones",
        "DP": "...: delete these phones",
        "DS": "SOURCE: delete a source's pronunciations, but never a word's only one",
        "DW": "...: delete these words",
        "FW": "...: rename each phone A of these words as WORD.A",
        "IR": ": read the source without quotes or escapes",
        "LC": "[X]: add left contexts",
        "LP": ": put phones in lower case",
        "LW": ": put words in lower case",
        "MP": "X A ...: merge each such run of phones into X",
        "RC": "[X]: add right contexts",
        "RP": "X ...: replace these phones by X",
        "RS": "SYSTEM: remove stress marks; the system must be cmu",
        "RW": "X ...: replace these words by X",
        "SP": "X A ...: split X into these phones",
        "TC": "[X] [Y]: add both contexts",
        "UP": ": put phones in upper case",
        "UW": ": put words in upper case",
    },
    1450,
)
_CASES = {"L": bytes.lower, "U": bytes.upper}


class Entries(NamedTuple):
    """One row for each pronunciation. Its phones lie between two word-boundary symbols."""

    words: Indices
    """Into `texts`, as are the next two."""
    outputs: Indices
    """-1 where the word is its own output symbol."""
    sources: Indices
    probabilities: Doubles
    groups: Indices
    """Equal for the pronunciations of one word, whatever that word is renamed to."""
    phones: LabelTable
    texts: Texts
    """Shared by all the entries of a run, and only ever added to."""

    def take(self, rows: ArrayLike) -> Entries:
        chosen = indices(rows)
        sequences = Ragged(*kernel.take_rows(self.phones.sequences(), chosen))
        phones = LabelTable.of_sequences(self.phones.names, sequences)
        return Entries._make([*(column[chosen] for column in self[:-2]), phones, self.texts])

    def where(self, keep: Mask) -> Entries:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def among(self, column: Indices, names: Sequence[str]) -> Mask:
        order = ranks(self.texts, np.concatenate([column, self.texts.extend(packed(names))]))
        return np.isin(order[: len(column)], order[len(column) :], kind="table")

    def rows_of(self, words: Sequence[str]) -> Offsets:
        return np.flatnonzero(self.among(self.words, words))

    def phones_of(self, row: int) -> list[str]:
        return [self.phones.names[index] for index in self.phones.sequences()[row]]


def outer_boundaries(phones: LabelTable, boundary: str) -> list[Offsets]:
    """Return the rows of the boundaries that start pronunciations, and of those that end them."""
    rows = phones.alternative_rows
    is_boundary = np.array([n == boundary for n in phones.names], bool)
    filled = np.diff(rows) > 0
    edges = rows[:-1][filled], rows[1:][filled] - 1
    return [ends[kernel.look_up_flags(is_boundary, phones.ids[0][ends])] for ends in edges]


class DictionaryEditor:
    def __init__(self, commands: list[LineCommand], boundary: str, reporter: Reporter) -> None:
        self.commands, self.boundary, self.reporter = commands, boundary, reporter
        self.contexts = {c.arguments[0]: set(c.arguments[1:]) for c in commands if c.name == "DC"}

    def edit(self, entries: Entries) -> Entries:
        for command in self.commands:
            entries = self._edit_words(entries, command)
            entries = entries._replace(phones=self._edit_phones(entries.phones, command))
        return entries

    def _edit_words(self, entries: Entries, command: LineCommand) -> Entries:
        names = command.arguments
        match command.name:
            case "AS":
                return _with_silences(entries, names, self.boundary)
            case "DD":
                return self._without_definition(entries, names[0], names[1:])
            case "DS":
                return _without_source(entries, names[0])
            case "DW":
                return entries.where(~entries.among(entries.words, names))
            case "FW":
                return self._with_function_words(entries, names)
            case "LW" | "UW":
                return _with_case(entries, _CASES[command.name[0]])
            case "RW":
                return _with_word(entries, names[0], entries.rows_of(names[1:]))
        return entries

    def _edit_phones(self, phones: LabelTable, command: LineCommand) -> LabelTable:
        names = command.arguments
        match command.name:
            case "CR":
                tests = self._context(names[1]), names[2].__eq__, self._context(names[3])
                return edits.assigned(phones, edits.in_context(phones, *tests), names[0])
            case "DP":
                return phones.where(edits.rows_where(phones, lambda name: name not in names))
            case "MP":
                phones, keep = edits.merged(phones, names[0], names[1:])
                return phones if keep is None else phones.where(keep)
            case "SP":
                return edits.expanded(phones, {names[0]: names[1:]})
            case "LP" | "UP" | "RP" | "RS":
                rename = _renaming(command)
                keeps = self.boundary if command.name != "RP" else None
                return edits.replaced(phones, lambda name: name if name == keeps else rename(name))
            case "LC" | "RC" | "TC":
                return self._with_contexts(phones, command)
        return phones

    def _with_contexts(self, phones: LabelTable, command: LineCommand) -> LabelTable:
        """Add contexts. The outer boundaries stand in for the given ones meanwhile."""
        outer = outer_boundaries(phones, self.boundary)
        for rows, name in zip(outer, command.arguments[:1] + command.arguments[-1:], strict=False):
            phones = edits.assigned(phones, rows, name)
        sides = command.name != "RC", command.name != "LC"
        phones = edits.with_contexts(phones, edits.ContextRules(*sides, blocking=[self.boundary]))
        return edits.assigned(phones, np.concatenate(outer), self.boundary)

    def _context(self, name: str) -> edits.Test:
        members = self.contexts.get(name, {name})
        return lambda phone: phone is not None and (name == "*" or phone in members)

    def _without_definition(self, entries: Entries, word: str, start: list[str]) -> Entries:
        rows = entries.rows_of([word]).tolist()
        for row in rows:
            if entries.phones_of(row)[1 : len(start) + 1] == start:
                return entries.take(np.delete(np.arange(len(entries.words)), row))
        if rows:
            self.reporter.warn(1431, f"no pronunciation of {word} starts with {' '.join(start)}")
        return entries

    def _with_function_words(self, entries: Entries, words: list[str]) -> Entries:
        rows = entries.rows_of(words)
        names: list[str] = []
        for row, word in zip(
            rows.tolist(), unpacked(entries.texts, entries.words[rows]), strict=True
        ):
            old = entries.phones_of(row)
            names += [*old[:1], *(f"{word}.{p}" for p in old[1:-1]), *old[1:][-1:]]
        phones, new = edits.with_names(entries.phones, names)
        ids = Ragged(phones.ids[0].copy(), phones.alternative_rows)
        ids.assign(rows, new)
        return entries._replace(phones=edits.with_ids(phones, ids.values))


def _renaming(command: LineCommand) -> Callable[[str], str]:
    names = command.arguments
    if command.name == "RS":
        if names[0].lower() != "cmu":
            raise command.error(1450, f"{names[0]} is no known stress marking", "Write RS cmu.")
        return lambda name: name[:-1] if len(name) > 1 and name[-1] in "012" else name
    if command.name == "RP":
        new = dict.fromkeys(names[1:], names[0])
        return lambda name: new.get(name, name)
    return lambda name: decode(_CASES[command.name[0]](encode(name)))


def _with_case(entries: Entries, change: Callable[[bytes], bytes]) -> Entries:
    """Change the words' case. Only their stretch is copied, or each use would double `texts`."""
    texts, words = entries.texts, entries.words
    if not len(words):
        return entries
    first = words.min()
    starts = texts.starts[first : words.max() + 2]
    changed = np.frombuffer(change(texts.values[starts[0] : starts[-1]].tobytes()), np.uint8)
    return entries._replace(words=texts.extend(Ragged(changed, starts - starts[0]))[words - first])


def _with_word(entries: Entries, word: str, rows: Offsets) -> Entries:
    """Replace the word in some rows, and any output symbol that was the old word."""
    words, outputs = entries.words.copy(), entries.outputs.copy()
    spelt = rows[outputs[rows] >= 0]
    old_words, symbols = ranks(entries.texts, np.hstack([words[spelt], outputs[spelt]])).reshape(
        2, -1
    )
    words[rows] = outputs[spelt[old_words == symbols]] = entries.texts.extend(packed([word]))[0]
    return entries._replace(words=words, outputs=outputs)


def _with_silences(entries: Entries, silences: list[str], boundary: str) -> Entries:
    """Append silences. As in HTK, copies with the later ones follow the originals in reverse."""
    count, extra = len(entries.words), len(silences) - 1
    chosen = np.zeros(count, int)
    if extra:
        rows = np.concatenate([np.arange(count), np.arange(count)[::-1].repeat(extra)])
        order = np.argsort(entries.groups[rows], kind="stable")
        entries = entries.take(rows[order])
        chosen = np.concatenate([chosen, np.tile(np.arange(1, extra + 1), count)])[order]
    phones = entries.phones
    for index, silence in enumerate(silences):
        rows = np.flatnonzero(chosen == index)
        ends = phones.alternative_rows[rows + 1]
        before = ends - np.isin(ends - 1, outer_boundaries(phones, boundary)[1], kind="table")
        before = before.clip(phones.alternative_rows[rows])
        phones = edits.inserted(phones, silence, before, rows)
    return entries._replace(phones=phones)


def _without_source(entries: Entries, source: str) -> Entries:
    keep = ~entries.among(entries.sources, [os.path.basename(source)])
    firsts = np.unique(entries.groups, return_index=True)[1]
    keep[firsts[~np.isin(entries.groups[firsts], entries.groups[keep])]] = True
    return entries.where(keep)
