"""A talker's own choice of how to play the phones that its footage lacks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from visemic.errors import VisemicError
from visemic.formats.files import read_text
from visemic.mouth.phones import Phone, plain_name
from visemic.talker.english.phones import spread

STAND_INS = "stand-ins.txt"
_NEXT = ">"


def read_stand_ins(folder: Path) -> dict[str, list[str]]:
    """Each line has a phone, then the phones that share its time; `>` is the phone after it."""
    path, table = folder / STAND_INS, {}
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        if names := line.partition("#")[0].split():
            if len(names) < 2:
                cause, remedy = "the phone has no stand-in", "Name one after it."
                raise VisemicError(cause, file=path, line=number, token=line, remedy=remedy)
            table[plain_name(names[0])] = names[1:]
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
