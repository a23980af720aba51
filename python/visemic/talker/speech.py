"""One utterance's sound, phones and words: what a talker is given."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.formats.audio import read_audio, read_blocks
from visemic.mouth.phones import Phone

AUDIO_EXTENSIONS = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff", ".sph", ".au")


class Speech(NamedTuple):
    """`phones`, `sound` and `text` may each be absent."""

    name: str
    duration: float
    phones: Sequence[Phone] = ()
    """They cover the whole duration, with one `sil` for each pause."""
    sound: Path | None = None
    text: str | None = None
    start: float = 0.0
    """Where in the sound file time 0 lies. It is not 0 in a clip that cleaning has cut."""
    from_timings: bool = False
    """`phones` are a synthesiser's labels, which may be words or IPA."""

    def samples(self, rate: int) -> Floats:
        """Read this stretch of the sound as one channel at `rate` Hz; full scale is 32768."""
        assert self.sound is not None
        first, count = round(self.start * rate), round(self.duration * rate)
        if not first:
            return read_audio(self.sound, rate)[:count]
        status = os.stat(self.sound)
        version = status.st_dev, status.st_ino, status.st_ctime_ns
        return _take(self.sound, rate, version)[first : first + count].copy()


@lru_cache(1)
def _take(path: Path, rate: int, version: object) -> Floats:
    """The clips that were cut from one take come in a row, and need it decoded only once."""
    return read_audio(path, rate)


def sound_duration(path: Path) -> float:
    """Decode the whole file, so that a damaged one is found now."""
    blocks, rate = read_blocks(path)
    if not (samples := sum(map(len, blocks))):
        raise VisemicError("the audio is empty", file=path, remedy="Export it again.")
    return samples / rate
