"""Label files: lines of `[start [end]] name [score] {name [score]}`; `///` parts alternatives."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Ragged
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import decode, encode, read_text_bytes, write_file
from visemic.formats.hints import LABEL_SIGNS, note_signs
from visemic.formats.strings import quote, unquote
from visemic.labels.label import Label, Transcription
from visemic.labels.table import LabelTable
from visemic.parallel.threads import thread_count
from visemic.report import SILENT, Reporter
from visemic.signal.features import TICKS_PER_SECOND

SOURCE_FORMATS = ("HTK", "TIMIT", "ESPS")
TIMIT_PERIOD = 625
FILES_IN_A_PIECE = 128

_FILES_AT_ONCE = 1024
_NAMES_IN_A_RUN = 32
_FAULTS = {
    "quote": (5013, "a quote is never closed", "Put a backslash before a quote inside a name."),
    "name": (6550, "a label name is missing", "Put quotes around a name that is a number."),
    "comma": (
        6550,
        "a time holds a comma, semicolon, no-break space or thousands mark",
        "Write it like 0 3100000 sil.",
    ),
    "time": (6550, "the time is too large", "Give times in units of 100 ns."),
    "levels": (6550, "the line has more than 32 levels", "Put each label on its own line."),
    "stop": (6551, "the entry above this one has no end", "End it with a full stop on a line."),
    "pattern": (6551, "expected a file pattern", 'Write "*/name.lab", or "pattern" -> "folder".'),
}
_NOT_A_BARE_NAME = re.compile(
    r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|\.|///|\d[\d.]*(?:[,;\xa0].*)?"
)
_MLF_HEADER = re.compile(rb"#!MLF!#", re.IGNORECASE)
_HEADER_REACH = 2000


class LabelText(NamedTuple):
    """The unread labels of one utterance: a label file, or an entry of an MLF."""

    name: str
    """The label file's name, or the entry's pattern."""
    text: bytes
    file: StrPath
    line: int = 0
    """The line of `file` just before the text."""

    def line_of(self, position: int) -> int:
        """Return the line of `file` that holds a label, given its index over all alternatives."""
        lines = enumerate(self.text.split(b"\n"), self.line + 1)
        return [number for number, line in lines if line.strip() not in (b"", b"///")][position]


class Quoting(NamedTuple):
    mark: str = ""
    """A quote to put around every name (LABELSQUOTE)."""
    octal: bool = True
    """Whether to escape bytes outside ASCII (the opposite of NONUMESCAPES)."""

    def spelling(self, name: str) -> bytes:
        mark = self.mark or ('"' if _NOT_A_BARE_NAME.fullmatch(name) else "")
        return encode(quote(name, mark, octal=self.octal))

    def spellings(self, names: list[str]) -> Sequence[str | bytes]:
        unusual = range(len(names)) if self.mark else kernel.unusual_names(names, thread_count())
        if not unusual:
            return names
        spelt: list[str | bytes] = list(names)
        for index in unusual:
            spelt[index] = self.spelling(names[index])
        return spelt


USUAL_QUOTING = Quoting()


def is_mlf(text: bytes) -> bool:
    """Whether it is meant as one. A title above the header must not make it a label file."""
    return _MLF_HEADER.search(text, 0, _HEADER_REACH) is not None


def text_error(fault: kernel.TextError, file: StrPath, lines_before: int) -> VisemicError:
    kind, _, line, token = fault.args
    number, cause, remedy = _FAULTS[kind]
    line += lines_before + 1
    return HtkError(number, cause, file=file, line=line, token=token, remedy=remedy)


def parse_labels(
    texts: Sequence[LabelText], source_format: str = "HTK", reporter: Reporter = SILENT
) -> LabelTable:
    """Read many utterances into one table. Times in seconds are converted, with a notice."""
    try:
        parsed = kernel.parse([_from_esps(t) if source_format == "ESPS" else t.text for t in texts])
    except kernel.TextError as fault:
        source = texts[fault.args[1]]
        raise text_error(fault, source.file, source.line) from None
    table, in_seconds = LabelTable(*parsed[:-1]), parsed[-1]
    if len(table.starts):
        _note_titles(texts, table, in_seconds, reporter)
    if texts:
        note_signs(texts[0].text, texts[0].file, LABEL_SIGNS, reporter, texts[0].line)
    if in_seconds:
        others = f" and {len(in_seconds) - 1} more" if len(in_seconds) > 1 else ""
        name = texts[in_seconds[0]].name
        reporter.notice(f"{name}{others}: the times are read as seconds, not units of 100 ns.")
    if source_format == "TIMIT" and not in_seconds:
        for times in (table.starts, table.ends):
            times[times > 0] *= TIMIT_PERIOD
    if not (unusual := kernel.unusual_names(table.names, thread_count())):
        return table
    names = list(table.names)
    for index in unusual:
        names[index] = unquote(names[index])
    return table if names == table.names else table.renamed(names)


def _note_titles(
    texts: Sequence[LabelText], table: LabelTable, in_seconds: list[int], reporter: Reporter
) -> None:
    """Point out an untimed row above timed ones, if it is unlikely to be a label."""
    bounds = table.alternative_rows[table.file_alternatives]
    files = np.flatnonzero(
        (table.starts.take(bounds[:-1], mode="clip") < 0) & (np.diff(bounds) > 1)
    )
    if not len(files):
        return
    timed = np.hstack([np.flatnonzero(table.starts >= 0), len(table.starts)])
    below = timed[np.searchsorted(timed, bounds[files])]
    has_times = below < table.alternative_rows[table.file_alternatives[files] + 1]
    files, below = files[has_times], below[has_times]
    widths = [sum(ids[rows] >= 0 for ids in table.ids) for rows in (bounds[files], below)]
    is_hash = np.array([name == "#" for name in table.names])[table.ids[0][bounds[files]]]
    is_esps = is_hash & np.isin(files, in_seconds)
    if len(titled := files[(widths[0] > widths[1]) | is_esps | (table.starts[below] == 0)]):
        text = texts[titled[0]]
        row = decode(text.text.strip().split(b"\n")[0])[:60]
        others = f", as in {len(titled) - 1} more utterances" * (len(titled) > 1)
        reporter.notice(
            f"{text.file}, line {text.line_of(0)}: '{row}' is read as a label with no times"
            f"{others}. If it is a title, remove it."
            + " Files of Festival and xwaves need `label_format` ESPS."
            * bool(is_esps.any())
        )


def _from_esps(source: LabelText) -> bytes:
    """Rewrite `end colour name` lines in HTK's form, each on the line where it was."""
    lines, start = [line.strip() for line in decode(source.text).split("\n")], 0
    if "#" not in lines:
        remedy = "End the header with a line that holds only #."
        raise HtkError(6553, "the ESPS header has no end", file=source.file, remedy=remedy)
    rewritten = [b""] * (lines.index("#") + 1)
    for line in lines[len(rewritten) :]:
        if match := re.fullmatch(r"(\d{1,9}(?:\.\d*)?)\s+-?\d+\s+(\S+)", line):
            end = round(float(match[1]) * TICKS_PER_SECOND)
            rewritten.append(b"%d %d %s" % (start, end, USUAL_QUOTING.spelling(match[2])))
            start = end
        elif line:
            cause, number = "expected seconds, a colour and a name", source.line + len(rewritten)
            raise HtkError(6553, cause, file=source.file, line=number + 1, token=line)
        else:
            rewritten.append(b"")
    return b"\n".join(rewritten)


