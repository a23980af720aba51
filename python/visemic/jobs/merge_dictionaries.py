"""HDMan: merging and editing pronouncing dictionaries, which may be in any order."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Doubles, Indices, Ragged, indices, starts_of
from visemic.errors import StrPath, listing
from visemic.formats.columns import (
    Chosen,
    Texts,
    escaped,
    escaped_names,
    packed,
    printed,
    ranks,
    unpacked,
)
from visemic.formats.dictionary import DictionaryRows, read_dictionary
from visemic.formats.files import Outputs, read_text_bytes
from visemic.formats.hints import DICTIONARY_SIGNS, note_signs, note_title
from visemic.formats.line_commands import LineCommand
from visemic.hmm.names import Context
from visemic.jobs.edit_dictionary import GRAMMAR, DictionaryEditor, Entries, outer_boundaries
from visemic.labels import edits
from visemic.labels.table import LabelTable
from visemic.report import SILENT, Reporter


class MergeSettings(NamedTuple):
    all_sources: bool = False
    """Whether a word keeps the pronunciations of every source, or only of the first."""
    word_list: StrPath | None = None
    global_script: str | None = None
    script_folder: str | None = None
    boundary: str = "#"
    comment_marks: str = "#"
    header_lines: Mapping[int, int] = {}
    """How many lines to skip, by the source's number from 1."""


class MergeOutputs(NamedTuple):
    dictionary: StrPath | None
    phone_list: StrPath | None = None
    log: StrPath | None = None
    expected_phones: StrPath | None = None
    """A list whose phones the log counts apart from the others."""
    symbols: bool = False
    probabilities: bool = False
    source_tags: bool = False
    octal: bool = True


def merge_dictionaries(
    paths: Sequence[str],
    outputs: MergeOutputs,
    settings: MergeSettings,
    reporter: Reporter = SILENT,
) -> None:
    texts = packed([])
    sources = [_source(path, n, texts, settings, reporter) for n, path in enumerate(paths, 1)]
    entries, missing = _merged(sources, settings.all_sources), list[str]()
    if settings.word_list is not None:
        entries, missing = _only(entries, list(read_dictionary(settings.word_list, reporter)))
    last_script = settings.global_script or "global.ded"
    commands = _script(last_script, settings, reporter)
    entries = DictionaryEditor(commands, settings.boundary, reporter).edit(entries)
    entries = _distinct(entries._replace(phones=_unwrapped(entries.phones, settings.boundary)))
    with Outputs() as files:
        files.protect(paths)
        if outputs.dictionary is not None:
            files.write(outputs.dictionary, _formatted(entries, outputs))
        if outputs.phone_list is not None:
            names = escaped_names(entries.phones.names_in_use(), octal=outputs.octal)
            files.write(outputs.phone_list, "\n".join([*names, ""]))
        if outputs.log is not None:
            by_name = dict(zip(map(os.path.basename, paths), sources, strict=True))
            scripts = [_place(n, settings) for n in (last_script, *(f"{p}.ded" for p in paths))]
            absent = [f"WARNING: no script file {s}\n" for s in scripts if not os.path.exists(s)]
            files.write(outputs.log, "".join(absent) + _log(by_name, entries, missing, outputs))
    if missing:
        reporter.notice(f"no source has these {len(missing)} words: {listing(missing)}")
    reporter.trace(f"{_word_count(entries)} words written, {len(missing)} missing")


def _place(script: str, settings: MergeSettings) -> str:
    folder = settings.script_folder
    return script if folder is None else os.path.join(folder, os.path.basename(script))


def _script(name: str, settings: MergeSettings, reporter: Reporter = SILENT) -> list[LineCommand]:
    """Scripts are optional, but one that was asked for by name is missed aloud."""
    path = _place(name, settings)
    if os.path.exists(path):
        return GRAMMAR.read(path, reporter)
    if name == settings.global_script:
        reporter.notice(f"there is no edit script {path}, so nothing is edited.")
    return []


def _source(
    path: str, number: int, texts: Texts, settings: MergeSettings, reporter: Reporter
) -> Entries:
    """Read a source, and edit it by its own script."""
    commands = _script(f"{path}.ded", settings, reporter)
    raw = any(command.name == "IR" for command in commands)
    data, header_lines = read_text_bytes(path, 1410, "HDICT"), settings.header_lines.get(number, 0)
    rows = DictionaryRows.parse(data, raw, header_lines, settings.comment_marks)
    if rows.faults:
        error = rows.error(min(rows.faults), path)
        error.remedy = f"{error.remedy}" + f" Or put IR in {path}.ded." * (error.number == 5013)
        raise error
    if not header_lines:
        note_signs(data, path, DICTIONARY_SIGNS, reporter)
    if not rows.phone_names:
        reporter.notice(f"{path} has no {'phones' if len(rows.words) else 'words'}.")
    elif rows.lines[0] == 1:
        note_title(data, path, reporter)
    entries = _by_word(_entries(rows, os.path.basename(path), texts, settings.boundary))
    return DictionaryEditor(commands, settings.boundary, reporter).edit(entries)


def _entries(rows: DictionaryRows, source: str, texts: Texts, boundary: str) -> Entries:
    sources = texts.extend(packed([source])).repeat(len(rows.words))
    first = len(texts)
    texts.extend(rows.texts)
    outputs = np.where(rows.outputs < 0, -1, rows.outputs + first)
    phones = LabelTable.of_sequences(rows.phone_names, rows.phones).renamed(rows.phone_names)
    edges, every = phones.alternative_rows.repeat(2)[1:-1], np.arange(len(sources)).repeat(2)
    phones = edits.inserted(phones, boundary, edges, every)
    return Entries(
        rows.words + first, outputs, sources, rows.probabilities, rows.lines, phones, texts
    )


