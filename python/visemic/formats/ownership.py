"""The one rule for corpora, talkers and reports.

A command replaces only a file that it wrote itself and that nobody has changed. It keeps any other
file, and says how to go on. To tell them apart, each such folder has a record of checksums.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from filecmp import cmp
from functools import cached_property
from pathlib import Path

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import Outputs
from visemic.report import Reporter

RECORD = ".visemic-written"
"""Each line is a JSON list: a file's name in the folder, the command, and the file's SHA-256."""

_BESIDE_POINTS = ("audio", "phones", "words", "doubtful.csv")
_ALSO_IN_A_PACK = ("phones.mlf", RECORD)


def checksum(path: StrPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Record:
    """What one command has written in one folder."""

    def __init__(self, folder: StrPath, command: str) -> None:
        self.folder, self.command = Path(folder), command

    @cached_property
    def _lines(self) -> set[str]:
        path = self.folder / RECORD
        return set(path.read_text("ascii", "replace").splitlines()) if path.is_file() else set()

    def _entries(self) -> Iterator[tuple[str, str, str]]:
        for line in sorted(self._lines):
            with suppress(ValueError, TypeError, RecursionError):  # a damaged line claims nothing
                name, command, _ = json.loads(line)
                yield str(name), command, line

    def names(self) -> set[str]:
        return {name for name, command, _ in self._entries() if command == self.command}

    def lines_of_other_commands(self) -> list[str]:
        return [line for _, command, line in self._entries() if command != self.command]

    def line(self, name: str, digest: str) -> str:
        return json.dumps([name, self.command, digest])

    def has(self, line: str) -> bool:
        return line in self._lines

    def may_replace(self, name: str) -> bool:
        """Say whether the file is absent, or is just as this command wrote it."""
        path = self.folder / name
        return not path.is_file() or self.has(self.line(name, checksum(path)))

    def refusal(self, names: list[str], advice: str = "") -> VisemicError:
        cause = (
            f"kept, as visemic {self.command} replaces only what it wrote and nobody changed:"
            f" {listing(names, 20)}"
        )
        remedy = f"Choose another output, or move or delete these if they are not needed.{advice}"
        return VisemicError(cause, file=self.folder, remedy=remedy)

    def add(self, lines: Iterable[str]) -> None:
        """Append in one call, so that jobs which share a corpus lose none of each other's lines."""
        if text := "".join(f"{line}\n" for line in lines):
            with open(self.folder / RECORD, "ab", buffering=0) as file:
                file.write(text.encode())


class OwnOutputs(Outputs):
    """Outputs in `folder` that replace only what `command` wrote there and nobody changed.

    With a `reporter`, any other file is kept and named in a notice, and the rest are written.
    Without one, or if that leaves nothing to write, it is an error and nothing is written.
    """

    def __init__(self, folder: StrPath, command: str, reporter: Reporter | None = None) -> None:
        super().__init__()
        self._record, self._reporter = Record(folder, command), reporter
        self._paths = dict[str, None]()

    def protected(self, paths: Iterable[StrPath]) -> list[str]:
        """Return the names, within the folder, of those files that may not be replaced."""
        return [name for name in map(self._name, paths) if not self._record.may_replace(name)]

    def check(self, paths: Iterable[StrPath]) -> None:
        """Refuse at once, before long work, if any of these files may not be replaced."""
        if names := self.protected(paths):
            raise self._record.refusal(names)

    def _name(self, path: StrPath) -> str:
        name = os.path.relpath(path, self._record.folder)
        if name.startswith("../"):  # it was named through a link
            return os.path.relpath(os.path.realpath(path), os.path.realpath(self._record.folder))
        return name

    def _draft_of(self, path: str) -> str:
        self._paths[path] = None
        return super()._draft_of(path)

    def _publish(self) -> None:
        try:
            kept = self._claim()
        except OSError as error:
            raise self._failure(error.filename or self._record.folder, error) from None
        super()._publish()
        if kept and self._reporter:
            self._reporter.notice(str(self._record.refusal(kept)))

    def _claim(self) -> list[str]:
        """Record the drafts that may be published, discard the others, and return their names."""
        lines, kept = [], []
        drafts = {path: draft for path in self._paths if (draft := self.draft(path))}
        for path, draft in drafts.items():
            name = self._name(path)
            is_own = self._record.may_replace(name)
            is_same = os.path.isfile(path) and cmp(path, draft, shallow=False)
            if not (is_own or is_same):
                kept.append(name)
                self._discard(draft)
            elif not (is_own and is_same):
                lines.append(self._record.line(name, checksum(draft)))
        if kept and (self._reporter is None or len(kept) == len(drafts)):
            raise self._record.refusal(kept)
        self._record.add(lines)
        return kept


def animation_outputs(folder: StrPath, command: str = "animate") -> Outputs:
    """Return outputs for animations or drawings: only in a corpus or talker is any file kept."""
    place = Path(os.path.realpath(folder))
    given = Path(os.path.abspath(folder))  # a corpus's points/ may be a link
    for root in (given, given.parent, place, place.parent):
        if _is_corpus(root) or (root / "talker.json").is_file():
            return OwnOutputs(root, command)
    return Outputs()


def _is_corpus(folder: Path) -> bool:
    """Say whether `points` holds tracked lips. Beside `pack`'s coding, it holds generated ones."""
    signs = _BESIDE_POINTS + (() if (folder / "coding.npz").exists() else _ALSO_IN_A_PACK)
    return (folder / "points").is_dir() and any((folder / name).exists() for name in signs)
