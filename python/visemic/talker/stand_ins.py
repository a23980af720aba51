"""How a talker plays the phones that its footage lacks.

Its own list in `stand-ins.txt` comes first. Any phone that is still unknown gets the nearest viseme
that it knows, by the viseme table, and within that the phone with the most similar features.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from visemic.errors import VisemicError, listing, with_near_matches
from visemic.formats.commented import read_entries
from visemic.mouth.phone_features import AUDIBLE_CLASSES, VISIBLE_CLASSES
from visemic.mouth.phones import Phone, plain_name
from visemic.mouth.visemes import VisemeTable
from visemic.report import Reporter
from visemic.talker.english.phones import share_time

STAND_INS = "stand-ins.txt"
_NEXT = ">"
_COMMENT = re.compile("#.*")


def nearest_visemes(table: VisemeTable, known: Collection[str]) -> dict[str, str]:
    """Return, for each viseme of the table, the nearest known one. With none known, it is empty."""

    def nearest(viseme: str) -> str:
        queue = [viseme]
        for candidate in queue:  # stand-ins of stand-ins count too
            if candidate in known:
                return candidate
            queue += [other for other in table.stand_ins[candidate] if other not in queue]
        return min(known, key=lambda other: (other == table.silence, other))

    return {viseme: nearest(viseme) for viseme in table.stand_ins if known}


class StandIns:
    """Replaces what training never saw, and tells the user of each choice once."""

    def __init__(self, table: VisemeTable) -> None:
        self._table, self._announced = table, set[str]()

    def visemes(
        self, wanted: Collection[str], known: Collection[str], reporter: Reporter
    ) -> list[str]:
        chosen, described = nearest_visemes(self._table, known), self._table.described
        self._announce({described(v): described(chosen[v]) for v in sorted({*wanted})}, reporter)
        return [chosen[viseme] for viseme in wanted]

    def phones(
        self, wanted: Sequence[str], known: Collection[str], reporter: Reporter
    ) -> list[str]:
        unseen = sorted({*wanted}.difference(known))
        chosen = dict(zip(unseen, self._nearest_phones(unseen, known), strict=True))
        self._announce(chosen, reporter)
        return [chosen.get(phone, phone) for phone in wanted]

    def _nearest_phones(self, unseen: list[str], known: Collection[str]) -> Iterable[str]:
        table = self._table
        viseme_of = {phone: viseme for phone in known if (viseme := table.viseme(phone))}
        if unknown := [phone for phone in unseen if not (viseme_of and table.viseme(phone))]:
            names = listing(with_near_matches(unknown, list(known)))
            remedy = "Use the phones that the talker was trained on."
            raise VisemicError(f"the talker has no model or stand-in for {names}", remedy=remedy)
        for phone, viseme in zip(unseen, table.visemes(unseen), strict=True):
            nearest = nearest_visemes(table, set(viseme_of.values()))[viseme]
            alike = [other for other in viseme_of if viseme_of[other] == nearest]
            yield max(alike, key=lambda other: _shared_classes(phone, other))

    def _announce(self, chosen: Mapping[str, str], reporter: Reporter) -> None:
        if pairs := [
            f"{a} by {b}" for a, b in chosen.items() if a != b and a not in self._announced
        ]:
            reporter.notice(f"never seen in training, so played by a stand-in: {', '.join(pairs)}")
        self._announced.update(chosen)


def _shared_classes(first: str, second: str) -> int:
    classes = (VISIBLE_CLASSES | AUDIBLE_CLASSES).values()
    return sum((first in phones) == (second in phones) for phones in classes)


def read_stand_ins(folder: Path) -> dict[str, list[str]]:
    """Read lines of a phone, then the phones that share its time; `>` is the phone after it."""
    path, table = folder / STAND_INS, dict[str, list[str]]()

    def add(line: str) -> None:
        phone, *stand_ins = line.split()
        if not stand_ins:
            raise VisemicError("the phone has no stand-in", token=line, remedy="Name one after it.")
        table[plain_name(phone)] = stand_ins

    if path.exists():
        read_entries(path, add, _COMMENT)
    return table


def played(phones: Sequence[Phone], table: Mapping[str, list[str]]) -> list[Phone]:
    backwards: list[Phone] = []
    for phone in reversed(phones):
        names = table.get(plain_name(phone.name))
        if names == [_NEXT] and backwards:
            backwards[-1] = backwards[-1]._replace(start=phone.start)
        elif names:
            names = ["sil" if name == _NEXT else name for name in names]
            backwards += reversed(share_time(names, phone.start, phone.end))
        else:
            backwards.append(phone)
    return backwards[::-1]
