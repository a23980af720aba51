"""Prompt files: on each line an utterance's name, then its words."""

import re
from pathlib import PurePosixPath

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text

_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
# A name with spaces is in quotes, or has a tab after it.
_NAME_AND_WORDS = re.compile(
    r'(?:"([^"]*)"\s*[,;|:]?|([^\t]*)\t|([^\s,;|]*?)(?::?\s[\s,;|]*|[,;|]|$))(.*)'
)
_EXTENSION = re.compile(r"\.(wav|flac|ogg|opus|mp3|aiff?|sph|au|lab|txt)$", re.IGNORECASE)


def read_prompts(path: StrPath) -> dict[str, str]:
    """The name may be a path, and be followed by a space, tab, comma, semicolon or bar."""
    prompts: dict[str, str] = {}
    for number, line in enumerate(read_text(path, 0).split("\n"), 1):
        name, words = _parts(line.strip())
        if words and prompts.setdefault(name, words) != words:
            cause, remedy = "this name already has other words", "Give each name one line."
            raise VisemicError(0, cause, file=path, line=number, token=name, remedy=remedy)
    return prompts


def _parts(line: str) -> tuple[str, str]:
    match = _FESTIVAL.fullmatch(line) or _NAME_AND_WORDS.fullmatch(line)
    assert match
    *names, words = match.groups("")
    name = _EXTENSION.sub("", PurePosixPath("".join(names).strip().replace("\\", "/")).name)
    words = words.strip(" \t,;|")
    if len(words) > 1 and words[0] == words[-1] == '"':  # a spreadsheet's quoting
        words = words[1:-1].replace('""', '"')
    return name, words
