"""HList's work: the text that shows a data file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.formats.files import encode
from visemic.formats.script import DataFile
from visemic.jobs.features import FeatureLoader
from visemic.parallel.read_ahead import read_ahead
from visemic.signal.features import Features
from visemic.signal.kinds import WAVEFORM, Kind
from visemic.signal.streams import standard_streams

Text = bytes | memoryview

_VALUES_AT_ONCE = 1 << 16
_BYTES_AT_ONCE = 2 << 20
_SHORT_BYTES = 1 << 16
_TWO_COLUMN_WIDTH = 60
_SHORT_NAMES = {"LPCEPSTRA": "LPCEP", "LPREFC": "LPREF", "MELSPEC": "MELSP"}
_ORDER_NAMES = ("", "Del", "Acc", "Third")


class ListingSettings(NamedTuple):
    source_header: bool = False
    target_header: bool = False
    structure: bool = False
    values: bool = True
    raw: bool = False
    """Whether to leave out titles and frame numbers, and give seven digits."""
    first: int = 0
    last: int | None = None
    items: int = 10
    """On each line."""
    streams: int = 1
    announce: bool = False
    """Whether a line names each file first."""


def list_files(
    files: Iterable[DataFile], loader: FeatureLoader, settings: ListingSettings
) -> Iterator[Text]:
    """Yield the text in pieces of whole lines. Another thread makes them while they are used."""
    pieces = (piece for file in files for piece in _list_file(file, loader, settings))
    return (piece for bundle in read_ahead(_bundled(pieces)) for piece in bundle)


def _bundled(pieces: Iterator[Text]) -> Iterator[list[Text]]:
    """Gather enough to be worth handing over, with short pieces joined."""
    bundle, size = list[Text](), 0

    def joined() -> list[Text]:
        return [b"".join(bundle)] if size < _SHORT_BYTES * len(bundle) else bundle

    try:
        for piece in filter(None, pieces):
            bundle.append(piece)
            size += len(piece)
            if size >= _BYTES_AT_ONCE:
                yield joined()
                bundle, size = [], 0
    except VisemicError:
        yield joined()  # the files before a bad one are still listed
        raise
    yield joined()


def _list_file(file: DataFile, loader: FeatureLoader, settings: ListingSettings) -> Iterator[Text]:
    if settings.announce:
        yield encode(f" Listing {file.name}\n")
    try:
        source = loader.sources.read(file)
        features = loader.front_end.convert(source.features, file.name)
        page = _page(features.kind, features.frames.shape[1], settings)
    except VisemicError as error:
        raise error.located(file.path) from None
    text = ""
    if settings.source_header:
        stored = source.features._replace(kind=source.stored_kind)
        text += page.title(f"Source: {file.name}")
        text += page.header(stored, source.frame_bytes, loader.sources.format)
    if settings.target_header and features.kind != WAVEFORM:
        text += page.title("Target") + page.header(features, 4 * features.frames.shape[1], "HTK")
    if settings.structure and features.kind != WAVEFORM:
        text += page.title("Observation Structure") + page.structure()
    yield encode(text)
    if settings.values:
        yield from (page.samples if features.kind == WAVEFORM else page.vectors)(features.frames)
    yield encode(page.title("END"))


class _Page:
    """The layout of files of one kind and width."""

    def __init__(self, kind: Kind, size: int, settings: ListingSettings) -> None:
        self.kind, self.settings = kind, settings
        self.width = (settings.items + 1) * (7 if kind == WAVEFORM else 8)
        streams = standard_streams(kind, size, settings.streams)
        self.columns = [column for stream in streams for column in stream]
        self.lines = list(_lines(streams, settings.items))

    def title(self, text: str) -> str:
        return "" if self.settings.raw else f"{f' {text} ':-^{self.width}}\n"

    def header(self, features: Features, frame_bytes: int, file_format: str) -> str:
        count, width = features.frames.shape
        between = "" if self.width >= _TWO_COLUMN_WIDTH else "\n"
        return (
            f"  Sample Bytes:  {frame_bytes:<7}{between}  Sample Kind:   {features.kind}\n"
            f"  Num Comps:     {width:<7}{between}  Sample Period: {features.period / 10:.1f} us\n"
            f"  Num Samples:   {count:<7}{between}  File Format:   {file_format}\n"
        )

    def structure(self) -> str:
        names = _column_names(self.kind, len(self.columns))
        cells = iter(f"{names[column]:>8}" for column in self.columns)
        return "".join(
            f"{suffix and 'x' + suffix:6}{''.join(next(cells) for _ in range(count))}\n"
            for suffix, count in self.lines
        )

    def vectors(self, frames: Floats) -> Iterator[Text]:
        last, size = self.settings.last, len(self.columns)
        yield encode(self.title(f"Samples: {self.settings.first}->{-1 if last is None else last}"))
        for first, some in self._chunks(frames, max(1, _VALUES_AT_ONCE // size)):
            ordered = some[:, self.columns] if self.settings.streams > 1 else some
            if self.settings.raw:
                yield kernels.print_rows(ordered, [size], False)
            else:
                yield kernels.print_table(ordered, first, self.lines)

    def samples(self, frames: Floats) -> Iterator[Text]:
        items = self.settings.items
        yield encode(self.title(f"Samples: {self.settings.first}->{self._end(frames) - 1}"))
        for first, some in self._chunks(frames, items * max(1, _VALUES_AT_ONCE // items)):
            yield kernels.print_samples(some, items, None if self.settings.raw else first)

    def _end(self, frames: Floats) -> int:
        last = self.settings.last
        return len(frames) if last is None else min(last + 1, len(frames))

    def _chunks(self, frames: Floats, size: int) -> Iterator[tuple[int, Floats]]:
        end = self._end(frames)
        for first in range(self.settings.first, end, size):
            yield first, frames[first : min(first + size, end)]


_page = lru_cache(maxsize=8)(_Page)


def _lines(streams: list[list[int]], items: int) -> Iterator[tuple[str, int]]:
    """For each line, yield what follows the frame's number, if it has one, and its size."""
    for number, stream in enumerate(streams, 1):
        suffix = f".{number}:" if len(streams) > 1 else ":"
        for start in range(0, len(stream), items):
            yield "" if start else suffix, min(items, len(stream) - start)


def _column_names(kind: Kind, width: int) -> list[str]:
    plain = kind.block_width(width) - len(kind.energies)
    names = []
    for order in _ORDER_NAMES[: kind.orders]:
        stem = order or _SHORT_NAMES.get(kind.base, kind.base)
        names += [f"{stem}-{number}" for number in range(1, plain + 1)]
        names += [order + energy.replace("0", "C0") for energy in kind.energies]
        if kind.has("N") and not order:
            names.pop()
    return names
