"""HTK's quoting of names.

A string that starts with ' or " runs to the matching quote; quotes elsewhere are ordinary. A
backslash takes the next character literally, or three octal digits as a byte.
"""

import re

from visemic.errors import HtkError
from visemic.formats.files import decode, encode

QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
"""The pattern of a quoted string, for readers that have their own delimiters."""

_STRING = re.compile(rf"""{QUOTED}|(?:\\.|[^\s\\])+|\\""", re.ASCII)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7][0-7])|(.))", re.DOTALL)
_PLAIN_RANGES = r"!#-&(-\[\]-~"  # printable ASCII but for space, quotes and backslash
_NEEDS_CARE = re.compile(rf"[^\t\n {_PLAIN_RANGES}]")
_PLAIN = re.compile(rf"[{_PLAIN_RANGES}]+")
_PLAIN_BYTES = bytes(range(33, 127)).translate(None, b"\"'\\")
_UNPRINTABLE = re.compile(rb"[^ -~]")


def _unescaped(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[1], 8)]) if match[1] else match[2]


def unquote(token: str) -> str:
    """Return the name that one token stands for."""
    if token[0] in "'\"":
        if len(token) < 2 or token[-1] != token[0]:
            remedy = "Close the quote, or put a backslash before it if it is part of the name."
            raise HtkError(5013, "a quote is never closed", token=token, remedy=remedy)
        token = token[1:-1]
    return unescape(token)


def unescape(text: str) -> str:
    return decode(_ESCAPE.sub(_unescaped, encode(text))) if "\\" in text else text


def split(text: str) -> list[str]:
    """Split at white space into names."""
    if not _NEEDS_CARE.search(text):
        return text.split()
    return [unquote(token) for token in _STRING.findall(text)]


def is_plain(text: str) -> bool:
    """Whether no character needs quoting: a fast test for many names joined together."""
    return text.isascii() and not text.encode().translate(None, _PLAIN_BYTES)


def quote(name: str, mark: str = "", *, octal: bool = True) -> str:
    """Write a name so that `split` reads it back: inside `mark`, or else bare if it can be.

    With `octal`, bytes outside printable ASCII are written as escapes.
    """
    if _PLAIN.fullmatch(name):
        return f"{mark}{name}{mark}"
    if not mark and (not name or name[0] in "'\"" or " " in name):
        mark = "'" if name.startswith('"') else '"'
    if _NEEDS_CARE.search(name) or not name.isprintable():
        name = name.replace("\\", "\\\\")
        if mark:
            name = name.replace(mark, "\\" + mark)
        if octal:
            name = _UNPRINTABLE.sub(lambda byte: b"\\%03o" % byte[0][0], encode(name)).decode()
    return f"{mark}{name}{mark}"
