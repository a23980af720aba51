"""Hints about what spreadsheets and editors leave in HTK's files.

HTK takes any text for a name, so such a file is still read as HTK reads it. The first row that
looks like a mistake is pointed out, in a notice or with the error that it leads to.
"""

import re

from visemic.errors import StrPath
from visemic.formats.files import decode
from visemic.report import Reporter

Signs = dict[str, bytes]
"""What to say, and the pattern of a row that calls for it."""

_BYTES_EXAMINED = 4096

TEXT_SIGNS: Signs = {
    "If it is not data, remove it.": rb"sep=[,;]|```\w*",
}
LABEL_SIGNS: Signs = TEXT_SIGNS | {
    "Quotes make it one name, without times.": rb'"[\d.]+\s+[\d.]+\s.*"',
}
COMMAND_SIGNS: Signs = {
    "Its no-break space is part of a name.": rb"[^#].*\xc2\xa0.*",
}
_COMMAS = "Its commas and semicolons are parts of names; only spaces and tabs separate fields."
# Not the ,COMMA of a dictionary, the , of 1,000, or the ; of a full-context name.
_JOINED = rb"[^\s,;#/]+[,;][^\s\d].*|[^\s#]+\s+[,;]\s.*"
LIST_SIGNS: Signs = TEXT_SIGNS | {_COMMAS: _JOINED + rb"|[^\s,;/]+[,;]+"}
DICTIONARY_SIGNS: Signs = TEXT_SIGNS | {
    _COMMAS: _JOINED,
    "A no-break space joins two of its phones.": rb"[^\s#]+\s[^\[]*\xc2\xa0[^\]]*",
    "Quotes make its phones one name.": rb'"[^"]+"\s+"[^"\[ ]+ [^"]+"',
    "Only the first number is a probability; the rest are phones.": rb"\S+(\s+\d*\.\d+){2}\s.*",
    "The first field is the word, and all the others are phones.": (
        rb'[^\["#]*\S ++[^\s\d\["]\S*+ *+\t\s*+(?!(?:sp|sil)\b)\S++'
    ),
}

_HEADINGS = re.compile(
    rb"(?:(?:word|entry|lexicon|dictionary|pronunciation|transcription|(?:mono|tri)?phone|phoneme"
    rb"|viseme|model|hmm|label|name|logical|physical|list)s?(?:[\s:_]+|$))+",
    re.IGNORECASE,
)
_PROSE = re.compile(rb"[A-Za-z#\x80-\xff]\S*\s[^\[]*[A-Za-z]{4}[^\[]*")
_LONGEST_TITLE = 200


def hint(data: bytes, path: StrPath, signs: Signs, lines_before: int = 0) -> str:
    """Describe the first row near the top that shows one of the signs, or return ""."""
    patterns = {advice: re.compile(pattern) for advice, pattern in signs.items()}
    for number, row in _top_rows(data):
        for advice, pattern in patterns.items():
            if pattern.fullmatch(row):
                return _about(path, lines_before + number, row, advice)
    return ""


def note_signs(
    data: bytes, path: StrPath, signs: Signs, reporter: Reporter, lines_before: int = 0
) -> None:
    if text := hint(data, path, signs, lines_before):
        reporter.notice(text)


def note_title(data: bytes, path: StrPath, reporter: Reporter) -> None:
    """Point out a first row that is unlike the rest of a list or dictionary."""
    if not (rows := _top_rows(data)) or len(rows[0][1]) > _LONGEST_TITLE:
        return
    (number, first), *others = rows
    if _HEADINGS.fullmatch(first) or _stands_out(first, [row for _, row in others], data):
        reporter.notice(_about(path, number, first, "If it is a title, remove it."))


def _top_rows(data: bytes) -> list[tuple[int, bytes]]:
    lines = data[:_BYTES_EXAMINED].split(b"\n")
    return [(number, row) for number, line in enumerate(lines, 1) if (row := line.strip())]


def _about(path: StrPath, line: int, row: bytes, advice: str) -> str:
    return f"{path}, line {line}: '{decode(row)[:60]}' is read as it stands. {advice}"


def _stands_out(first: bytes, others: list[bytes], data: bytes) -> bool:
    """Whether it alone has no phones, or has a would-be phone or model that never comes again."""
    widths = [len(row.split()) for row in others if not row.startswith((b"#", b";;"))]
    if len(widths) < 2:
        return False
    if not (fields := first.split()[1:]):
        return first[:1].isalpha() and min(widths) > 1 and max(widths) > 2
    if max(widths) > 1 and not _PROSE.fullmatch(first):
        return False
    longest = re.escape(max(fields, key=len))
    return not re.search(rb"%s(?<!\S%s)(?!\S)" % (longest, longest), data.partition(first)[2])
