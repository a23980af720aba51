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


def _entries_of(text: bytes, path: StrPath, bare: bool) -> kernel.MlfEntries:
    if not _STARTS_AS_AN_MLF.match(text):
        remedy = "Make #!MLF!# alone its first line, and separate fields with spaces."
        raise HtkError(6551, "this is not an MLF", file=path, line=1, remedy=remedy)
    try:
        return kernel.MlfEntries(text, bare)
    except kernel.TextError as fault:
        raise text_error(fault, path, 0) from None


def embedded_entries(text: bytes, path: StrPath, bare: bool = False) -> list[LabelText]:
    """Return the entries of an MLF that is to be read from end to end.

    With `bare`, the pattern `*/name` is shortened to `name`, as HTK names such an entry.
    """
    patterns, arrows, bodies, lines = _entries_of(text, path, bare).columns()
    if any(arrows):
        line = lines[arrows.index(max(arrows))]
        remedy = "Load this MLF with `mlfs`, and name the label files to read."
        cause = "the entry points at a folder and has no labels"
        raise HtkError(6551, cause, file=path, line=line, remedy=remedy)
    if "\\" in "".join(patterns):
        patterns = [unescape(pattern) for pattern in patterns]
    return list(map(LabelText._make, zip(patterns, bodies, repeat(path), lines)))


class _Mlf:
    def __init__(self, text: bytes, path: StrPath) -> None:
        self._text, self._path = text, path
        self._entries = _entries_of(text, path, bare=False)
        self.size = len(self._entries)

    def __reduce__(self) -> tuple[object, ...]:
        return _Mlf, (self._text, self._path)

    def entry(self, index: int) -> tuple[LabelText, str]:
        """Return an entry and its arrow. The text after an arrow is a folder's name."""
        pattern, arrow, body, line = self._entries.at(index)
        return LabelText(unescape(pattern), body, self._path, line), arrow

    def candidates(self, name: str) -> list[int]:
        """Return, in order, the entries that might match a name."""
        prefixes, suffixes = self._by_fixed_text
        found = self._entries.named_like(name)
        for size, table in suffixes.items():
            found += table.get(name[len(name) - size :], ())
        for size, table in prefixes.items():
            found += chain.from_iterable(table.get(part[:size], ()) for part in name.split("/"))
        return sorted(found)

    @cached_property
    def _by_fixed_text(self) -> tuple[_ByText, _ByText]:
        """File each entry with wildcards under the text that starts or ends its last part."""
        prefixes: _ByText = {}
        suffixes: _ByText = {}
        for index in self._entries.unnamed():
            pieces = self.entry(index)[0].name.rpartition("/")[2].replace("?", "*").split("*")
            prefix, suffix = pieces[0], pieces[-1]
            by_size, text = (prefixes, prefix) if len(prefix) > len(suffix) else (suffixes, suffix)
            by_size.setdefault(len(text), {}).setdefault(text, []).append(index)
        return prefixes, suffixes


class MlfIndex:
    """Finds the entry for a label file's name, in MLFs taken in order."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        mlfs = (_Mlf(read_text_bytes(path, 6510), path) for path in paths)
        self._mlfs = [mlf for mlf in mlfs if mlf.size]
        self._next = 0, 0
        """The MLF and the entry to try first."""

    def __iter__(self) -> Iterator[LabelText]:
        return (mlf.entry(index)[0] for mlf in self._mlfs for index in range(mlf.size))

    def find(self, name: str) -> LabelText | None:
        """Find an entry. As in HTK, try the one after the last found, then all from the top."""
        if self._next[0] < len(self._mlfs) and (found := self._try(*self._next, name)):
            return found
        for number, mlf in enumerate(self._mlfs):
            for index in mlf.candidates(name):
                if found := self._try(number, index, name):
                    return found
        return None

    def _try(self, number: int, index: int, name: str) -> LabelText | None:
        entry, arrow = self._mlfs[number].entry(index)
        pattern = entry.name
        if not matches(pattern, name) and not (pattern[:2] == "*/" and matches(pattern[2:], name)):
            return None
        if arrow:
            paths = _redirected(unquote(decode(entry.text)), name, deep=arrow == "=>")
            return next(map(read_label_text, filter(os.path.isfile, paths)), None)
        self._next = (number, index + 1) if index + 1 < self._mlfs[number].size else (number + 1, 0)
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