def _unwrapped(phones: LabelTable, boundary: str) -> LabelTable:
    keep = np.ones(len(phones.ids[0]), bool)
    keep[np.concatenate(outer_boundaries(phones, boundary))] = False
    return phones.where(keep)


def _by_word(entries: Entries) -> Entries:
    """Sort by word, and number the words."""
    entries = entries._replace(groups=ranks(entries.texts, entries.words))
    if (np.diff(entries.groups) < 0).any():
        return entries.take(entries.groups.argsort(kind="stable"))
    return entries


def _joined(sources: list[Entries]) -> Entries:
    if len(sources) == 1:
        return sources[0]
    phones, ids = LabelTable.of([]), []
    for source in sources:
        phones, new = edits.with_names(phones, source.phones.names)
        ids.append(kernel.look_up(new, source.phones.ids[0]))
    starts = starts_of(np.concatenate([np.diff(s.phones.alternative_rows) for s in sources]))
    columns = map(np.concatenate, zip(*(source[:-2] for source in sources), strict=True))
    phones = LabelTable.of_sequences(phones.names, Ragged(np.concatenate(ids), starts))
    return Entries._make([*columns, phones, sources[0].texts])


def _first_of_word(entries: Entries, column: Indices) -> Indices:
    """Give each row the value in its word's first row. The entries must be sorted."""
    counts = np.bincount(entries.groups)
    return column[starts_of(counts)[entries.groups]]


def _merged(sources: list[Entries], all_sources: bool) -> Entries:
    entries = _by_word(_joined(sources))
    if len(sources) > 1 and not all_sources:
        entries = entries.where(entries.sources == _first_of_word(entries, entries.sources))
    # As in HTK, a word has one output symbol: that of its first pronunciation.
    symbols = _first_of_word(entries, entries.outputs)
    return entries._replace(outputs=np.where(symbols < 0, entries.words, symbols))


def _only(entries: Entries, wanted: list[str]) -> tuple[Entries, list[str]]:
    """Keep the wanted words, and return those that are missing."""
    listed = entries.texts.extend(packed(wanted))
    order = ranks(entries.texts, np.concatenate([entries.words, listed]))
    have, want = np.split(order, [len(entries.words)])
    missing = unpacked(entries.texts, listed[~np.isin(want, have, kind="table")])
    return entries.where(np.isin(have, want, kind="table")), sorted(missing)


def _distinct(entries: Entries) -> Entries:
    """Drop each pronunciation that its word has already."""
    groups = entries.groups
    shared = indices(np.flatnonzero(np.bincount(groups)[groups] > 1))
    ids, starts = kernel.take_rows(entries.phones.sequences(), shared)
    spelt = Ragged(ids.view(np.uint8), starts * ids.itemsize)
    keys = groups[shared].astype(np.int64) * len(shared) + ranks(spelt, np.arange(len(shared)))
    keep = np.ones(len(groups), bool)
    keep[np.delete(shared, np.unique(keys, return_index=True)[1])] = False
    return entries.where(keep)


def _formatted(entries: Entries, outputs: MergeOutputs) -> Iterator[bytes]:
    table, texts = entries.phones, escaped(entries.texts, octal=outputs.octal)
    phones = packed([f" {name}" for name in escaped_names(table.names, octal=outputs.octal)])
    fields: list[tuple[str, Chosen | Doubles]] = [("%-15s", Chosen(texts, entries.words))]
    if outputs.symbols:
        symbols = packed([f"[{symbol}]" for symbol in unpacked(entries.texts, entries.outputs)])
        fields.append((" %-15s", Chosen.every(escaped(symbols, octal=outputs.octal))))
    if outputs.probabilities:
        fields.append((" %.6f", entries.probabilities))
    fields.append(("%s", Chosen(phones, table.sequences())))
    if outputs.source_tags:
        fields.append(("   [%s]", Chosen(entries.texts, entries.sources)))
    formats, columns = zip(*fields, strict=True)
    return printed("".join(formats) + "\n", *columns)


def _word_count(entries: Entries) -> int:
    return int(np.count_nonzero(np.bincount(entries.groups)))


def _log(
    sources: dict[str, Entries], result: Entries, missing: list[str], outputs: MergeOutputs
) -> str:
    lines = ["Missing Words", "-------------", *missing, ""] if missing else [""]
    lines += ["Dictionary Usage Statistics", "-" * 27]
    lines.append("  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed")
    for name, source in [*sources.items(), (str(outputs.dictionary), result)]:
        used = result if source is result else result.where(result.among(result.sources, [name]))
        counts = _word_count(source), _word_count(used), len(source.words), len(used.words)
        lines.append("{:>12} {:9} {:10} {:10} {:10}".format(name, *counts))
    lines += [
        "",
        f"{_word_count(result) + len(missing)} words required, {len(missing)} missing",
        "",
    ]
    phones = result.phones
    counted = dict(zip(phones.names, np.bincount(phones.ids[0]).tolist(), strict=False))
    uses = Counter[str]()
    for name in phones.names_in_use():
        uses[Context.of(name).centre] += counted[name]
    expected = [] if outputs.expected_phones is None else read_dictionary(outputs.expected_phones)
    new = [name for name in uses if name not in expected]
    for title, names in (("Def", expected), ("New", new)):
        if names:
            lines += [f"{title} Phone Usage Counts", "-" * 21]
            lines += [f"{n:3}. {name:5} : {uses[name]:5}" for n, name in enumerate(names, 1)]
    return "\n".join([*lines, "", f"Dictionary {outputs.dictionary} created", ""])
