"""The keywords and values of transform macros. Values are binary after a binary keyword."""

from __future__ import annotations

import re
from contextlib import suppress
from mmap import mmap
from typing import Literal

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError, StrPath
from visemic.formats.files import decode
from visemic.formats.strings import QUOTED, unquote

BAD_FORMAT = 7050

CODES = {
    "STREAMINFO": 5,
    "VECSIZE": 6,
    "VARIANCE": 21,
    "XFORM": 23,
    "XFORMKIND": 90,
    "PARENTXFORM": 91,
    "NUMXFORMS": 92,
    "XFORMSET": 93,
    "LINXFORM": 94,
    "OFFSET": 95,
    "BIAS": 96,
    "LOGDET": 97,
    "BLOCKINFO": 98,
    "BLOCK": 99,
    "BASECLASS": 100,
    "XFORMWGTSET": 102,
    "CLASSXFORM": 103,
    "MMFIDMASK": 104,
    "ADAPTKIND": 107,
    "PREQUAL": 108,
    "INPUTXFORM": 109,
}
"""The byte that stands for each keyword in binary files. Classes and trees are always text."""
HTS_CODES = CODES | {"VARIANCE": 22, "XFORM": 24}

_KEYWORDS = {code: word for codes in (CODES, HTS_CODES) for word, code in codes.items()}
_KEYWORD = re.compile(rb"\s*(?:<(\w{1,40})>|:(.))", re.DOTALL)
_NAME = rf"\s*({QUOTED}|[^\s<]+)".encode()
_WORD = re.compile(_NAME)
_MACRO = re.compile(rb"\s*~(\w)" + _NAME)
_INTEGER = re.compile(rb"\s*(\d{1,9})(?![^\s<~{])")
_NUMBERS = re.compile(rb"[^<~]*")
_NEXT = re.compile(rb"\s*([!-~]{0,40})")


class Tokens:
    def __init__(self, path: StrPath, data: bytes | mmap, start: int = 0) -> None:
        self.path, self._data = path, data
        self.at = start or 3 * (data[:3] == b"\xef\xbb\xbf")
        self._is_binary = False
        self._order: Literal["big", "little"] | None = None

    def error(self, cause: str) -> HtkError:
        found = _NEXT.match(self._data, self.at)
        assert found
        before, remedy = self._data[: found.start(1)], "Check that this is a whole transform file."
        if self._data[:2] in (b"\xff\xfe", b"\xfe\xff"):
            return HtkError(
                BAD_FORMAT, "the file is UTF-16", file=self.path, remedy="Save it as UTF-8."
            )
        if self._is_binary:
            return HtkError(
                BAD_FORMAT, f"{cause} (at byte {self.at})", file=self.path, remedy=remedy
            )
        line, token = 1 + (before.count(b"\n") or before.count(b"\r")), decode(found[1]) or None
        return HtkError(BAD_FORMAT, cause, file=self.path, line=line, token=token, remedy=remedy)

    def is_finished(self) -> bool:
        return not re.compile(rb"\S").search(self._data, self.at)

    def take(self, pattern: re.Pattern[bytes], meaning: str) -> re.Match[bytes]:
        if not (match := pattern.match(self._data, self.at)):
            raise self.error(f"expected {meaning}")
        self.at = match.end()
        return match

    def any_keyword(self) -> str:
        return _keyword(self.take(_KEYWORD, "a keyword"))

    def skip(self, keyword: str) -> bool:
        """Take a keyword if it comes next."""
        match = _KEYWORD.match(self._data, self.at)
        if not match or _keyword(match) != keyword:
            return False
        self.at, self._is_binary = match.end(), match[1] is None
        return True

    def require(self, keyword: str) -> Tokens:
        if not self.skip(keyword):
            raise self.error(f"expected <{keyword}>")
        return self

    def macro(self, letter: str) -> str | None:
        """Take a macro's header and return its name, if one of this type comes next."""
        match = _MACRO.match(self._data, self.at)
        if not match or match[1].lower() != letter.encode():
            return None
        self.at = match.start(2)
        return self.word()

    def word(self) -> str:
        token = decode(self.take(_WORD, "a name")[1])
        try:
            return unquote(token)
        except HtkError as error:
            raise self.error(error.cause) from None

    def choice(self, *words: str) -> str:
        start = self.at
        if (word := self.word().upper()) not in words:
            self.at = start
            raise self.error(f"expected {' or '.join(words)}")
        return word

    def integer(self, low: int, high: int, size: int = 4) -> int:
        start = self.at
        value = self._binary(size) if self._is_binary else int(self.take(_INTEGER, "a count")[1])
        if not low <= value <= high:
            self.at = start
            raise self.error(f"expected {low}" + f" to {high}" * (high > low))
        return value

    def short(self) -> int:
        return self.integer(0, 32767, 2)

    def _binary(self, size: int) -> int:
        """Read an integer. The first small count shows whether the file is little-endian."""
        data = self._bytes(size)
        big, little = int.from_bytes(data, "big"), int.from_bytes(data, "little")
        if not self._order and big != little:
            self._order = "big" if big < little else "little"
        return little if self._order == "little" else big

    def _bytes(self, count: int) -> bytes:
        if self.at + count > len(self._data):
            raise self.error("the file ends in the middle of a definition")
        self.at += count
        return self._data[self.at - count : self.at]

    def vector(self) -> Doubles:
        return self.numbers(self.short())

    def numbers(self, count: int) -> Doubles:
        start, values = self.at, np.empty(0)
        if self._is_binary:
            stored = "<f4" if self._order == "little" else ">f4"
            with np.errstate(invalid="ignore"):
                values = np.frombuffer(self._bytes(4 * count), stored).astype(float)
        else:
            with suppress(ValueError):
                values = np.array(self.take(_NUMBERS, "numbers")[0].split(), float)
        if len(values) != count or not (np.abs(values) < np.finfo(np.float32).max).all():
            self.at = start
            raise self.error(f"expected {count} finite numbers")
        return values


def _keyword(match: re.Match[bytes]) -> str:
    return match[1].decode().upper() if match[1] else _KEYWORDS.get(match[2][0], "")