def read_label_text(path: StrPath) -> LabelText:
    text = read_text_bytes(path, 6510, "HLABEL")
    if is_mlf(text):
        remedy = "Load it with `mlfs`."
        raise HtkError(6550, "this is an MLF, not a label file", file=path, remedy=remedy)
    return LabelText(str(path), text, path)


def read_labels(path: StrPath, reporter: Reporter = SILENT) -> list[Label]:
    """Read the first alternative of a label file.

    >>> first = read_labels("speech.lab")[0]  # times are in units of 100 ns
    >>> first.name, first.start, first.end
    ('sil', 0, 3000000)
    """
    return parse_labels([read_label_text(path)], reporter=reporter).transcriptions()[0][0]


def format_pieces(
    table: LabelTable, quoting: Quoting, headings: list[bytes], ending: bytes, files_in_a_piece: int
) -> Iterator[bytes]:
    """Yield the text of the table's files, each between its heading and `ending`."""
    formatter = kernel.Formatter(table, quoting.spellings(table.names), ending)
    for first in range(0, len(headings), _FILES_AT_ONCE):
        some = headings[first : first + _FILES_AT_ONCE]
        yield from map(bytes, formatter.format(first, some, files_in_a_piece, thread_count()))


def format_labels(table: LabelTable, quoting: Quoting = USUAL_QUOTING) -> Iterator[bytes]:
    """Yield the text of each file in the table."""
    return format_pieces(table, quoting, [b""] * (len(table.file_alternatives) - 1), b"", 1)


def format_names(table: LabelTable, quoting: Quoting) -> Iterator[bytes]:
    """Yield a list of the names in use, spelt as labels."""
    ids = table.ids_in_use()
    runs = Ragged(ids, np.hstack([np.arange(0, len(ids), _NAMES_IN_A_RUN), len(ids)]))
    listed = LabelTable.of_sequences(table.names, runs)
    return format_pieces(listed, quoting, [b""] * len(runs), b"", FILES_IN_A_PIECE)


def write_labels(path: StrPath, labels: list[Label]) -> None:
    """Write a label file.

    >>> write_labels("ma.lab", [Label("m", 0, 1000000), Label("aa", 1000000, 4000000)])
    """
    transcription: Transcription = [labels]
    write_file(path, format_labels(LabelTable.of([transcription])), 6511)
