"""Reading model files (MMFs), text or binary, in HTK's dialect or HTS's."""

from __future__ import annotations

import mmap
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from visemic._kernels import mmf as kernels
from visemic.arrays import Ragged
from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError
from visemic.formats.files import decode, read_bytes
from visemic.formats.filters import active_filters
from visemic.hmm.model_set import MACRO_TYPES, NO_VARIANCE, Macro, ModelSet, macros_of
from visemic.parallel.threads import thread_count
from visemic.report import SILENT, Reporter
from visemic.signal.kinds import Kind

MAP_FROM_BYTES = 1 << 20
UNSUPPORTED = 7001

_TOKEN = re.compile(rb'~\w\s*"[^"\n]*"|~\w +[!-~]+|<\w*>|[!-~]+')
_REMEDIES = {
    UNSUPPORTED: "Use models that have Gaussian mixtures.",
    7030: "Make the sizes agree with each other and with ~o.",
    7031: "Correct the value, or train the model again with a variance floor.",
    7032: "Give the same ~o options, with <VECSIZE> and a kind, before the first model.",
    7035: "Load the file that defines it first.",
    7036: "Rename one of the two, or leave out one of the files.",
}


def _contents(path: StrPath) -> bytes | mmap.mmap:
    """Map a large file, which saves copying it."""
    with suppress(OSError):
        if os.path.getsize(path) >= MAP_FROM_BYTES and "HMMDEF" not in active_filters():
            with open(path, "rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return read_bytes(path, 7010, "HMMDEF")


class MmfReader:
    """Reads files into one set. A file may use the macros of those before it."""

    def __init__(self, reporter: Reporter = SILENT, transform_folders: Sequence[str] = ()) -> None:
        """The folders are searched for the transforms and classes that a file only names."""
        self.macros: dict[str, dict[str, Macro]] = {letter: {} for letter in MACRO_TYPES}
        self._reporter = reporter
        self._reader = kernels.Reader()
        self._files: list[tuple[StrPath, bytes | mmap.mmap]] = []
        self._sources: list[str] = []
        self._folders = transform_folders
        self._transforms: dict[str, Any] = {"transform_macros": {}, "transform_texts": {}}

    def read(self, path: StrPath, model: str | None = None) -> None:
        """Read an MMF, or else the file of one `model`, whose macros then have no source.

        A model that has no ~h takes its file's name. One that is defined again is replaced.
        """
        source = os.fspath(path) if model is None else None
        self._files.append((path, _contents(path)))
        name = model or os.path.splitext(os.path.basename(path))[0]
        try:
            levels = self._reader.read(self._files[-1][1], name, self._read_transform)
        except kernels.FaultError as fault:
            raise self._error(*fault.args) from None
        for letter, (names, rows) in zip(MACRO_TYPES, levels, strict=True):
            self.macros[letter].update(zip(names, macros_of(rows, source), strict=True))
        is_other = source in self._transforms["transform_texts"] and not any(n for n, _ in levels)
        if source is not None and not is_other:
            self._sources.append(source)

    def _read_transform(self, start: int) -> int:
        from visemic.formats.transforms import Library

        (path, data), fields = self._files[-1], self._transforms
        library = Library(fields["transform_macros"], self._folders)
        input_transform, end = library.read_within(path, data, start)
        if input_transform:
            fields["input_transform"] = input_transform
        else:
            earlier = fields["transform_texts"].get(os.fspath(path), b"")
            fields["transform_texts"][os.fspath(path)] = earlier + data[start:end] + b"\n"
        return end

    def finish(self, *, to_edit: bool = False) -> ModelSet:
        """Return the set, which has no model list yet."""
        kind = self._kind()
        try:
            fields = self._reader.finish(thread_count())
        except kernels.FaultError as fault:
            raise self._error(*fault.args) from None
        fields |= {name: Ragged(*pair) for name, pair in fields.items() if type(pair) is tuple}
        models = ModelSet(kind, **fields, **self._transforms, macros=self.macros)
        models.state_pdfs = models.state_pdfs.reshape(-1, max(models.streams, 1))
        models.sources = self._sources
        if len(models.state_pdfs):  # a file of floors alone need not say what the streams are
            _check_floors(models)
        if not to_edit:  # editing is how they are clustered or floored
            self._note_zero_variances(models)
        return models

    def _note_zero_variances(self, models: ModelSet) -> None:
        values = models.variances.values
        if values.min(initial=1) <= NO_VARIANCE and (zeros := int((values == NO_VARIANCE).sum())):
            text = f"{zeros} variances are zero: cluster or floor them before they are scored"
            self._reporter.warn(7031, text)

    def _kind(self) -> str:
        kind = ""
        for word, place in self._reader.kinds():
            try:
                earlier, kind = kind, str(Kind.parse(word))
            except VisemicError:
                raise self._error(7050, "this is no keyword or parameter kind", place) from None
            if earlier and earlier != kind:
                file = self._files[place[0]][0]
                self._reporter.warn(7032, f"{file} changes the models' kind, {earlier}, to {kind}")
        if self.macros["h"] and not kind:
            cause = "the models have no parameter kind, such as <USER>"
            raise HtkError(7032, cause, file=self._files[0][0], remedy=_REMEDIES[7032])
        return kind

    def _error(self, number: int, cause: str, place: tuple[int, int] | None) -> VisemicError:
        assert place is not None
        (path, data), offset = self._files[place[0]], place[1]
        remedy = _REMEDIES.get(number, "Check that this is a whole model file.")
        error = (UnsupportedError if number == UNSUPPORTED else HtkError)(
            number, cause, file=path, remedy=remedy
        )
        before, after = data[:offset], data[offset : offset + 100]
        if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
            error.cause, error.remedy = "the file is UTF-16", "Save it as UTF-8."
        elif b"\0" in before or after.startswith(b":"):
            error.cause = f"{cause} (at byte {offset})"
        else:
            error.line = 1 + (before.count(b"\n") or before.count(b"\r"))
            token = _TOKEN.match(after)
            error.token = decode(token[0]) if token else None
        return error


def _check_floors(models: ModelSet) -> None:
    for stream, width in enumerate(models.stream_widths):
        floor = models.variance_floor(stream)
        if floor is not None and len(floor) != width:
            name = f"varFloor{stream + 1}"
            raise HtkError(
                7023,
                f"{name} has {len(floor)} values, but its stream has {width}",
                file=models.macros["v"][name].source,
                remedy="Make the floors again with HCompV -f, from this prototype.",
            )


def read_mmf(*paths: StrPath) -> ModelSet:
    """Read every macro and model of some files, with no model list.

    >>> read_mmf("hmmdefs").stream_widths.tolist()
    [2]
    """
    reader = MmfReader()
    for path in paths:
        reader.read(path)
    models = reader.finish()
    models.logical = {name: macro.row for name, macro in models.macros["h"].items()}
    return models
