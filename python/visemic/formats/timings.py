"""The times of words, phones or visemes, from a synthesiser, a recogniser or an aligner.

Every kind of file becomes a list of entries, which one of `timing_layouts.LAYOUTS` then reads.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.formats import timing_layouts as layouts
from visemic.formats.files import read_text
from visemic.formats.subtitles import parse_cues
from visemic.formats.tables import Row, find_header, plain_key, text_cells
from visemic.formats.timing_layouts import LAYOUTS, TimingLayout
from visemic.mouth.phones import Phone

TIMING_EXTENSIONS = (".json", ".jsonl", ".ctm", ".tsv", ".csv", ".vtt", ".srt", ".txt")

_SECONDS_A_LETTER, _LONGEST_WORD, _MOST_MILLISECONDS = 0.08, 20, 1e4
_BRACKETS, _LONGEST_DIRECTION = {"(": ")", "[": "]", "<": ">"}, 10
_NOT_A_ROW = "this is not a start and an end in seconds, then a word or phone"

Entry = dict[str, Any]


class _Label(NamedTuple):
    """Either time may be unknown."""

    name: str
    start: float | None
    end: float | None


def read_timings(path: StrPath) -> dict[str, list[Phone]]:
    """Return labels with times in seconds, by utterance. Only a CTM file holds more than one."""
    text, name, extension = read_text(path), Path(path).stem, Path(path).suffix.lower()
    try:
        if extension == ".ctm":
            found = _ctm_entries(text)
            return {key if len(found) > 1 else name: _labels(found[key]) for key in found} or {
                name: []
            }
        if "json" in extension or re.match(r'\s*(?:\[\s*)?\{\s*"', text):
            return {name: _labels(list(_json_entries(_parsed(text))))}
        if extension in (".srt", ".vtt") or re.search(r"\d\s*-->\s*\d", text):
            return {name: _labels(sorted(parse_cues(text), key=lambda c: _seconds(c["start"])))}
        return {name: _labels(_table_entries(text))}
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
        remedy = 'Give a list such as [{"word": "hello", "start": 0.1, "end": 0.5}].'
        raise VisemicError("there are no word or phone timings here", remedy=remedy) from None


def _parsed(text: str) -> Any:
    """Parse a document, or several in a row."""
    decoder, space, documents, place = json.JSONDecoder(), re.compile(r"\s*"), [], 0
    try:
        while (place := space.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            document, place = decoder.raw_decode(text, place)
            documents.append(document)
    except json.JSONDecodeError as error:
        cause, remedy = f"this is not JSON: {error.msg}", "Save it again."
        raise VisemicError(cause, line=error.lineno, remedy=remedy) from None
    return documents


def _json_entries(node: Any) -> Iterator[Entry]:
    if isinstance(node, list):
        if len(node) == 3 and isinstance(node[2], str):
            yield dict(zip(("start", "end", "label"), node, strict=True))
        else:
            yield from (entry for item in node for entry in _json_entries(item))
        return
    # Azure's JavaScript objects keep their fields under names such as privAudioOffset.
    entry = {plain_key(key).removeprefix("priv"): value for key, value in node.items()}
    if "case" in entry and "word" in entry:
        yield from _gentle_entries(entry)
    elif key := next((k for k in layouts.LISTS if entry.get(k) and _is_nested(entry[k])), None):
        yield from _json_entries(entry[key][:1] if key in layouts.RANKED_LISTS else entry[key])
    elif any(isinstance(entry.get(layout.label), list) for layout in layouts.CHARACTERS):
        lists = {key: value for key, value in entry.items() if isinstance(value, list)}
        yield from (dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True))
    else:
        yield entry


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and isinstance(value[0], dict | list)
    )


def _gentle_entries(word: Entry) -> Iterator[Entry]:
    """Yield a word's phones or, if it has none, the word in quotes, which mark it as one."""
    phones, now = word.get("phones") or [], word.get("start")
    if not phones or phones[0]["phone"].startswith("oov"):
        yield {"word": f'"{word["word"]}"', "start": now, "end": word.get("end")}
        return
    for phone in phones:
        yield {"phone": phone["phone"], "start": now, "end": (now := now + phone["duration"])}


