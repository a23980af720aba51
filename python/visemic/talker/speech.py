"""One utterance's sound, phones and words: what a talker is given."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from visemic.arrays import Floats
from visemic.formats.audio import waveform_of
from visemic.mouth.phones import Phone, without_gaps
from visemic.signal.silence import Levels
from visemic.signal.waveform import Sound, Waveform

_levels = WeakKeyDictionary[Waveform, dict[tuple[float, float], Levels]]()
"""By start and duration, for as long as the sound lives. Several steps of animating ask."""


class Speech(NamedTuple):
    """`phones`, `sound` and `text` may each be absent."""

    name: str
    duration: float
    phones: Sequence[Phone] = ()
    """They cover the whole duration, with one `sil` for each pause."""
    sound: Sound | None = None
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
            return waveform_of(self.sound).samples(rate)[:count]
        return _take(waveform_of(self.sound), rate)[first : first + count].copy()

    def levels(self) -> Levels:
        """Find the loud and the silent parts of this stretch of the sound."""
        assert self.sound is not None
        waveform, stretch = waveform_of(self.sound), (self.start, self.duration)
        known = _levels.setdefault(waveform, {})
        if stretch not in known:
            known[stretch] = Levels.of(self._replace(sound=waveform).samples(16_000), 16_000)
        return known[stretch]

    def with_samples(self, samples: Floats, rate: int) -> Speech:
        """Replace the sound by one channel in memory, whose full scale is 32768."""
        sound = Waveform([samples.astype(np.float32)], rate, str(self.sound or self.name))
        return self._replace(sound=sound, start=0.0, duration=sound.duration)


def speech_of(
    name: str, phones: Sequence[Phone], sound: Sound | None = None, duration: float = 0
) -> Speech:
    """Return speech whose phones, if it has any, are made to cover at least `duration`."""
    phones = without_gaps(phones, duration) if phones else ()
    return Speech(name, phones[-1].end if phones else duration, phones, sound)


@lru_cache(1)
def _take(waveform: Waveform, rate: int) -> Floats:
    """Resample a take once for all the clips that were cut from it, which come in a row."""
    return waveform.samples(rate)


def sound_duration(sound: Sound) -> float:
    """Decode the whole sound, so that a damaged file is found now, and return its seconds."""
    return waveform_of(sound).duration
