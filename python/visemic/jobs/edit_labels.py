"""HLEd: running an edit script over label files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from visemic.arrays import Mask, Ragged
from visemic.errors import HtkError, StrPath, VisemicError, listing
from visemic.formats.dictionary import Dictionary, read_dictionary
from visemic.formats.labels import LabelText, format_names
from visemic.formats.line_commands import Grammar, LineCommand
from visemic.hmm.names import base_phone
from visemic.jobs.labels import LabelSource, LabelWriter, place_of_row
from visemic.labels import edits
from visemic.labels.table import LabelTable
from visemic.report import SILENT, Reporter

GRAMMAR = Grammar(
    {
        "CH": "X A Y B: change Y to X between the contexts A and B",
        "DC": "A ...: define the context A as a set of labels",
        "DE": "...: delete these labels",
        "DL": "[N]: delete the current level, or level N",
        "EX": ": expand words through the dictionary, or split names at _",
        "FG": "X: label gaps as X",
        "FI": "A Y B: count Y between the contexts A and B",
        "IS": "A B: insert A at the start and B at the end",
        "IT": ": make CH and FI ignore triphone contexts",
        "LC": "[X]: add left contexts",
        "ME": "X A ...: merge each such run of labels into X",
        "ML": "N: edit level N from here on",
        "NB": "X: make contexts look past X",
        "RC": "[X]: add right contexts",
        "RE": "X ...: replace these labels by X",
        "SB": "X: let X stand for the sentence's ends in contexts",
        "SO": ": sort by time",
        "SP": ": turn levels into alternatives",
        "TC": "[X] [Y]: add both contexts",
        "WB": "X: make X take and give no context",
    },
    1230,
    dict(
        zip(
            "CXDEIFZLMVGRBSTW",
            "CH DC DE EX FG FI IT LC ME NB RC RE SB SO TC WB".split(),
            strict=True,
        )
    ),
)


class EditSettings(NamedTuple):
    dictionary: StrPath | None = None
    minimum_gap: float = 50_000
    strip_contexts: bool = False
    keep_times: bool = True
    name_list: StrPath | None = None
    processes: int = 1
    """How many write the label files."""


def edit_label_files(
    script: StrPath,
    files: Sequence[str],
    source: LabelSource,
    writer: LabelWriter,
    settings: EditSettings,
    reporter: Reporter = SILENT,
) -> dict[str, int]:
    """Edit label files and MLFs, and return what each FI command counted."""
    editor = LabelEditor(GRAMMAR.read(script, reporter), settings, reporter)
    texts = source.named(files)
    writer.check_names(texts)
    writer.outputs.protect(text.file for text in texts)
    if empty := [text.name for text in texts if not text.text]:
        reporter.notice(f"there are no labels in {listing(empty)}")
    table = editor.edit(source.parse(texts), texts)
    writer.add_table([text.name for text in texts], table, settings.processes)
    if settings.name_list is not None:
        writer.outputs.write(settings.name_list, format_names(table, writer.quoting))
    reporter.trace(f"Edited {len(texts)} label files")
    return editor.found


class LabelEditor:
    """DC, IT, NB, SB and WB hold for the whole script, wherever they stand in it."""

    def __init__(
        self, commands: list[LineCommand], settings: EditSettings, reporter: Reporter = SILENT
    ) -> None:
        self.commands, self.settings, self.reporter = commands, settings, reporter
        self.contexts = {c.arguments[0]: set(c.arguments[1:]) for c in commands if c.name == "DC"}
        self.used = {command.name for command in commands}
        self.found: dict[str, int] = {}
        self.level = 0

    def edit(self, table: LabelTable, texts: Sequence[LabelText] = ()) -> LabelTable:
        self.table, self.texts, self.level = table, texts, 0
        self.unedited = table
        self.split_off: list[LabelTable] = []
        if self.settings.strip_contexts:
            self.table = table.renamed([base_phone(name) for name in table.names])
        for is_block, group in groupby(self.commands, lambda c: c.name in ("CH", "FI")):
            if is_block:
                self._change(list(group))
            else:
                for command in group:
                    self._run(command)
        if self.split_off:
            self.table = _as_alternatives([self.table, *self.split_off])
        if not self.settings.keep_times:
            return self.table._replace(starts=np.empty(0), ends=np.empty(0))
        return self.table

    def _run(self, command: LineCommand) -> None:
        names = command.arguments
        if self.level and command.name in ("EX", "FG", "IS", "SO"):
            raise command.error(1231, "this works only on level 1", "Put ML 1 before it.")
        match command.name:
            case "DE":
                self._on_level(lambda t: (t, edits.rows_where(t, lambda n: n not in names)))
            case "ME":
                self._on_level(lambda t: edits.merged(t, names[0], names[1:]), absorb=True)
            case "RE":
                new = dict.fromkeys(names[1:], names[0])
                self._on_level(lambda t: (edits.replaced(t, lambda n: new.get(n, n)), None))
            case "LC" | "RC" | "TC":
                self._on_level(lambda t: (edits.with_contexts(t, self._rules(command)), None))
            case "ML":
                self.level = _level_in(command)
            case "DL":
                self._delete_level(command, _level_in(command) if names else self.level)
            case "EX":
                self.table = self._expanded(self.table)
            case "FG":
                self.table = _gaps_filled(self.table, names[0], self.settings.minimum_gap)
            case "IS":
                self.table = _wrapped(self.table, *names)
            case "SO":
                self.table = _sorted_by_time(self.table)
            case "SP":
                self.table, *higher = map(self.table.level, range(len(self.table.ids)))
                self.split_off += higher

    def _declared(self, kind: str) -> set[str]:
        return {command.arguments[0] for command in self.commands if command.name == kind}

    def _rules(self, command: LineCommand) -> edits.ContextRules:
        names = command.arguments
        ends = (names[0], names[-1]) if names else None
        sides = command.name != "RC", command.name != "LC"
        return edits.ContextRules(*sides, ends, self._declared("WB"), self._declared("NB"))

    def _on_level(
        self, edit: Callable[[LabelTable], tuple[LabelTable, Mask | None]], absorb: bool = False
    ) -> None:
        """Run an edit, which returns new names and the rows to keep, on the current level."""
        if self.level >= len(self.table.ids):
            self.reporter.warn(1231, f"the labels have no level {self.level + 1}")
        elif self.level:
            result, keep = edit(self.table.level(self.level))
            levels = [level.copy() for level in self.table.ids]
            new = result.ids[0] if keep is None else np.where(keep, result.ids[0], edits.NO_NAME)
            levels[self.level][levels[self.level] >= 0] = new
            self.table = self.table._replace(names=result.names, ids=levels)
        else:
            self.table, keep = edit(self.table)
            if keep is not None:
                self.table = self.table.absorbing(keep) if absorb else self.table.where(keep)

    def _change(self, block: list[LineCommand]) -> None:
        """Run a block of CH and FI commands, each on the labels as they were before it."""

        def edit(before: LabelTable) -> tuple[LabelTable, None]:
            after = before
            for command in block:
                left, centre, right = command.arguments[-3:]
                tests = (
                    self._context(command, left),
                    self._among({centre}),
                    self._context(command, right),
                )
                rows = edits.in_context(before, *tests)
                if command.name == "FI":
                    self.found[f"{left}-{centre}+{right}"] = len(rows)
                elif len(rows):
                    after = edits.assigned(after, rows, command.arguments[0])
            return after, None

        self._on_level(edit)

    def _context(self, command: LineCommand, name: str) -> edits.Test:
        if name == "*":
            return lambda _: True
        if name not in self.contexts:
            remedy = f"Define it with DC {name} label..."
            raise command.error(1230, f"the context {name} is not defined", remedy)
        at_edge = not self.contexts[name].isdisjoint(self._declared("SB"))
        return self._among(self.contexts[name], at_edge)

    def _among(self, names: set[str], at_edge: bool = False) -> edits.Test:
        plain = base_phone if "IT" in self.used else str
        wanted = set(map(plain, names))
        return lambda name: at_edge if name is None else plain(name) in wanted

    def _delete_level(self, command: LineCommand, level: int) -> None:
        table = self.table
        if level >= len(table.ids):
            self.reporter.warn(1231, f"the labels have no level {level + 1}")
            return
        if len(table.ids) == 1:
            raise command.error(1231, "the labels have no other level", "Remove the command.")
        kept = [index for index in range(len(table.ids)) if index != level]
        table = table._replace(
            ids=[table.ids[index] for index in kept], scores=[table.scores[index] for index in kept]
        )
        self.table = table if level else table.absorbing(table.ids[0] >= 0)

    def _expanded(self, table: LabelTable) -> LabelTable:
        words = table.names_in_use()
        if self.settings.dictionary is None:
            return edits.expanded(table, {w: [*filter(None, w.split("_"))] or [w] for w in words})
        dictionary = read_dictionary(self.settings.dictionary)
        if dictionary.hint:
            self.reporter.notice(dictionary.hint)
        self._require(dictionary, words)
        entries, rows = dictionary.rows, dictionary.first_rows(words)
        if not (lengths := entries.phones.lengths[rows]).all():
            raise HtkError(
                1232,
                "the pronunciation has no phones",
                file=dictionary.path,
                line=int(entries.lines[rows[lengths.argmin()]]),
                token=words[lengths.argmin()],
                remedy="Add them, or put DE and the word before EX.",
            )
        if not words:
            return table
        table, ids = edits.with_names(table, [*entries.phone_names, *words])
        row_of_name = np.zeros(len(table.names), np.int32)
        row_of_name[ids[-len(words) :]] = rows
        phones = entries.phones.take(row_of_name)
        return edits.expanded_to(table, Ragged(ids[phones.values], phones.starts))

    def _require(self, dictionary: Dictionary, words: list[str]) -> None:
        try:
            dictionary.require(words, 1232)
        except VisemicError as error:
            unknown = set(words).difference(dictionary)
            rows = edits.rows_where(self.unedited, unknown.__contains__)
            if self.texts and rows.any():
                error.located(*place_of_row(self.texts, self.unedited, int(rows.argmax())))
            raise


def _level_in(command: LineCommand) -> int:
    text = command.arguments[0]
    if not (text.isdecimal() and len(text) < 3 and int(text)):
        raise command.error(1230, f"{text} is not a level", "Give a number from 1 to 99.")
    return int(text) - 1


def _wrapped(table: LabelTable, first: str, last: str) -> LabelTable:
    """Put a label at each end of every sequence that is not empty."""
    filled = np.flatnonzero(np.diff(table.alternative_rows))
    for name, at_end in ((first, 0), (last, 1)):
        before = table.alternative_rows[filled + at_end]
        column = table.ends if at_end else table.starts
        times = (column[before - at_end],) * 2 if len(column) else None
        table = edits.inserted(table, name, before, filled, times)
    return table


def _gaps_filled(table: LabelTable, name: str, minimum: float) -> LabelTable:
    if not len(table.starts):
        return table
    sequences, starts, ends = table.alternative_of_rows(), table.starts, table.ends
    is_gap = (starts[1:] - ends[:-1] > minimum) & (ends[:-1] >= 0) & (np.diff(sequences) == 0)
    rows = np.flatnonzero(is_gap) + 1
    return edits.inserted(table, name, rows, sequences[rows], (ends[rows - 1], starts[rows]))


def _sorted_by_time(table: LabelTable) -> LabelTable:
    if not len(table.starts):
        return table
    sequences = table.alternative_of_rows()
    if ((np.diff(table.starts) > 0) | (np.diff(sequences) > 0)).all():
        return table
    order = np.lexsort((table.ends, table.starts, sequences))
    return table.gathered(lambda column: column[order], table.alternative_rows)


def _as_alternatives(tables: list[LabelTable]) -> LabelTable:
    levels = [table.transcriptions() for table in tables]
    return LabelTable.of(
        [
            [
                labels
                for first, *higher in zip(*file, strict=True)
                for labels in (first, *filter(None, higher))
            ]
            for file in zip(*levels, strict=True)
        ]
    )
