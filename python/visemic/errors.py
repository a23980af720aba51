"""The errors that the library raises for bad input. Only `cli` prints them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TypedDict, Unpack

StrPath = str | PathLike[str]


class VisemicError(Exception):
    """Something the user can put right."""

    number = 0
    """HTK's error number, or 0 where HTK has none."""

    def __init__(
        self,
        cause: str,
        *,
        file: StrPath | None = None,
        line: int | None = None,
        token: str | None = None,
        remedy: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.file = file
        self.line = line
        self.token = token
        self.remedy = remedy

    def located(self, file: StrPath, line: int | None = None) -> "VisemicError":
        """Fill in the place, unless the code that raised the error knew it."""
        if self.file is None:
            self.file = file
            self.line = self.line or line
        return self

    def __str__(self) -> str:
        place = [
            str(self.file or ""),
            f"line {self.line}" if self.line else "",
            "" if self.token is None else f"at '{self.token[:60]}'",
        ]
        text = ": ".join(filter(None, [", ".join(filter(None, place)), self.cause]))
        return f"{text}. {self.remedy}" if self.remedy else text


class _Details(TypedDict, total=False):
    file: StrPath | None
    line: int | None
    token: str | None
    remedy: str | None


class HtkError(VisemicError):
    """An error to which HTK gives a number.

    A number under 100 is one that HTK gives in every tool, such as 19 for a bad command line. The
    tool adds its own hundreds.
    """

    def __init__(self, number: int, cause: str, **details: Unpack[_Details]) -> None:
        super().__init__(cause, **details)
        self.args, self.number = (number, cause), number


class UnsupportedError(HtkError):
    """A feature of HTK or HTS that is not implemented; `cause` names it."""


@contextmanager
def in_file(file: StrPath, line: int | None = None) -> Iterator[None]:
    """Give this place to any error of the block that has none."""
    try:
        yield
    except VisemicError as error:
        raise error.located(file, line) from None


def check_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        remedy = f"Choose from {', '.join(choices)}."
        raise VisemicError(f"there is no such {kind}", token=name, remedy=remedy)


def listing(names: list[str], limit: int = 50) -> str:
    """Join names for a message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def with_near_matches(missing: list[str], known: list[str], limit: int = 10) -> list[str]:
    """Add to the first few missing names the known name that each most resembles."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}

    def described(name: str) -> str:
        near = get_close_matches(name.lower(), by_lower_case, n=1)
        return f"{name} (nearest: {by_lower_case[near[0]]})" if near else name

    return [described(name) for name in missing[:limit]] + missing[limit:]
