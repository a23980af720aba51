"""Prompt files: on each line an utterance's name, then its words.

Quotation marks are text, unless they enclose a whole cell as a spreadsheet writes it.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from visemic.errors import StrPath, VisemicError, in_file
from visemic.formats.audio import AUDIO_EXTENSIONS
from visemic.formats.files import read_text
from visemic.formats.tables import QUOTED, Row, TableHeader, column_of, find_header, text_cells

_FESTIVAL = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
# A name with spaces is in quotes, or has a tab after it.
_NAME_AND_WORDS = re.compile(
    r'(?:"([^"]*)"\s*[,;|:]?|([^\t"]*)\t|([^\s,;|]*?)(?::?\s[\s,;|]*|[,;|]|$))(.*)'
)
_NAME_COLUMNS = """filename file audiofile audiofilename wav path audio clip lineid id key name
    utterance utteranceid take""".split()
_WORDS_COLUMNS = """text words transcript transcription sentence prompt dialogue dialog linetext
    subtitle line""".split()
_SEVERAL_LINES = re.compile(rf"(?:^|(?<=[,;|\t]))(?=\"){QUOTED}(?=[,;|\t]|$)", re.MULTILINE)
_LIKE_A_ROW = re.compile(r"\n(?:[^\n]*\t|[^\s,;|]+[,;|]\S)")

Prompt = tuple[int, str, str]


def read_prompts(path: StrPath, folders: bool = False) -> dict[str, str]:
    """Return the words by name. With `folders`, a name keeps the folders written before it.

    The name may be a path, and be followed by a space, tab, comma, semicolon or bar. A header that
    names the two columns allows others, and any order.
    """
    rows, prompts = _rows(read_text(path)), dict[str, str]()
    header = find_header(rows, lambda names: None not in _columns(names))
    with in_file(path):
        for number, written, words in _from_table(header) if header else _from_lines(rows):
            name = _name(written, folders)
            if words and prompts.setdefault(name, words) != words:
                cause, remedy = "this name already has other words", "Give each name one line."
                raise VisemicError(cause, line=number, token=name, remedy=remedy)
    return prompts


def _name(written: str, folders: bool) -> str:
    path = PurePosixPath(written.strip().replace("\\", "/"))
    if path.suffix.lower() in (*AUDIO_EXTENSIONS, ".lab", ".txt"):
        path = path.with_suffix("")
    return str(path) if folders else path.name


def _rows(text: str) -> list[Row]:
    """Return the rows that are not blank. A quoted cell may run over lines that are not rows."""

    def joined(cell: re.Match[str]) -> str:
        return cell[0] if _LIKE_A_ROW.search(cell[0]) else cell[0].replace("\n", "\r")

    rows, number = [], 1
    for line in _SEVERAL_LINES.sub(joined, text).split("\n"):
        if line.strip(" \t,;|"):
            rows.append(Row(number, line.replace("\r", " ")))
        number += 1 + line.count("\r")
    return rows


def _columns(names: list[str]) -> tuple[int | None, int | None]:
    name, words = column_of(names, _NAME_COLUMNS), column_of(names, _WORDS_COLUMNS)
    if name is None and column_of(names, ["line"]) != words:
        return column_of(names, ["line"]), words
    return name, words


def _from_table(header: TableHeader) -> Iterator[Prompt]:
    (name, words), width = _columns(header.names), len(header.names)
    assert name is not None and words is not None
    for number, text in header.rows:
        cells = text_cells(text, header.separator)
        if len(cells) <= max(name, words) or any(cells[width:]):
            cause = f"the row has {len(cells)} cells, but the header has {width}"
            raise VisemicError(cause, line=number, remedy='Put the words in quotes, with "" for ".')
        yield number, cells[name], " ".join(cells[words].split())


def _from_lines(rows: list[Row]) -> Iterator[Prompt]:
    for number, line in ((number, text.strip()) for number, text in rows):
        match = _FESTIVAL.fullmatch(line) or _NAME_AND_WORDS.fullmatch(line)
        assert match
        *names, words = match.groups("")
        words = words.strip(" \t,;|")
        if "".join(names) == "#":
            continue
        if re.fullmatch(QUOTED, words):
            words = words[1:-1].replace('""', '"')
        elif _has_more_cells(words, line[: match.start(len(names) + 1)][-1:]):
            cause = "the row seems to have more cells than a name and its words"
            remedy = "Remove the others, or add a header that calls two columns name and text."
            raise VisemicError(cause, line=number, token=words, remedy=remedy)
        yield number, "".join(names), words


def _has_more_cells(words: str, separator: str) -> bool:
    """Tell a separator from punctuation, which has a space after it or lies within a number."""
    if separator in (",", ";"):
        return bool(re.search(rf'{separator}(?![\s”]|"(?:\s|$)|(?<=\d,)\d{{3}}\b)', words))
    if separator == "\t":  # tabs may stand for every space, but not before a new sentence
        return "\t" in words and (" " in words or words.split("\t")[1].istitle())
    return separator == "|" and "|" in words
