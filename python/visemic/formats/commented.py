"""Files that have an entry on each line, and perhaps comments."""

import re
from collections.abc import Callable
from typing import TypeVar

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text

T = TypeVar("T")

_COMMENT = re.compile(r"(^|\s)#.*")


def parse_lines(
    text: str, path: StrPath, parse: Callable[[str], T], comment: re.Pattern[str] | None = _COMMENT
) -> dict[int, T]:
    """Parse each line that is not blank, and give errors their place. The keys are line numbers."""
    parsed = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if (line := comment.sub("", line) if comment else line).strip():
                parsed[number] = parse(line)
        except VisemicError as error:
            raise error.located(path, number) from None
    return parsed


def read_entries(
    path: StrPath, add: Callable[[str], None], comment: re.Pattern[str] = _COMMENT
) -> None:
    """Give `add` each line of a file, without its comment and the spaces around it."""
    parse_lines(read_text(path), path, lambda line: add(line.strip()), comment)
