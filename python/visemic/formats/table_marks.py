"""What spreadsheets and editors leave in HTK's files, where any text would pass for a name.

Real names hold commas and semicolons too, so only what runs through a whole file counts.
"""

import re

from visemic.errors import HtkError, StrPath
from visemic.formats.files import decode
from visemic.report import Reporter

_SAMPLED_ROWS = 100
_LONGEST_TITLE = 200
_ROW = re.compile(rb"\S.*")
_PREAMBLE = re.compile(rb"\s*(sep=[,;]\s|```)")
_SEPARATED, _QUOTED = "commas or semicolons separate the fields", "the cells are in quotes"
# Not the ,COMMA of a dictionary, the , of 1,000 or 0,5, or the ; of a full-context name.
# Nor any in a name that follows two times with spaces between.
_CELL = rb"(?!\d+\s+\d+\s+[^\s,;]+[,;][^\s,;]+\s*$)[^,;+=/]*[^\s,;+=/](?:;|(?<!\s[01]),(?!\d{3}\b))"
_MARKS = [
    (_SEPARATED, 0.6, re.compile(rb"(?=[^\s,;]+[,;][^\s,;])%s.*" % _CELL)),
    (_SEPARATED, 0.9, re.compile(rb"%s.*|[^,;].*[^\s,;][,;]+\s*|[^\s,;]+\s+[,;]\s+\S.*" % _CELL)),
    (_QUOTED, 0.9, re.compile(rb'"[\d.]+(?:"\s+"|\s+)[\d.]+"?\s.*|"[^"]+"\s+"[^"\[ ]+ [^"]+"\s*')),
]
"""What is wrong, the share of rows that must show it, and such a row."""
_COLUMNS = [
    (
        "a column follows the phones, or they come before the word",
        re.compile(rb'[^\["]*\S ++[^\s\d\["]\S*+ *+\t\s*+(?!(?:sp|sil)\b)\S++\s*+'),
    ),
    ("several numbers follow the word", re.compile(rb"\S++(?:\s++\d*+\.\d++){2}\s.*")),
]
"""What is wrong with a dictionary, and such a row. A pause may be added after a tab."""
_MOST_ROWS = 0.6
_HEADINGS = re.compile(
    rb"(?:(?:word|entry|lexicon|dictionary|pronunciation|transcription|(?:mono|tri)?phone|phoneme"
    rb"|viseme|model|hmm|label|name|logical|physical|list)s?(?:[\s:_]+|$))+",
    re.IGNORECASE,
)
_PROSE = re.compile(rb"[A-Za-z#\x80-\xff]\S*\s[^\[]*[A-Za-z]{4}[^\[]*")
_FEWEST_ROWS_UNDER_A_TITLE = 2


def _sample(data: bytes) -> list[bytes]:
    """Return rows from all over the text, other than comments."""
    if len(data) < _SAMPLED_ROWS * _LONGEST_TITLE:
        rows = _ROW.findall(data)[:_SAMPLED_ROWS]
    else:
        places = range(0, len(data), len(data) // _SAMPLED_ROWS)
        starts = sorted({data.rfind(b"\n", 0, place) + 1 for place in places})
        rows = [row[0] for start in starts if (row := _ROW.search(data, start))]
    return [row for row in rows if not row.startswith((b"#", b";;"))]


def refuse_cells(data: bytes, path: StrPath, number: int, fewest_rows: int = 2) -> None:
    """Refuse a file that was saved as CSV, or pasted with the fence around it."""
    if preamble := _PREAMBLE.match(data):
        cause, token = "the first line is not part of the data", decode(preamble[1].strip())
        remedy = "Remove it, and separate fields with spaces."
        raise HtkError(number, cause, file=path, token=token, remedy=remedy)
    if b"," not in data and b";" not in data and b'"' not in data:
        return
    rows = _sample(data)
    for cause, share, pattern in _MARKS:
        if not any(map(pattern.fullmatch, rows[:3])):
            continue
        marked = list(filter(pattern.fullmatch, rows))
        titles = marked[0] != rows[0] and len(marked) > 1
        if len(marked) >= max(fewest_rows, share * (len(rows) - titles)):
            remedy = "Save it as plain text, with spaces or tabs between fields."
            error = HtkError(number, cause, token=decode(marked[0]), remedy=remedy)
            raise error.located(path, _line_of(marked[0], data))


def refuse_columns(data: bytes, path: StrPath, number: int) -> None:
    """Refuse a dictionary whose other columns would pass for phones, or its phones for words."""
    rows = _sample(data)
    for cause, pattern in _COLUMNS:
        marked = list(filter(pattern.fullmatch, rows))
        if len(marked) >= max(2, _MOST_ROWS * len(rows)):
            remedy = "Keep the word, at most one probability, then the phones with spaces between."
            error = HtkError(number, cause, token=decode(marked[0]), remedy=remedy)
            raise error.located(path, _line_of(marked[0], data))


def _line_of(row: bytes, data: bytes) -> int:
    return data.count(b"\n", 0, data.index(row)) + 1


def note_title(data: bytes, path: StrPath, reporter: Reporter) -> None:
    """Point out a first row that is unlike the rest of a list or dictionary.

    It may be a real entry, so it is still read.
    """
    if not (first := _ROW.search(data)) or len(row := first[0].strip()) > _LONGEST_TITLE:
        return
    if _HEADINGS.fullmatch(row) or _is_alien(row, data[first.end() :]):
        line = data.count(b"\n", 0, first.start()) + 1
        reporter.notice(
            f"{path}, line {line}: '{decode(row)[:60]}' is read as an entry. "
            "If it is a title, remove it."
        )


def _is_alien(row: bytes, rest: bytes) -> bool:
    """Whether it alone has no phones, or has a would-be phone or model that never comes again."""
    widths, fields = [len(other.split()) for other in _sample(rest)], row.split()[1:]
    if len(widths) < _FEWEST_ROWS_UNDER_A_TITLE:
        return False
    if not fields:
        return row[:1].isalpha() and min(widths) > 1 and max(widths) > 2
    if max(widths) > 1 and not _PROSE.fullmatch(row):
        return False
    longest = re.escape(max(fields, key=len))
    return not re.search(rb"%s(?<!\S%s)(?!\S)" % (longest, longest), rest)
