"""Master label files: many utterances' labels in one file, each under a pattern."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat

from visemic._kernels import labels as kernel
from visemic.errors import HtkError, StrPath
from visemic.formats.files import decode, encode, read_text_bytes, write_file
from visemic.formats.labels import (
    FILES_IN_A_PIECE,
    USUAL_QUOTING,
    LabelText,
    Quoting,
    format_pieces,
    parse_labels,
    read_label_text,
    text_error,
)
from visemic.formats.patterns import matches
from visemic.formats.strings import quote, unescape, unquote
from visemic.labels.label import Label
from visemic.labels.table import LabelTable
from visemic.report import SILENT, Reporter

MLF_HEADER = b"#!MLF!#\n"
_STARTS_AS_AN_MLF = re.compile(rb"\s*#!MLF!#(?![,;])")

_ByText = dict[int, dict[str, list[int]]]
"""Entries by the length of a text, and then by the text."""


def split_mlf(text: bytes, path: StrPath, bare: bool = False) -> tuple[list[LabelText], list[str]]:
    """Return the entries, and the arrow of each. The text after an arrow is a folder's name.

    With `bare`, the pattern `*/name` is shortened to `name`, as HTK names such an entry.
    """
    if not _STARTS_AS_AN_MLF.match(text):
        remedy = "Make #!MLF!# alone its first line, and separate fields with spaces."
        raise HtkError(6551, "this is not an MLF", file=path, line=1, remedy=remedy)
    try:
        patterns, arrows, bodies, lines = kernel.index_mlf(text, bare)
    except kernel.TextError as fault:
        raise text_error(fault, path, 0) from None
    if "\\" in "".join(patterns):
        patterns = [unescape(pattern) for pattern in patterns]
    return list(map(LabelText._make, zip(patterns, bodies, repeat(path), lines))), arrows


def embedded_entries(text: bytes, path: StrPath, bare: bool = False) -> list[LabelText]:
    """Return the entries of an MLF that is to be read from end to end."""
    entries, arrows = split_mlf(text, path, bare)
    if any(arrows):
        line = entries[arrows.index(max(arrows))].line
        remedy = "Load this MLF with `mlfs`, and name the label files to read."
        cause = "the entry points at a folder and has no labels"
        raise HtkError(6551, cause, file=path, line=line, remedy=remedy)
    return entries


class MlfIndex:
    """Finds the entry for a label file's name, in MLFs taken in order."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        self.entries: list[LabelText] = []
        self._arrows: list[str] = []
        for path in paths:
            entries, arrows = split_mlf(read_text_bytes(path, 6510), path)
            self.entries += entries
            self._arrows += arrows
        self._next = 0

    def find(self, name: str) -> LabelText | None:
        """Find an entry. As in HTK, try the one after the last found, then all from the top."""
        if self._next < len(self.entries) and (found := self._try(self._next, name)):
            return found
        prefixes, suffixes = self._by_fixed_text
        found_under = [table.get(name[len(name) - size :], ()) for size, table in suffixes.items()]
        for size, table in prefixes.items():
            found_under += [table.get(part[:size], ()) for part in name.split("/")]
        tries = (self._try(index, name) for index in sorted(chain.from_iterable(found_under)))
        return next(filter(None, tries), None)

    @cached_property
    def _by_fixed_text(self) -> tuple[_ByText, _ByText]:
        """File each entry under the text that starts or ends its pattern's last part."""
        prefixes: _ByText = {}
        suffixes: _ByText = {}
        for index, entry in enumerate(self.entries):
            pieces = entry.name.rpartition("/")[2].replace("?", "*").split("*")
            prefix, suffix = pieces[0], pieces[-1]
            by_size, text = (prefixes, prefix) if len(prefix) > len(suffix) else (suffixes, suffix)
            by_size.setdefault(len(text), {}).setdefault(text, []).append(index)
        return prefixes, suffixes

    def _try(self, index: int, name: str) -> LabelText | None:
        entry, arrow = self.entries[index], self._arrows[index]
        pattern = entry.name
        if not matches(pattern, name) and not (pattern[:2] == "*/" and matches(pattern[2:], name)):
            return None
        if arrow:
            paths = _redirected(unquote(decode(entry.text)), name, deep=arrow == "=>")
            return next(map(read_label_text, filter(os.path.isfile, paths)), None)
        self._next = index + 1
        return entry


def _redirected(folder: str, name: str, deep: bool) -> Iterator[str]:
    parts = name.split("/")
    for depth in range(1, len(parts) + 1 if deep else 2):
        yield os.path.join(folder, *parts[-depth:])


def read_mlf(path: StrPath, reporter: Reporter = SILENT) -> dict[str, list[Label]]:
    """Read the first alternative of every entry, by pattern.

    >>> read_mlf("phones.mlf")["*/s000.lab"][0].name
    'sil'
    """
    entries = embedded_entries(read_text_bytes(path, 6510), path)
    files = parse_labels(entries, reporter=reporter).transcriptions()
    labels: dict[str, list[Label]] = {}
    for entry, alternatives in zip(entries, files, strict=True):
        labels.setdefault(entry.name, alternatives[0])
    return labels


def format_entries(
    patterns: Sequence[str], table: LabelTable, quoting: Quoting = USUAL_QUOTING
) -> Iterator[bytes]:
    """Return, in pieces, the part of an MLF that holds the table's files."""
    if any(map("".join(patterns).__contains__, '"\\\r\n')):
        patterns = [quote(pattern, '"')[1:-1] for pattern in patterns]
    headings = encode("".join([f'"{pattern}"\n' for pattern in patterns])).splitlines(True)
    return format_pieces(table, quoting, headings, b".\n", FILES_IN_A_PIECE)


def format_mlf(labels: Mapping[str, list[Label]]) -> list[bytes | memoryview]:
    """Put each sequence of labels under its pattern, such as `*/name.lab`."""
    table = LabelTable.of([[sequence] for sequence in labels.values()])
    return [MLF_HEADER, *format_entries(list(labels), table)]


def write_mlf(path: StrPath, labels: Mapping[str, list[Label]]) -> None:
    """Write each list of labels under its pattern.

    >>> write_mlf("ma.mlf", {"*/ma.lab": [Label("m"), Label("aa")]})
    """
    write_file(path, format_mlf(labels), 6511)
