"""Finding the lines of dialogue in files and folders, and their words. No sound is read here."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from visemic.errors import VisemicError, listing
from visemic.formats.audio import open_sound, recordings
from visemic.formats.files import read_text
from visemic.formats.phones import read_phones
from visemic.formats.prompts import read_prompts
from visemic.mouth.phones import Phone
from visemic.report import Reporter
from visemic.talker.animation import inputs
from visemic.talker.animation.inputs import LABEL_EXTENSIONS, UNNAMED, LabelFinder, holds_labels
from visemic.talker.speech import Speech

_TRANSCRIPTS = (".txt", ".TXT")
_ANY_TEXT = (".txt", ".tsv")
"""In a folder, these are as likely to be notes or a script as timings."""
_MANY_UTTERANCES = (".mlf", ".ctm")
_EXPORTED_CUES = re.compile(r"0\.00\t\S+\n|MohoSwitch1\n|time,|Timecode,")


class Line(NamedTuple):
    """One utterance, not yet read."""

    name: str
    """Its place in the output folder, without an extension, such as `anna/001`."""
    read: Callable[[Reporter], Speech]
    files: tuple[Path | None, ...] = ()
    """What it is read from."""
    text: str | None = None
    needs_text: bool = False
    """Whether unusable words are an error, rather than a reason to go by the sound alone."""


class _File(NamedTuple):
    path: Path
    name: str


def find_lines(
    paths: Sequence[Path],
    reporter: Reporter,
    *,
    labels: Path | None = None,
    text: str | None = None,
    prompts: Path | None = None,
    excluded: Iterable[Path | None] = (),
) -> list[Line]:
    """List the lines in files and folders. Without any, `text` or `prompts` are the lines.

    The files and folders in `excluded`, such as the output, are not looked at inside a folder.
    """
    left_out = {path.resolve() for path in (*excluded, labels, prompts) if path}
    files = _named_files(paths, left_out, reporter)
    sounds = [file.name for file in files if not holds_labels(file.path)]
    given = LabelFinder(labels, sounds, reporter) if labels else None
    script = read_prompts(prompts, folders=bool(paths)) if prompts else {}
    rows = _rows_of(files, script)
    lines, wordless = [], []
    for file in files:
        if holds_labels(file.path):
            lines += _labelled_lines(file, reporter)
        elif given or text is not None or file.name in rows:
            lines.append(_recorded_line(file, given)._replace(text=rows.get(file.name)))
        else:
            lines.append(_with_transcript(file, reporter))
            wordless += [file.name] * (lines[-1].text is None)
    if prompts and (given or (files and not sounds)):
        raise VisemicError("there are both labels and text", remedy="Give one of them.")
    if prompts and wordless:
        reporter.notice(f"{prompts} has no words for {listing(wordless)}, so the sound is used")
    if not paths:
        lines = [_written_line(name, words) for name, words in script.items()]
    if text is not None:
        if len(lines) > 1 or prompts:
            raise VisemicError("`text` goes with one input", remedy="Use `prompts` for more.")
        line = lines[0] if lines else _written_line(UNNAMED, text)
        return [line._replace(text=text, needs_text=True)]
    if not lines:
        raise VisemicError("there is nothing to animate", remedy="Give audio, timings or `text`.")
    return _distinct(lines, refuse=not any(map(Path.is_dir, paths)))


def _named_files(paths: Sequence[Path], left_out: set[Path], reporter: Reporter) -> list[_File]:
    """Name files by their place under the inputs' common folder, or alone if that is enough."""
    folders = [path for path in paths if path.is_dir()]
    spoken = {path.parent / path.stem for path in paths if not holds_labels(path)}
    found = []
    for path in paths:
        if path in folders:
            found += _files_under(path, left_out, reporter)
        elif path.suffix not in _TRANSCRIPTS or path.with_suffix("") not in spoken:
            found.append(path)
    if not folders and len({path.stem for path in found}) == len(found):
        return [_File(path, path.stem) for path in found]
    root = os.path.commonpath([os.path.abspath(p if p in folders else p.parent) for p in paths])
    return [_File(path, os.path.relpath(path.with_suffix(""), root)) for path in found]


def _files_under(folder: Path, left_out: set[Path], reporter: Reporter) -> list[Path]:
    found, passed_over = list[Path](), list[Path]()
    for path in _walk(folder, left_out, frozenset()):
        is_input = path.suffix.lower() not in _ANY_TEXT or _timings_in(path, reporter)
        (found if is_input else passed_over).append(path)
    if passed_over:
        names = listing([str(path.relative_to(folder)) for path in passed_over], 10)
        reporter.notice(f"passed over, as they are not timings and have no audio: {names}")
    if not found:
        remedy = "A talker goes after `talker`, and labels after `labels`."
        raise VisemicError("the folder has no audio or timings", file=folder, remedy=remedy)
    return found


