"""Where a tool finds labels, and where it puts them."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import NamedTuple

from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError, listing
from visemic.formats.config import Config
from visemic.formats.files import Outputs, read_text_bytes, renamed
from visemic.formats.filters import may_exist
from visemic.formats.labels import (
    SOURCE_FORMATS,
    LabelText,
    Quoting,
    format_labels,
    is_mlf,
    parse_labels,
    read_label_text,
)
from visemic.formats.mlf import MLF_HEADER, MlfIndex, embedded_entries, format_entries
from visemic.hmm.names import base_phone
from visemic.labels.label import Label, Transcription
from visemic.labels.table import LabelTable
from visemic.parallel.forking import forked_map
from visemic.report import SILENT, Reporter

_LABELS_IN_MEMORY = 100_000
"""How many labels may wait before they are added to an output MLF's draft."""
_FILES_IN_A_TASK = 256


class LabelFiles(NamedTuple):
    """The flags -I, -L, -X and -G."""

    mlfs: Sequence[StrPath] = ()
    folder: str | None = None
    extension: str = "lab"
    format: str | None = None


class LabelSource:
    """Finds the labels of data files, in the MLFs and then on disk.

    Methods that take many names are much faster than a loop over those that take one, and name
    every file that has no labels in one error.

    >>> LabelSource(LabelFiles(["phones.mlf"])).labels("features/s000.htk")[0].name
    'sil'
    """

    def __init__(
        self, files: LabelFiles, config: Config | None = None, reporter: Reporter = SILENT
    ) -> None:
        config = config or Config()
        config.refuse("V1COMPAT", "the label conventions of HTK 1")
        self.files = files
        self._format = _checked_format(files.format or config.text("SOURCELABEL", "HTK"))
        self._alternative = config.integer("TRANSALT", 0)
        self._level = config.integer("TRANSLEV", 0)
        self._strip = config.flag("STRIPTRIPHONES", False)
        self._reporter = reporter
        self._index = MlfIndex(files.mlfs)
        self._last: tuple[list[str], LabelTable] | None = None
        self._held: dict[str, LabelText] = {}

    def only(self, data_names: Sequence[str]) -> LabelSource:
        """Return a source that holds just these files' labels, to send to another process."""
        source = copy.copy(self)
        source._index, source._last, source._reporter = MlfIndex([]), None, SILENT
        names = map(self.label_name, data_names)
        source._held = dict(zip(names, self.find_all(data_names), strict=True))
        return source

    def labels(self, data_name: str) -> list[Label]:
        """Return the first alternative."""
        return self.labels_of([data_name])[0]

    def labels_of(self, data_names: Iterable[str]) -> list[list[Label]]:
        return [file[0] for file in self.parse(self.find_all(data_names)).transcriptions()]

    def table_of(self, data_names: Iterable[str]) -> LabelTable:
        """Return each file's first alternative. The last table is kept, for the next pass."""
        names = list(data_names)
        if self._last is None or self._last[0] != names:
            self._last = names, self.parse(self.find_all(names)).alternative(0)
        return self._last[1]

    def names_of(self, data_names: Iterable[str]) -> list[list[str]]:
        """Return only the names in each file's first alternative, which is the cheapest way."""
        table = self.table_of(data_names)
        names = table.row_names()
        return [names[a:b] for a, b in pairwise(table.alternative_rows.tolist())]

    def place(self, data_name: str, position: int) -> tuple[StrPath, int]:
        """Return the file and line of a data file's label, given its index in the sequence."""
        (text,) = self.find_all([data_name])
        return text.file, text.line_of(position)

    def label_name(self, data_name: str) -> str:
        return renamed(data_name, self.files.folder, self.files.extension)

    def find(self, label_name: str) -> LabelText | None:
        found = self._held.get(label_name) or self._index.find(label_name)
        return found or (read_label_text(label_name) if may_exist(label_name, "HLABEL") else None)

    def find_all(self, data_names: Iterable[str]) -> list[LabelText]:
        names = [self.label_name(name) for name in data_names]
        found = [self.find(name) for name in names]
        if not all(found):
            raise self._not_found([n for n, text in zip(names, found, strict=True) if not text])
        return list(filter(None, found))

    def named(self, arguments: Iterable[str]) -> list[LabelText]:
        """Return what label files on a command line hold. An MLF stands for all its entries."""
        texts, missing = [], []
        for name in arguments:
            found = self._index.find(name)
            is_file = os.path.exists(name) or (not found and may_exist(name, "HLABEL"))
            text = read_text_bytes(name, 6510, "HLABEL") if is_file else None
            if text is not None and is_mlf(text):
                texts += embedded_entries(text, name, bare=True)
            elif found:
                texts.append(found._replace(name=name))
            elif text is not None:
                texts.append(LabelText(name, text, name))
            else:
                missing.append(name)
        if missing:
            raise self._not_found(missing)
        return texts

    def parse(self, texts: Sequence[LabelText], source_format: str | None = None) -> LabelTable:
        table = parse_labels(texts, _checked_format(source_format or self._format), self._reporter)
        if self._alternative > 0:
            table = table.alternative(self._alternative - 1)
        if self._level > 0 and texts:
            try:
                table = table.level(self._level - 1)
            except VisemicError as error:
                raise error.located(texts[0].file) from None
        return table.renamed([base_phone(n) for n in table.names]) if self._strip else table

    def _not_found(self, names: list[str]) -> VisemicError:
        remedy = "Load an MLF with `mlfs`, or give `label_folder` and `label_extension`."
        if first := next(iter(self._index), None):
            stem = _stem(names[0])
            near = next((entry for entry in self._index if _stem(entry.name) == stem), first)
            remedy = f'No pattern matches; {near.file}, line {near.line} has "{near.name}".'
        return HtkError(6510, f"there are no labels for {listing(names)}", remedy=remedy)


