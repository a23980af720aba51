"""Visemes: classes of phones that look alike."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from visemic.errors import VisemicError, listing, with_near_matches
from visemic.mouth.phones import SILENCE, plain_name

ARB_TABLE = Path(__file__).with_name("visemes.txt")


class VisemeTable(NamedTuple):
    by_phone: dict[str, str]
    stand_ins: dict[str, list[str]]
    """For every viseme, those that look most like it, nearest first."""

    @property
    def silence(self) -> str:
        return self.by_phone[SILENCE]

    def viseme(self, phone: str) -> str | None:
        """Return a phone's viseme, ignoring case and stress unless it has an exact entry."""
        return self.by_phone.get(phone) or self.by_phone.get(plain_name(phone))

    def visemes(self, phones: Iterable[str]) -> list[str]:
        found = [(phone, self.viseme(phone)) for phone in phones]
        if unknown := sorted({phone for phone, viseme in found if viseme is None}):
            names = listing(with_near_matches(unknown, list(self.by_phone)))
            remedy = "Add them to a copy of the viseme table; see docs/triseme-method.md."
            raise VisemicError(f"these phones have no viseme: {names}", remedy=remedy)
        return [viseme for _, viseme in found if viseme]

    def described(self, viseme: str) -> str:
        """Return the viseme's name with its first phone, such as `D (p)`."""
        phone = next(phone for phone, owner in self.by_phone.items() if owner == viseme)
        return viseme if phone == viseme else f"{viseme} ({phone})"


def trisemes(visemes: Sequence[str]) -> list[str]:
    """Name each viseme with its neighbours: `A+B`, `A-B+C`, `B-C`."""
    lefts = ["", *(f"{viseme}-" for viseme in visemes)]
    rights = [*(f"+{viseme}" for viseme in visemes[1:]), ""]
    return [f"{lefts[i]}{viseme}{rights[i]}" for i, viseme in enumerate(visemes)]