def _walk(folder: Path, left_out: set[Path], above: frozenset[Path]) -> Iterator[Path]:
    """Yield each recording, and one file of labels for each name that has no recording."""
    try:
        paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    except OSError:
        yield folder  # it then fails as one line
        return
    above |= {folder.resolve()}
    paths = [path for path in paths if Path(os.path.realpath(path)) not in left_out | above]
    files = [path for path in paths if not path.is_dir()]
    sounds = [folder / name for name in recordings(path.name for path in files)]
    yield from sounds
    stems = {path.stem for path in sounds}
    for path in sorted(filter(holds_labels, files), key=_preference):
        if path.stem not in stems:
            stems.add(path.stem)
            yield path
    for path in filter(Path.is_dir, paths):
        yield from _walk(path, left_out, above)


def _preference(labels: Path) -> int:
    return LABEL_EXTENSIONS.index(labels.suffix.lower())


def _timings_in(path: Path, reporter: Reporter) -> list[Phone]:
    """Return nothing if a text file is not timings."""
    with suppress(VisemicError):
        if not _EXPORTED_CUES.match(read_text(path)):
            return read_phones(path, reporter)[path.stem]
    return []


def _rows_of(files: Sequence[_File], script: dict[str, str]) -> dict[str, str]:
    """Give each file the words of the row whose name ends most like its path, unless two would."""
    endings = {file.name: _endings(os.path.abspath(file.path.with_suffix(""))) for file in files}
    files_ending = Counter(ending for own in endings.values() for ending in own)
    rows_ending = defaultdict[tuple[str, ...], set[str]](set)
    # Rows from another computer may match only by name. If folders do match, ben/1 is not anna/1.
    has_folders = any(e in files_ending for name in script for e in _endings(name)[:-1])
    for name, words in script.items():
        own = _endings(name)
        for ending in own[:-1] if has_folders and len(own) > 1 else own:
            rows_ending[ending].add(words)
    found = {}
    for name, own in endings.items():
        ending = next(filter(rows_ending.__contains__, own), ())
        if files_ending[ending] == len(rows_ending.get(ending, ())) == 1:
            (found[name],) = rows_ending[ending]
    return found | {name: script[name] for name in endings if name in script}


def _endings(path: str) -> list[tuple[str, ...]]:
    """Return the ways in which a path ends, longest first, without letter case."""
    parts = PurePosixPath(unicodedata.normalize("NFC", path).casefold()).parts
    return [parts[first:] for first in range(len(parts))]


def _recorded_line(file: _File, labels: LabelFinder | None) -> Line:
    def read(reporter: Reporter) -> Speech:
        found = labels.read(file.name, reporter) if labels else ()
        return inputs.recorded_speech(file.name, open_sound(file.path), *found)

    return Line(file.name, read, (file.path, labels.file_of(file.name) if labels else None))


def _with_transcript(file: _File, reporter: Reporter) -> Line:
    """Use NAME.txt beside a recording, which holds its words or their timings."""
    line = _recorded_line(file, None)
    if not (beside := next(filter(Path.is_file, map(file.path.with_suffix, _TRANSCRIPTS)), None)):
        return line
    if _timings_in(beside, reporter):
        return _recorded_line(file, LabelFinder(beside, [file.name], reporter))
    try:
        words = read_text(beside)
    except VisemicError as error:
        reporter.notice(f"{beside}: {error.cause}, so the sound is used alone")
        words = None
    if words and _EXPORTED_CUES.match(words):
        return line
    if words and re.match(rf"{re.escape(file.path.stem)}[ \t]+\S", words):
        cause = "it starts with the recording's name, like a script, so it is not used"
        reporter.notice(f"{beside}: {cause}. Give it as `prompts`, or its words as `text`.")
        words = None
    return line._replace(files=(file.path, beside), text=words)


def _labelled_lines(file: _File, reporter: Reporter) -> list[Line]:
    def read(reporter: Reporter) -> Speech:
        return inputs.read_labelled(file.path, reporter)[0]._replace(name=file.name)

    if file.path.suffix.lower() in _MANY_UTTERANCES:
        with suppress(VisemicError):  # it then fails as one line
            folder = PurePosixPath(file.name).parent
            return [
                Line(str(folder / _file_name(s.name)), partial(_given, s), (file.path,))
                for s in inputs.read_labelled(file.path, reporter)
            ]
    return [Line(file.name, read, (file.path,))]


def _file_name(utterance: str) -> str:
    """Make an utterance's name one that stays in its folder. Kaldi's may have slashes."""
    return re.sub(r"[/\0]|^\.{0,2}$", "_", utterance)


def _written_line(name: str, text: str) -> Line:
    return Line(name, partial(_given, Speech(name, 0)), text=text)


def _given(speech: Speech, reporter: Reporter) -> Speech:
    return speech


def _distinct(lines: list[Line], refuse: bool) -> list[Line]:
    """Refuse lines of the same name, or else let all but the first of each name fail."""
    if refuse:
        inputs.check_distinct(line.name for line in lines)
    first = {line.name: line for line in reversed(lines)}
    return [
        line if line is first[line.name] else line._replace(read=partial(_repeated, line))
        for line in lines
    ]


def _repeated(line: Line, reporter: Reporter) -> Speech:
    cause = f"another input is also named {line.name}"
    raise VisemicError(cause, file=line.files[0], remedy="Rename one.")