def _checked_format(name: str) -> str:
    if name.upper() not in SOURCE_FORMATS:
        remedy = f"Use one of {', '.join(SOURCE_FORMATS)}."
        raise UnsupportedError(6572, f"the label format {name} is not supported", remedy=remedy)
    return name.upper()


def _stem(name: str) -> str:
    return os.path.splitext(os.path.basename(name))[0].lower()


def place_of_row(texts: Sequence[LabelText], table: LabelTable, row: int) -> tuple[StrPath, int]:
    """Return the file and line of a row of the table that was parsed from `texts`."""
    file, position = table.place_of(row)
    return texts[file].file, texts[file].line_of(position)


class LabelTarget(NamedTuple):
    """The flags -i and -l, the extension, and -P."""

    mlf: StrPath | None = None
    folder: str | None = None
    extension: str = "lab"
    format: str | None = None


class LabelWriter:
    """Made by `writing_labels`."""

    def __init__(self, target: LabelTarget, config: Config, outputs: Outputs) -> None:
        target_format = (target.format or config.text("TARGETLABEL", "HTK")).upper()
        if target_format != "HTK":
            cause = f"writing labels in the format {target_format} is not supported"
            raise UnsupportedError(6572, cause, remedy="Use HTK.")
        mark = config.text("LABELSQUOTE", "")
        if mark not in ("", "'", '"'):
            raise config["LABELSQUOTE"].error("LABELSQUOTE must be a quote", "Write \"'\" or '\"'.")
        self.target = target
        self.quoting = Quoting(mark, octal=not config.flag("NONUMESCAPES", False))
        self.outputs = outputs
        self._sources: dict[str, str] = {}
        self._mlf_parts: list[Iterable[bytes]] = [[MLF_HEADER]]
        self._labels_waiting = 0

    def add(self, data_name: str, *alternatives: list[Label]) -> None:
        """Write the labels of one data file: usually one sequence."""
        transcription: Transcription = list(alternatives)
        self.add_table([data_name], LabelTable.of([transcription]))

    def check_names(self, texts: Sequence[LabelText]) -> None:
        """Refuse to let an MLF's patterns choose files outside the current folder."""
        if self.target.mlf is not None or self.target.folder is not None:
            return
        for text in texts:
            if text.line and (os.path.isabs(text.name) or ".." in text.name.split("/")):
                cause = "the entry would be written outside the current folder"
                remedy = "Give an output folder with `output_folder`, or an MLF with `output_mlf`."
                raise HtkError(
                    6511, cause, file=text.file, line=text.line, token=text.name, remedy=remedy
                )

    def add_table(self, data_names: Sequence[str], table: LabelTable, processes: int = 1) -> None:
        """Write the labels of many data files, forking if `processes` is over 1."""
        folder, extension = self.target.folder, self.target.extension
        ending = (f".{extension}",) if folder is None else ()
        names = [n if n.endswith(ending) else renamed(n, folder, extension) for n in data_names]
        if self.target.mlf is not None:
            self._mlf_parts.append(format_entries(names, table, self.quoting))
            self._labels_waiting += int(table.alternative_rows[-1])
            if self._labels_waiting >= _LABELS_IN_MEMORY and self.outputs.reserve(self.target.mlf):
                self.flush()  # a pipe has no draft, and must get nothing if the job fails
            return
        for source, name in zip(data_names, names, strict=True):
            self._reserve(source, name)
        files = [*dict(zip(names, format_labels(table, self.quoting), strict=True)).items()]

        def write(first: int) -> None:
            for name, text in files[first : first + _FILES_IN_A_TASK]:
                self.outputs.write(name, text)

        with forked_map(write, range(0, len(files), _FILES_IN_A_TASK), processes) as written:
            list(written)

    def flush(self) -> None:
        """Draft what has been added to the MLF, if there is one."""
        if self.target.mlf is not None and self._mlf_parts:
            self.outputs.write(self.target.mlf, chain.from_iterable(self._mlf_parts), append=True)
            self._mlf_parts, self._labels_waiting = [], 0

    def write_for(self, data_name: str, path: str, content: bytes | Iterable[bytes]) -> None:
        """Write a file that belongs to one data file, such as its labels or its lattice."""
        self._reserve(data_name, path)
        self.outputs.write(path, content)

    def _reserve(self, data_name: str, path: str) -> None:
        if (earlier := self._sources.setdefault(path, data_name)) != data_name:
            cause = f"the results of both {earlier} and {data_name} would be written here"
            raise HtkError(6511, cause, file=path, remedy="Rename one, or write an MLF.")
        self.outputs.reserve(path)


@contextmanager
def writing_labels(target: LabelTarget, config: Config | None = None) -> Iterator[LabelWriter]:
    """Write one MLF, or a label file for each utterance. Nothing appears if the block fails.

    >>> with writing_labels(LabelTarget("heard.mlf", "*", "rec")) as writer:
    ...     writer.add("ma.wav", [Label("m"), Label("aa")])
    """
    with Outputs(6511) as outputs:
        writer = LabelWriter(target, config or Config(), outputs)
        yield writer
        writer.flush()
