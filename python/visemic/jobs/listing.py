"""HList's work: the text that shows a data file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.formats.script import DataFile
from visemic.jobs.features import FeatureLoader
from visemic.signal.features import Features
from visemic.signal.kinds import WAVEFORM, Kind
from visemic.signal.streams import standard_streams

_VALUES_AT_ONCE = 1 << 16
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


def list_file(file: DataFile, loader: FeatureLoader, settings: ListingSettings) -> Iterator[str]:
    """Yield the text in pieces of whole lines."""
    try:
        source = loader.sources.read(file)
        features = loader.front_end.convert(source.features, file.name)
        page = _Page(features, settings)
    except VisemicError as error:
        raise error.located(file.path) from None
    if settings.source_header:
        yield page.title(f"Source: {file.name}")
        stored = source.features._replace(kind=source.stored_kind)
        yield page.header(stored, source.frame_bytes, loader.sources.format)
    if settings.target_header and features.kind != WAVEFORM:
        yield page.title("Target")
        yield page.header(features, 4 * features.frames.shape[1], "HTK")
    if settings.structure and features.kind != WAVEFORM:
        yield page.title("Observation Structure")
        yield page.structure()
    if settings.values:
        yield from page.samples() if features.kind == WAVEFORM else page.vectors()
    yield page.title("END")


class _Page:
    def __init__(self, features: Features, settings: ListingSettings) -> None:
        self.features, self.settings = features, settings
        self.width = (settings.items + 1) * (7 if features.kind == WAVEFORM else 8)
        streams = standard_streams(features.kind, features.frames.shape[1], settings.streams)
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
        names = _column_names(self.features.kind, len(self.columns))
        cells = iter(f"{names[column]:>8}" for column in self.columns)
        return "".join(
            f"{suffix and 'x' + suffix:6}{''.join(next(cells) for _ in range(count))}\n"
            for suffix, count in self.lines
        )

    def vectors(self) -> Iterator[str]:
        last = self.settings.last
        yield self.title(f"Samples: {self.settings.first}->{-1 if last is None else last}")
        for first, frames in self._chunks(max(1, _VALUES_AT_ONCE // len(self.columns))):
            ordered = frames[:, self.columns]
            if self.settings.raw:
                yield kernels.print_raw(ordered)
            else:
                yield kernels.print_table(ordered, first, self.lines)

    def samples(self) -> Iterator[str]:
        items = self.settings.items
        yield self.title(f"Samples: {self.settings.first}->{self._end() - 1}")
        for first, frames in self._chunks(items * max(1, _VALUES_AT_ONCE // items)):
            yield kernels.print_samples(
                np.rint(frames), items, None if self.settings.raw else first
            )

    def _end(self) -> int:
        count, last = len(self.features.frames), self.settings.last
        return count if last is None else min(last + 1, count)

    def _chunks(self, size: int) -> Iterator[tuple[int, Floats]]:
        for first, end in pairwise([*range(self.settings.first, self._end(), size), self._end()]):
            yield first, self.features.frames[first:end]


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
