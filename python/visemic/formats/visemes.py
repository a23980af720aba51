"""Viseme tables: lines of `VISEME phone... [| STAND-IN...]`."""

import re
from functools import partial

from visemic.errors import StrPath, VisemicError
from visemic.formats.commented import read_entries
from visemic.mouth.phones import SILENCE
from visemic.mouth.visemes import ARB_TABLE, VisemeTable

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def read_visemes(path: StrPath = ARB_TABLE) -> VisemeTable:
    table = VisemeTable({}, {})
    read_entries(path, partial(_add_line, table))
    if SILENCE not in table.by_phone:
        raise VisemicError("no viseme has the phone sil", file=path, remedy="Add a line for it.")
    for viseme, others in table.stand_ins.items():
        if unknown := [other for other in others if other not in table.stand_ins]:
            cause, remedy = f"a stand-in for {viseme} is not a viseme", "Give it a line."
            raise VisemicError(cause, file=path, token=unknown[0], remedy=remedy)
    return table


def _add_line(table: VisemeTable, line: str) -> None:
    entry, _, stand_ins = line.partition("|")
    viseme, *phones = entry.split() or [""]
    if not _NAME.fullmatch(viseme) or not phones or re.search("[,;]", entry):
        remedy = "Write a name of letters, digits and _, then its phones, with spaces between."
        raise VisemicError("this is not a viseme and its phones", token=line, remedy=remedy)
    table.stand_ins.setdefault(viseme, []).extend(stand_ins.split())
    for phone in phones:
        if table.by_phone.setdefault(phone, viseme) != viseme:
            cause = f"the phone already belongs to {table.by_phone[phone]}"
            raise VisemicError(cause, token=phone, remedy="List each phone once.")