def _ctm_entries(text: str) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if (cells := line.split()) and not line.startswith(";;"):
            if len(cells) < 5 or not all(map(_is_time, cells[2:4])):
                cause = "this is not an utterance, a channel, a start, a duration and a label"
                raise VisemicError(cause, line=number, token=line)
            entry = dict(zip(("start", "duration", "label"), cells[2:5], strict=True))
            found.setdefault(cells[0], []).append(entry)
    if found and all(entry["label"].isdigit() for own in found.values() for entry in own):
        raise VisemicError("the labels are numbers", remedy="Name them with Kaldi's int2sym.pl.")
    return found


def _table_entries(text: str) -> list[Entry]:
    lines = enumerate(text.split("\n"), 1)
    # Audacity gives a label's frequencies in a row that starts with a backslash.
    rows = [Row(n, line) for n, line in lines if line.strip(" \t,;") and line[0] != "\\"]
    header = find_header(rows, lambda names: _layout_of([dict.fromkeys(map(plain_key, names), "")]))
    if not header:
        has_header = rows and rows[0].text.lower().split()[:2] == ["start", "end"]
        return [_plain_entry(row) for row in rows[bool(has_header) :]]
    keys = list(map(plain_key, header.names))
    entries = [_named_entry(row, keys, header.separator) for row in header.rows]
    if keys == ["start", "end", "text"] and all(map(_is_in_milliseconds, entries)):
        return [e | {key: int(e[key]) / 1000 for key in keys[:2]} for e in entries]
    return entries


def _is_in_milliseconds(entry: Entry) -> bool:
    """Tell a row of Whisper's TSV from one in whole seconds."""
    start, end = entry["start"], entry["end"]
    return start.isdigit() and end.isdigit() and not 0 < int(end) - int(start) < 20


def _named_entry(row: Row, keys: list[str], separator: str) -> Entry:
    cells = text_cells(row.text, separator)
    entry = dict(zip(keys, cells + [""] * len(keys), strict=False))
    times = [entry[key] for key in keys if key.startswith(("start", "begin", "end", "duration"))]
    if any(cells[len(keys) :]) or not all(map(_is_time, times)):
        cause = "the row does not have the times and cells that the header names"
        raise VisemicError(cause, line=row.line, token=row.text, remedy="Write times like 1.25.")
    return entry


def _plain_entry(row: Row) -> Entry:
    text = row.text.strip(" ")
    separated = (text_cells(text, separator) for separator in "\t;,")
    for cells in (*separated, text.split(None, 2)):
        if len(cells) > 1 and all(map(_is_time, cells[:2])) and not any(cells[3:]):
            return {"start": cells[0], "end": cells[1], "label": "".join(cells[2:])}
        if len(cells) > 3 and "\t" in text:
            break
    remedy = "For words without times, use `text` or `prompts`."
    raise VisemicError(_NOT_A_ROW, line=row.line, token=row.text, remedy=remedy)


def _labels(entries: list[Entry]) -> list[Phone]:
    if not entries:
        return []
    entries = [entry for entry in entries if _is_speech(entry)]
    if not (layout := _layout_of(entries)):
        raise LookupError
    entries = [entry for entry in entries if _is_in(entry, layout)]
    names = [_name(entry, layout) for entry in entries]
    starts, ends, durations = (_times(entries, keys, layout.unit) for keys in layout[1:4])
    ends = [
        start + duration if end is None and start is not None and duration is not None else end
        for start, end, duration in zip(starts, ends, durations, strict=True)
    ]
    labels = list(map(_Label, names, starts, ends))
    if layout in layouts.CHARACTERS:
        labels = list(_words_of(labels))
    return _plausible(_completed(list(_directions_joined(labels))))


def _is_speech(entry: Entry) -> bool:
    kind = str(_value(entry, "type boundarytype")).lower()
    return not any(part in kind for part in layouts.NOT_SPEECH)


def _layout_of(entries: list[Entry]) -> TimingLayout | None:
    def is_timed(entry: Entry, layout: TimingLayout) -> bool:
        return _is_in(entry, layout) and _value(entry, layout.start) is not None

    return next((one for one in LAYOUTS if any(is_timed(entry, one) for entry in entries)), None)


