"""Labels: names attached to stretches of an utterance."""

from typing import NamedTuple


class Auxiliary(NamedTuple):
    """A label of a higher level, such as the word that starts at a phone."""

    name: str
    score: float = 0.0


class Label(NamedTuple):
    """Times are in units of 100 ns. A score of 0 is the same as none."""

    name: str
    start: int | None = None
    end: int | None = None
    score: float = 0.0
    auxiliary: tuple[Auxiliary, ...] = ()
    """The labels of levels 2, 3 and so on that start here."""


Transcription = list[list[Label]]
"""The alternative label sequences of one utterance. There is nearly always just one."""
