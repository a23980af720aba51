"""One channel of decoded sound."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from visemic.arrays import Floats
from visemic.parallel.spill import Place, Spill

_SAMPLES_IN_MEMORY = 1 << 23


class Waveform:
    """Samples at their own rate, with a full scale of 32768. A long one waits on the disk."""

    def __init__(self, blocks: Iterable[Floats], rate: int, name: str = "speech") -> None:
        self.rate, self.name, self.length = rate, name, 0
        self._held: list[Floats] = []
        self._spilled: list[tuple[Spill, Place]] = []
        spill = None
        for block in blocks:
            self.length += len(block)
            if self.length <= _SAMPLES_IN_MEMORY:
                self._held.append(block)
            else:
                spill = spill or Spill(None)
                self._spilled.append((spill, spill.put(block)))

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def blocks(self) -> Iterator[Floats]:
        yield from self._held
        yield from (spill.get(place) for spill, place in self._spilled)

    def samples(self, rate: int) -> Floats:
        """Return the whole sound at `rate` Hz."""
        return np.concatenate([np.empty(0, np.float32), *resampled(self.blocks(), self.rate, rate)])

    def after_silence(self, seconds: float) -> Waveform:
        silence = np.zeros(round(seconds * self.rate), np.float32)
        return Waveform(chain([silence], self.blocks()), self.rate, self.name)

    def __fspath__(self) -> str:
        """Return what messages call the sound."""
        return self.name

    __str__ = __fspath__

    def __reduce__(self) -> tuple[type[Waveform], tuple[list[Floats], int, str]]:
        return Waveform, ([*self.blocks()], self.rate, self.name)


Sound = Path | Waveform
"""A file, or sound that has none, such as what came through a pipe."""


def resampled(blocks: Iterable[Floats], rate: int, new_rate: int) -> Iterator[Floats]:
    """Change the rate of one channel. The result does not depend on where the blocks end."""
    if rate == new_rate:
        yield from blocks
        return
    import soxr

    stream = soxr.ResampleStream(rate, new_rate, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
