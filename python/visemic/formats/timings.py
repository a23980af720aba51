"""The times at which a speech synthesiser says each word or phone."""

import csv
import json
from pathlib import Path
from typing import Any

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import read_text
from visemic.mouth.phones import Phone

TIMING_EXTENSIONS = (".json", ".jsonl", ".tsv", ".txt")

_NAMES = ("phone", "phoneme", "word", "text", "label")
_LISTS = ("phones", "phonemes", "words")
_SECONDS_A_LETTER, _LONGEST_AVERAGE = 0.08, 20


def read_timings(path: StrPath) -> list[Phone]:
    """Return labels with times in seconds, whether they name words or phones."""
    text = read_text(path)
    labels = _from_json(text) if "json" in Path(path).suffix.lower() else _from_table(text)
    if labels and not any(label.name for label in labels):
        raise VisemicError("no row has a word or phone", remedy="Put them after the times.")
    if sum(end - start for _, start, end in labels) > _LONGEST_AVERAGE * len(labels):
        raise VisemicError("the labels are too long for speech", remedy="Give times in seconds.")
    return labels


def _from_table(text: str) -> list[Phone]:
    labels = []
    rows = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for number, line in rows:
        try:
            cells = next(csv.reader([line], delimiter="\t")) if "\t" in line else line.split()
            start, end, *name = (cell.strip() for cell in cells)
            if "\t" in line and any(name[1:]):
                raise ValueError("a fourth column")
            if number != rows[0][0] or (start.lower(), end.lower()) != ("start", "end"):
                times = (float(cell.replace(",", ".")) for cell in (start, end))
                labels.append(Phone(" ".join(name).strip(), *times))
        except (ValueError, csv.Error):
            cause = "this is not a start and an end in seconds, then a word or phone"
            remedy = "For words without times, use `text` or `prompts`."
            raise VisemicError(cause, line=number, token=line, remedy=remedy) from None
    return labels


def _from_json(text: str) -> list[Phone]:
    try:
        entries = _entries(text)
        if any("time" in entry for entry in entries):
            return _from_speech_marks([entry for entry in entries if entry["type"] == "word"])
        return [
            Phone(
                next(e[key] for key in _NAMES if key in e).strip(),
                float(e["start"]),
                float(e["end"]),
            )
            for e in entries
        ]
    except json.JSONDecodeError as error:
        cause, remedy = f"this is not JSON: {error.msg}", "Save it again."
        raise VisemicError(cause, line=error.lineno, remedy=remedy) from None
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        StopIteration,
        RecursionError,
    ):
        remedy = 'Give a list such as [{"word": "hello", "start": 0.1, "end": 0.5}].'
        raise VisemicError("there are no word or phone timings here", remedy=remedy) from None


def _entries(text: str) -> Any:
    """Find the list in a document, or make one of a file with an object on each line."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if len(lines) > 1 and all(line[0] + line[-1] == "{}" for line in lines):
        return [json.loads(line) for line in lines]
    content = json.loads(text)
    if isinstance(content, dict):
        return next((content[key] for key in _LISTS if key in content), [content])
    return content


def _from_speech_marks(marks: list[Any]) -> list[Phone]:
    """A mark's `time` is when its word starts, in ms. Its `start` and `end` count bytes of text."""
    words = [mark["value"].strip() for mark in marks]
    starts = [mark["time"] / 1000 for mark in marks]
    ends = [*starts[1:], starts[-1] + _SECONDS_A_LETTER * (len(words[-1]) + 1)]
    return list(map(Phone, words, starts, ends))
