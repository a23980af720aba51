"""Timed phones."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

SILENCE = "sil"
SILENCES = frozenset([SILENCE, "", "sp", "spn", "pau", "epi", "h#", "<sil>"])


class Phone(NamedTuple):
    """Times are in seconds."""

    name: str
    start: float
    end: float

    @property
    def silent(self) -> bool:
        return self.name.lower() in SILENCES


@lru_cache(4096)
def plain_name(phone: str) -> str:
    """Return a phone's name in lower case and without its stress digit; silences are `sil`."""
    name = phone.lower()
    return SILENCE if name in SILENCES else name.rstrip("012") or name


def speech_span(phones: Sequence[Phone]) -> tuple[float, float] | None:
    """Return when the first spoken phone starts and the last one ends."""
    spoken = [phone for phone in phones if not phone.silent]
    return (spoken[0].start, spoken[-1].end) if spoken else None


def without_gaps(phones: Sequence[Phone], duration: float = 0) -> list[Phone]:
    """Cover the time from 0 to at least `duration`, with one `sil` for each pause or gap."""
    end = max(duration, phones[-1].end if phones else 0)
    result, now = [], 0.0
    for phone in phones:
        if not phone.silent and phone.end > max(now, phone.start):
            if phone.start > now + 1e-4:
                result.append(Phone(SILENCE, now, phone.start))
                now = phone.start
            result.append(Phone(phone.name, now, phone.end))
            now = phone.end
    return [*result, Phone(SILENCE, now, end)] if end > now + 1e-4 else result
