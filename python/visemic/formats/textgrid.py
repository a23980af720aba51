"""Praat's TextGrids, long or short. Both are one series of numbers and quoted strings.

The counts that a file declares are held against it, so one that was cut short is never taken for
a shorter utterance.
"""

import re
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import decode, read_bytes

# The rest of the long form is names such as `xmin =` and `item [1]:`, and comments after `!`.
_TOKEN = re.compile(r'"(?:[^"]|"")*+"|![^\n]*|\[[\d ]*\]|[^\s="\[]+')
_STARTS_A_NUMBER = frozenset("+-.0123456789")
_REMEDY = "Save it again from Praat, as a text file."

Interval = tuple[float, float, str]


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]


def read_interval_tiers(path: StrPath) -> list[Tier]:
    data = read_bytes(path)
    is_wide = data[:2] in (b"\xff\xfe", b"\xfe\xff")  # Praat's choice for anything but ASCII
    values = _Values(data.decode("utf-16", "replace") if is_wide else decode(data), path)
    if not (values.text().startswith("ooTextFile") and values.text() == "TextGrid"):
        raise values.error("this is not a readable TextGrid")
    values.number(), values.number()
    tiers = [_tier(values) for _ in range(values.count())]
    values.finish()
    return [tier for tier in tiers if tier]


def _tier(values: "_Values") -> Tier | None:
    kind, name, _, _ = values.text(), values.text(), values.number(), values.number()
    if kind.lower() == "intervaltier":
        count = values.count()
        return Tier(name, [(values.number(), values.number(), values.text()) for _ in range(count)])
    for _ in range(values.count()):
        values.number(), values.text()
    return None


class _Values:
    def __init__(self, text: str, path: StrPath) -> None:
        self._text, self._path = text, path
        tokens = _TOKEN.finditer(text)
        self._rest = (t for t in tokens if t[0][0] == '"' or t[0][0] in _STARTS_A_NUMBER)
        self._last: re.Match[str] | None = None

    def text(self) -> str:
        if (token := self._next())[0] != '"':
            raise self.error("expected text in quotes")
        return token[1:-1].replace('""', '"')

    def number(self) -> float:
        try:
            return float(self._next().replace(",", "."))
        except ValueError:
            raise self.error("expected a number") from None

    def count(self) -> int:
        if not (value := self.number()).is_integer() or value < 0:
            raise self.error("expected a count")
        return int(value)

    def finish(self) -> None:
        if extra := next(self._rest, None):
            self._last = extra
            raise self.error("the TextGrid holds more than its sizes say")

    def _next(self) -> str:
        started, self._last = self._last, next(self._rest, None)
        if not self._last:
            raise self.error(
                "the file is cut short" if started else "this is not a readable TextGrid"
            )
        return self._last[0]

    def error(self, cause: str) -> VisemicError:
        line = self._last and self._text.count("\n", 0, self._last.start()) + 1
        token = self._last and self._last[0]
        return VisemicError(cause, file=self._path, line=line, token=token, remedy=_REMEDY)
