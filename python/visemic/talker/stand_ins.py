"""A talker's own choice of how to play the phones that its footage lacks."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from visemic.errors import VisemicError
from visemic.formats.commented import read_entries
from visemic.mouth.phones import Phone, plain_name
from visemic.talker.english.phones import spread

STAND_INS = "stand-ins.txt"
_NEXT = ">"
_COMMENT = re.compile("#.*")


def read_stand_ins(folder: Path) -> dict[str, list[str]]:
    """Each line has a phone, then the phones that share its time; `>` is the phone after it."""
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
            backwards += reversed(spread(names, phone.start, phone.end))
        else:
            backwards.append(phone)
    return backwards[::-1]
