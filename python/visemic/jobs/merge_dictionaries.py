"""HDMan: merging and editing pronouncing dictionaries, which may be in any order."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Ragged, indices, starts_of
from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.columns import joined, looked_up, printed
from visemic.formats.dictionary import parse_pronunciation, read_dictionary, read_dictionary_bytes
from visemic.formats.files import Outputs, decode
from visemic.formats.line_commands import LineCommand
from visemic.formats.strings import escape, unquote
from visemic.formats.table_marks import note_title
from visemic.hmm import label_edits as edits
from visemic.hmm.label_table import LabelTable
from visemic.jobs.edit_dictionary import GRAMMAR, DictionaryEditor, Entries, outer_boundaries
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
    sources = []
    for number, path in enumerate(paths, 1):
        commands = _script(f"{path}.ded", settings)
        raw = any(command.name == "IR" for command in commands)
        data, header_lines = read_dictionary_bytes(path, 1410), settings.header_lines.get(number, 0)
        if not header_lines and decode(data[:1]) not in settings.comment_marks:
            note_title(data, path, reporter)
        entries = _read(data, path, raw, header_lines, settings)
        if len(entries.phones.names) < 2:
            reporter.notice(f"{path} has no {'phones' if len(entries.words) else 'words'}.")
        sources.append(DictionaryEditor(commands, settings.boundary, reporter).edit(entries))
    wanted = None if settings.word_list is None else sorted(read_dictionary(settings.word_list))
    entries = _merged(sources, wanted, settings.all_sources)
    missing = sorted(set(wanted).difference(entries.words.tolist())) if wanted else []
    commands = _script(settings.global_script or "global.ded", settings, reporter)
    entries = DictionaryEditor(commands, settings.boundary, reporter).edit(entries)
    entries = _distinct(entries._replace(phones=_unwrapped(entries.phones, settings.boundary)))
    with Outputs() as files:
        if outputs.dictionary is not None:
            files.write(outputs.dictionary, _formatted(entries, outputs))
        if outputs.phone_list is not None:
            names = entries.phones.names_in_use()
            files.write(outputs.phone_list, [escape(n, octal=outputs.octal) + "\n" for n in names])
        if outputs.log is not None:
            files.write(
                outputs.log,
                _log(
                    dict(zip(map(os.path.basename, paths), sources, strict=True)),
                    entries,
                    missing,
                    outputs,
                ),
            )
    if missing:
        reporter.notice(f"no source has these {len(missing)} words: {listing(missing)}")
    reporter.trace(f"{_word_count(entries)} words written, {len(missing)} missing")


def _script(name: str, settings: MergeSettings, reporter: Reporter = SILENT) -> list[LineCommand]:
    """Scripts are optional, but one that was asked for by name is missed aloud."""
    folder = settings.script_folder
    path = name if folder is None else os.path.join(folder, os.path.basename(name))
    if os.path.exists(path):
        return GRAMMAR.read(path)
    if name == settings.global_script:
        reporter.notice(f"there is no edit script {path}, so nothing is edited.")
    return []


def _read(data: bytes, path: str, raw: bool, header_lines: int, settings: MergeSettings) -> Entries:
    spellings, ids, starts = kernel.split_fields(data, raw)
    lines = np.flatnonzero(np.diff(starts))
    is_comment = np.array([spelling[0] in settings.comment_marks for spelling in spellings], bool)
    lines = lines[~is_comment[ids[starts[lines]]] & (lines >= header_lines)]
    rows = Ragged(ids, starts).take(lines)
    names = spellings if raw else _unquoted(spellings, rows, lines, path)
    words = np.array(names, object)[rows.values[rows.starts[:-1]]]
    outputs, probabilities = np.full(len(lines), None, object), np.ones(len(lines))
    is_phone = np.ones(len(rows.values), bool)
    is_phone[rows.starts[:-1]] = False
    is_special = np.array([name[:1] in "[+-.0123456789" for name in names], bool)
    for row in np.flatnonzero(is_special[rows.values.take(rows.starts[:-1] + 1, mode="clip")]):
        fields = [names[index] for index in rows[row][1:]]
        try:
            phones, outputs[row], probabilities[row] = parse_pronunciation(fields)
        except VisemicError as error:
            raise error.located(path, int(lines[row]) + 1) from None
        is_phone[rows.starts[row] : rows.starts[row + 1] - len(phones)] = False
    table = _wrapped(LabelTable.of_sequences(names, rows).where(is_phone), settings.boundary)
    sources = np.full(len(lines), os.path.basename(path), object)
    return _by_word(Entries(words, outputs, probabilities, sources, indices(lines), table))


def _unquoted(
    spellings: list[str], rows: Ragged[np.int32], lines: np.ndarray, path: str
) -> list[str]:
    names = list(spellings)
    in_use = np.bincount(rows.values, minlength=len(names)) > 0
    for index in [i for i, name in enumerate(names) if name[0] in "'\"" or "\\" in name]:
        try:
            names[index] = unquote(names[index]) if in_use[index] else ""
        except VisemicError as error:
            row = np.searchsorted(rows.starts, (rows.values == index).argmax(), "right") - 1
            error.remedy = f"{error.remedy} Or put IR in {path}.ded."
            raise error.located(path, int(lines[row]) + 1) from None
    return names


def _wrapped(phones: LabelTable, boundary: str) -> LabelTable:
    """Forget the names that are only words, and put a boundary at both ends."""
    used = np.bincount(phones.ids[0], minlength=len(phones.names)) > 0
    names = looked_up(phones.names, np.flatnonzero(used))
    phones = edits.with_ids(phones._replace(names=names), indices(used.cumsum() - 1)[phones.ids[0]])
    every = np.arange(len(phones.alternative_rows) - 1).repeat(2)
    return edits.inserted(
        phones.renamed(names), boundary, phones.alternative_rows.repeat(2)[1:-1], every
    )


def _unwrapped(phones: LabelTable, boundary: str) -> LabelTable:
    keep = np.ones(len(phones.ids[0]), bool)
    keep[np.concatenate(outer_boundaries(phones, boundary))] = False
    return phones.where(keep)


def _by_word(entries: Entries) -> Entries:
    """Sort by word, and number the words."""
    words = entries.words
    if (words[1:] < words[:-1]).any():
        entries = entries.take(sorted(range(len(words)), key=words.tolist().__getitem__))
        words = entries.words
    return entries._replace(groups=indices(starts_of(words[1:] != words[:-1])[: len(words)]))


def _merged(sources: list[Entries], wanted: list[str] | None, all_sources: bool) -> Entries:
    phones, parts, seen = LabelTable.of([]), [], list[str]()
    for source in sources:
        keep = source.rows_of(wanted) if wanted is not None else np.ones(len(source.words), bool)
        if seen:
            keep &= ~source.rows_of(seen)
        part = source if keep.all() else source.take(np.flatnonzero(keep))
        phones, new = edits.with_names(phones, part.phones.names)
        parts.append(part._replace(phones=edits.with_ids(part.phones, new[part.phones.ids[0]])))
        seen += [] if all_sources else part.words.tolist()
    ids = np.concatenate([part.phones.ids[0] for part in parts])
    starts = starts_of(np.concatenate([np.diff(part.phones.alternative_rows) for part in parts]))
    columns = map(np.concatenate, zip(*(part[:-1] for part in parts), strict=True))
    phones = LabelTable.of_sequences(phones.names, Ragged(ids, starts))
    entries = _by_word(Entries._make([*columns, phones]))
    # As in HTK, a word has one output symbol: that of its first pronunciation.
    symbols = entries.outputs[np.searchsorted(entries.groups, entries.groups)]
    unset = np.equal(symbols, np.array(None))
    return entries._replace(outputs=np.where(unset, entries.words, symbols))


def _distinct(entries: Entries) -> Entries:
    groups, phones = entries.groups, entries.phones
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    rows = phones.sequences().take(shared)
    data = rows.values.tobytes()
    spans = pairwise((rows.starts * rows.values.itemsize).tolist())
    keys = list(zip(groups[shared].tolist(), [data[a:b] for a, b in spans], strict=True))
    first = dict(zip(keys[::-1], shared[::-1].tolist(), strict=True))
    repeated = np.setdiff1d(shared, indices(list(first.values())))
    return entries.take(np.delete(np.arange(len(groups)), repeated)) if len(repeated) else entries


def _formatted(entries: Entries, outputs: MergeOutputs) -> str:
    def spelt(names: list[str]) -> list[str]:
        if re.fullmatch(r"[!#-&(-\[\]-~]*", "".join(names)) and all(names):
            return names
        return [escape(name, octal=outputs.octal) for name in names]

    table, words = entries.phones, spelt(entries.words.tolist())
    rows = np.arange(len(words))
    table = edits.inserted(
        table._replace(names=[f" {n}" for n in spelt(table.names)]),
        "\n",
        table.alternative_rows[1:],
        rows,
    )
    columns = [[word.ljust(15) for word in words]]
    if outputs.symbols:
        symbols = spelt([f"[{symbol}]" for symbol in entries.outputs.tolist()])
        columns.append([f" {symbol:15}" for symbol in symbols])
    if outputs.probabilities:
        columns.append(printed(entries.probabilities, 6, " %.6f"))
    columns.append("".join(looked_up(table.names, table.ids[0])).split("\n")[:-1])
    if outputs.source_tags:
        columns.append([f"   [{source}]" for source in entries.sources.tolist()])
    return joined(*columns, ["\n"] * len(words))


def _word_count(entries: Entries) -> int:
    return int(np.count_nonzero(np.bincount(entries.groups)))


def _log(
    sources: dict[str, Entries], result: Entries, missing: list[str], outputs: MergeOutputs
) -> str:
    lines = ["Missing Words", "-------------", *missing, ""] if missing else [""]
    lines += ["Dictionary Usage Statistics", "-" * 27]
    lines.append("  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed")
    for name, source in [*sources.items(), (str(outputs.dictionary), result)]:
        used = result if source is result else result.take(np.flatnonzero(result.sources == name))
        counts = _word_count(source), _word_count(used), len(source.words), len(used.words)
        lines.append("{:>12} {:9} {:10} {:10} {:10}".format(name, *counts))
    lines += [
        "",
        f"{_word_count(result) + len(missing)} words required, {len(missing)} missing",
        "",
    ]
    phones = result.phones
    uses = dict(zip(phones.names, np.bincount(phones.ids[0]).tolist(), strict=False))
    expected = [] if outputs.expected_phones is None else read_dictionary(outputs.expected_phones)
    new = [name for name in phones.names_in_use() if name not in expected]
    for title, names in (("Def", expected), ("New", new)):
        if names:
            lines += [f"{title} Phone Usage Counts", "-" * 21]
            lines += [f"{n:3}. {name:5} : {uses.get(name, 0):5}" for n, name in enumerate(names, 1)]
    return "\n".join([*lines, "", f"Dictionary {outputs.dictionary} created", ""])
