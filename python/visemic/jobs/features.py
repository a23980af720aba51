"""Loading data files as the configuration's TARGETKIND."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from visemic.errors import HtkError, VisemicError
from visemic.formats.config import Config
from visemic.formats.script import DataFile
from visemic.jobs.front_end import FrontEnd
from visemic.jobs.sources import Source, SourceReader, require_present
from visemic.parallel.bursts import in_bursts
from visemic.parallel.read_ahead import read_ahead
from visemic.parallel.threads import thread_count
from visemic.signal.features import Features, take_columns
from visemic.signal.kinds import Kind
from visemic.signal.streams import stream_order

if TYPE_CHECKING:
    from visemic.hmm.adaptation.transforms import InputTransform

BATCH_BYTES = 8 << 20
THREAD_BYTES, THREAD_FILES = 2 << 20, 24
"""A thread's part of a batch: enough that few wait long for the last to finish, and no more,
since the first use of fresh memory costs more than reading the files."""
LEAST_BATCH_BYTES = 2 << 20
"""Of tiny files, which would otherwise take less time than handing their batch over."""
MOST_BATCH_BYTES = 256 << 20

Batch = list[tuple[DataFile, Features]]


class _Expected(NamedTuple):
    kind: Kind
    width: int
    order: list[int] | None
    error_number: int
    transform: InputTransform | None


class _Cache(dict[DataFile, Features]):
    """It never evicts: passes go round the files in order, so the oldest is the next needed."""

    def __init__(self, size: int) -> None:
        self._room = size

    def offer(self, file: DataFile, features: Features) -> Features:
        if 0 < features.frames.nbytes <= self._room:
            self._room -= features.frames.nbytes
            self[file] = features
        return features


class FeatureLoader:
    """Reads and converts data files. One loader may be used from several threads.

    >>> FeatureLoader(Config.of(TARGETKIND="USER_D")).load("lips.fea[0,4]").frames.shape
    (5, 4)
    """

    def __init__(self, config: Config | None = None, source_format: str | None = None) -> None:
        """`source_format` is HTK's -F, which overrides SOURCEFORMAT."""
        self.sources = SourceReader(config or Config(), source_format)
        self.front_end = FrontEnd(config or Config())
        self._expected: _Expected | None = None
        self._cache = _Cache(0)

    def keeping(self, size: int) -> FeatureLoader:
        """Return a loader that holds the first `size` bytes it loads, for passes to come.

        The caller must change neither the files nor their frames.
        """
        loader = copy.copy(self)
        loader._cache = _Cache(size)
        return loader

    def for_models(
        self,
        kind: Kind | str,
        stream_widths: Iterable[int],
        error_number: int,
        transform: InputTransform | None = None,
    ) -> FeatureLoader:
        """Return a loader whose frames suit a model set: each stream is the next slice of columns.

        It raises `error_number` for a file of another kind or width.
        """
        wanted = (Kind.parse(kind) if isinstance(kind, str) else kind).without("CK")
        widths = [int(width) for width in stream_widths]
        loader = copy.copy(self)
        loader._expected = _Expected(
            wanted, sum(widths), stream_order(wanted, widths), error_number, transform
        )
        return loader

    def load(self, file: DataFile | str) -> Features:
        if isinstance(file, str):
            file = DataFile.parse(file)
        try:
            if not (features := self._cache.get(file)):
                features = self._cache.offer(file, self._convert(file, self._read(file)))
            if self._expected and self._expected.transform:
                features = self.front_end.transformed(features, self._expected.transform)
            return features if self._expected is None else _fitted(features, self._expected)
        except VisemicError as error:
            raise error.located(file.path) from None

    def converted(self, files: Sequence[DataFile]) -> Iterator[Features]:
        """Yield the files as TARGETKIND, whatever any models expect, faster than one by one."""
        sources = in_bursts(map(self._read, files), lambda source: source.features.frames.nbytes)
        return in_bursts(map(self._convert, files, sources), lambda made: made.frames.nbytes)

    def _read(self, file: DataFile) -> Source:
        try:
            return self.sources.read(file, whole=not self.front_end.analyses_waveforms)
        except VisemicError as error:
            raise error.located(file.path) from None

    def _convert(self, file: DataFile, source: Source) -> Features:
        try:
            return self.front_end.convert(source.features, file.name, source.more)
        except VisemicError as error:
            raise error.located(file.path) from None

    def batches(self, files: Iterable[DataFile], batch_bytes: int = BATCH_BYTES) -> Iterator[Batch]:
        """Yield every file, in order, in lists that stop growing once they hold `batch_bytes`.

        Another thread loads the next list while the caller works on this one.
        """
        return read_ahead(self._batches(files, lambda _, size: size >= batch_bytes))

    def batches_for_threads(self, files: Iterable[DataFile]) -> Iterator[Batch]:
        """Yield the files in lists that keep every thread busy when each takes whole files."""
        threads = thread_count()

        def is_full(count: int, size: int) -> bool:
            many = count >= threads * THREAD_FILES and size >= LEAST_BATCH_BYTES
            enough = many or size >= max(threads, 4) * THREAD_BYTES
            return (enough and count >= threads) or size >= MOST_BATCH_BYTES

        return read_ahead(self._batches(files, is_full))

    def each(self, files: Iterable[DataFile]) -> Iterator[tuple[DataFile, Features]]:
        """Yield every file in order. If one is missing, name all that are."""
        pending = iter(files)
        for file in pending:
            try:
                features = self.load(file)
            except VisemicError as error:
                if not os.path.exists(file.path):
                    require_present([file, *pending], error.number)
                raise
            yield file, features

    def _batches(
        self, files: Iterable[DataFile], is_full: Callable[[int, int], bool]
    ) -> Iterator[Batch]:
        batch, size = Batch(), 0
        for file, features in self.each(files):
            batch.append((file, features))
            size += features.frames.nbytes
            if is_full(len(batch), size):
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _fitted(features: Features, expected: _Expected) -> Features:
    width = features.frames.shape[1]
    if (features.kind, width) != (expected.kind, expected.width):
        cause = (
            f"the data is {features.kind} with {width} values, "
            f"but the models need {expected.kind} with {expected.width}"
        )
        remedy = "Use data and models that were made for each other."
        if features.kind != expected.kind:
            remedy = f"Set TARGETKIND = {expected.kind} in the configuration."
        raise HtkError(expected.error_number, cause, remedy=remedy)
    if expected.order is None:
        return features
    return features._replace(frames=take_columns(features.frames, expected.order))