def _is_in(entry: Entry, layout: TimingLayout) -> bool:
    is_of_kind = layout.kind in (None, str(entry.get("type")).lower())
    return is_of_kind and layout.needs in (None, *entry) and _value(entry, layout.label) is not None


def _value(entry: Entry, keys: str) -> Any:
    return next((entry[key] for key in keys.split() if entry.get(key) is not None), None)


def _name(entry: Entry, layout: TimingLayout) -> str:
    name = _value(entry, layout.label)
    if layout.phones and str(name) not in layout.phones:
        remedy = f"The visemes are {' '.join(layout.phones)}."
        raise VisemicError("there is no such viseme", token=str(name), remedy=remedy)
    return layout.phones[str(name)] if layout.phones else name.strip()


def _times(entries: list[Entry], keys: str, unit: float | None) -> list[float | None]:
    values = [_value(entry, keys) for entry in entries]
    if unit is None:
        largest = max((_seconds(value) for value in values if value is not None), default=0)
        unit = 1e-7 if largest > _MOST_MILLISECONDS * len(values) else layouts.MILLISECONDS
    return [None if value is None else _seconds(value, unit) for value in values]


def _seconds(value: Any, unit: float = 1) -> float:
    """Convert a number of units, or a time such as 1.5s, 0:01,5 or {"seconds": 1, "nanos": 5}."""
    if isinstance(value, dict):
        return float(value.get("seconds", 0)) + float(value.get("nanos", 0)) * 1e-9
    text = str(value).replace(",", ".")
    parts = map(float, reversed(text.removesuffix("s").split(":")))
    total = sum(part * 60.0**place for place, part in enumerate(parts))
    return total if ":" in text or text.endswith("s") else total * unit


def _is_time(cell: str) -> bool:
    try:
        _seconds(cell)
    except ValueError:
        return False
    return True


def _words_of(characters: list[_Label]) -> Iterator[_Label]:
    """Join characters into words. A synthesiser says what is in parentheses."""
    for is_letter, group in groupby(characters, lambda label: bool(label.name.strip("()*"))):
        if is_letter:
            names, starts, ends = zip(*group, strict=True)
            yield _Label("".join(names), starts[0], ends[-1])


def _directions_joined(labels: list[_Label]) -> Iterator[_Label]:
    """Make one label of a tag or a direction that was timed word by word, such as (soft music)."""
    first = 0
    while first < len(labels):
        near = labels[first : first + _LONGEST_DIRECTION]
        closer = _BRACKETS.get(near[0].name[:1])
        last = next((i for i, label in enumerate(near) if closer and closer in label.name), 0)
        yield _Label(" ".join(one.name for one in near[: last + 1]), near[0].start, near[last].end)
        first += last + 1


def _completed(labels: list[_Label]) -> list[Phone]:
    """Give each label both times. Those that have none share the pause where they belong."""
    phones: list[Phone] = []
    for is_untimed, group in groupby(labels, lambda label: label.start is None):
        run = list(group)
        if is_untimed:
            run = [_Label(" ".join(label.name for label in run), None, run[-1].end)]
        for name, start, end in run:
            start = (phones[-1].end if phones else 0) if start is None else start
            phones.append(Phone(name, start, start if end is None else end))
    if labels[0].start is None and labels[0].end is None and len(phones) > 1:
        start = max(phones[1].start - _usual_length(phones[0].name), 0)
        phones[0] = phones[0]._replace(start=start, end=start)
    return list(map(_up_to, phones, [*phones[1:], None]))


def _up_to(label: Phone, following: Phone | None) -> Phone:
    """End a point label, or one that overlaps, where the next starts."""
    is_point = label.start == label.end
    if following is None:
        return label._replace(end=label.start + _usual_length(label.name)) if is_point else label
    if label.start <= following.start and (is_point or following.start < label.end):
        return label._replace(end=following.start)
    return label


def _usual_length(name: str) -> float:
    return _SECONDS_A_LETTER * (len(name) + 1)


def _plausible(labels: list[Phone]) -> list[Phone]:
    words = sum(len(label.name.split()) for label in labels)
    if not words:
        raise VisemicError("no row has a word or phone", remedy="Put them after the times.")
    if sum(end - start for name, start, end in labels if name) > _LONGEST_WORD * words:
        raise VisemicError("the labels are too long for speech", remedy="Give times in seconds.")
    return labels
