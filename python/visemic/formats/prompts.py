"""Prompt files: on each line an utterance's name, then its words."""

import csv
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text

_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
# A name with spaces is in quotes, or has a tab after it.
_NAME_AND_WORDS = re.compile(
    r'(?:"([^"]*)"\s*[,;|:]?|([^\t"]*)\t|([^\s,;|]*?)(?::?\s[\s,;|]*|[,;|]|$))(.*)'
)
_EXTENSION = re.compile(r"\.(wav|flac|ogg|opus|mp3|aiff?|sph|au|lab|txt)$", re.IGNORECASE)
_NAME_COLUMNS = "name id file filename file_name path audio clip".split()
_WORDS_COLUMNS = "text words transcript transcription sentence prompt".split()
_MORE_CELLS = re.compile(r'[^|]*\||(?=.*\t)(?=.* )|"(?:[^"]|"")*+(?:"[,;]\S|$)')
"""Words with a bar, with both tabs and spaces, or whose quotes end too soon or never."""

Row = tuple[int, str, str]


def read_prompts(path: StrPath) -> dict[str, str]:
    """The name may be a path, and be followed by a space, tab, comma, semicolon or bar.

    A header that names the two columns allows others, and any order.
    """
    lines, prompts = read_text(path).split("\n"), dict[str, str]()
    try:
        for number, written, words in _table_rows(lines) or _plain_rows(lines):
            name = _EXTENSION.sub("", PurePosixPath(written.strip().replace("\\", "/")).name)
            if words and prompts.setdefault(name, words) != words:
                cause, remedy = "this name already has other words", "Give each name one line."
                raise VisemicError(cause, line=number, token=name, remedy=remedy)
    except VisemicError as error:
        raise error.located(path) from None
    return prompts


def _table_rows(lines: list[str]) -> Iterator[Row] | None:
    """Return None unless the first row is a header."""
    top = next((number for number, line in enumerate(lines) if line.strip(" \t,;|")), 0)
    separator = max("\t|;,", key=lines[top].count)
    header = [cell.strip(' "').lower() for cell in lines[top].split(separator)]
    name, words = (
        next((header.index(column) for column in columns if column in header), None)
        for columns in (_NAME_COLUMNS, _WORDS_COLUMNS)
    )
    if name is None or words is None:
        return None
    return _cells(lines, top, separator, name, words)


def _cells(lines: list[str], top: int, separator: str, name: int, words: int) -> Iterator[Row]:
    texts = (f"{line}\n" for line in lines[top:])
    rows = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        width = len(next(rows))
        for cells in (row for row in rows if "".join(row).strip()):
            if len(cells) <= max(name, words) or "".join(cells[width:]).strip():
                raise csv.Error(f"it has {len(cells)} cells, and the header {width}")
            yield top + rows.line_num, cells[name], " ".join(cells[words].split())
    except csv.Error as error:
        cause, remedy = f"the row is not CSV: {error}", 'Put the words in quotes, with "" for ".'
        raise VisemicError(cause, line=top + rows.line_num, remedy=remedy) from None


def _plain_rows(lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(map(str.strip, lines), 1):
        match = _FESTIVAL.fullmatch(line) or _NAME_AND_WORDS.fullmatch(line)
        assert match
        *names, words = match.groups("")
        words = words.strip(" \t,;|")
        if "".join(names) == "#":
            continue
        in_cells = line[: match.start(len(names) + 1)].endswith((*"\t,;|",))
        if in_cells and _MORE_CELLS.match(words):
            cause = "the row seems to have more cells than a name and its words"
            remedy = "Remove the others, or add a header that calls two columns name and text."
            raise VisemicError(cause, line=number, token=words, remedy=remedy)
        if len(words) > 1 and words[0] == words[-1] == '"':  # a spreadsheet's quoting
            words = words[1:-1].replace('""', '"')
        yield number, "".join(names), words
