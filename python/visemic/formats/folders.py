"""Folders that are replaced in one step, such as talkers, under the rule in `ownership`."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from filecmp import cmp
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import encode, read_text
from visemic.formats.ownership import RECORD, Record, checksum
from visemic.report import SILENT, Reporter

CONTENTS = "contents.txt"
"""Names everything that was published. Release 0.2.0 kept no other record, and 0.1.0 none."""
_SCRATCH, _DRAFT, _REPLACED = ".visemic-", "draft", "replaced"


class FolderKind(NamedTuple):
    command: str
    marker: str
    """A file that every such folder has."""
    advice: str = ""
    """How to make use of edited files, as sentences that follow another."""


@contextmanager
def publishing(
    target: Path,
    kind: FolderKind,
    *,
    inputs: Sequence[StrPath] = (),
    unlisted: Sequence[str] = (),
    reporter: Reporter = SILENT,
) -> Iterator[Path]:
    """Give a draft folder, which becomes `target` if the block succeeds.

    Files that were added to `target` stay. One that was edited is an error, unless it is among the
    `inputs` from which the draft is made. A folder with no checksums is kept whole under another
    name; if it has no list of contents either, the patterns `unlisted` say what was published.
    """
    recover(target)
    try:
        _Existing(target, kind, inputs, unlisted).check()
        place = target.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=place.parent) as scratch:
            draft = Path(scratch, _DRAFT)
            draft.mkdir()
            yield draft
            existing = _Existing(target, kind, inputs, unlisted)  # training may have taken hours
            existing.check()
            notices = existing.carry_into(draft)
            earlier = Path(scratch, _REPLACED, place.name)
            earlier.parent.mkdir()
            if existing.is_unrecorded:
                earlier = _unused(place, "earlier")
                notices.append(
                    f"{target} had no checksums to show whether it was edited, so it is kept as"
                    f" {earlier.name}. Delete that if you changed nothing in it.{kind.advice}"
                )
            _swap(draft, place, earlier)
    except OSError as error:
        cause = f"cannot write the folder: {error.strerror or error}"
        raise VisemicError(cause, file=target, remedy="Check its path and room.") from None
    for notice in notices:
        reporter.notice(notice)


def recover(target: Path) -> None:
    """Finish replacing a folder, if a run was killed just after it had moved the old one away."""
    if os.path.exists(target):
        return
    place = Path(os.path.realpath(target))
    with suppress(OSError):  # another process was quicker, or the caller will report the absence
        for scratch in place.parent.glob(f"{_SCRATCH}*"):
            if (scratch / _REPLACED / place.name).is_dir() and (scratch / _DRAFT).is_dir():
                (scratch / _DRAFT).rename(place)
                return


class _Existing:
    """What the target holds before it is replaced."""

    def __init__(
        self, folder: Path, kind: FolderKind, inputs: Sequence[StrPath], unlisted: Sequence[str]
    ) -> None:
        self._folder, self._kind, self._inputs, self._unlisted = folder, kind, inputs, unlisted
        self._record = Record(folder, kind.command)
        self._recorded = self._record.names()
        self.is_unrecorded = not self._recorded and (folder / kind.marker).is_file()
        self._edited = {name for name in self._recorded if not self._record.may_replace(name)}

    def check(self) -> None:
        is_known = self._recorded or self.is_unrecorded
        if not is_known and self._folder.exists() and any(self._folder.iterdir()):
            remedy = "Choose a new or empty folder."
            raise VisemicError("the folder holds other files", file=self._folder, remedy=remedy)
        if ignored := self._not_inputs(self._edited):
            raise self._record.refusal(ignored, self._kind.advice)

    def _not_inputs(self, names: Iterable[str]) -> list[str]:
        read = {os.path.realpath(path) for path in self._inputs}
        return sorted(name for name in names if os.path.realpath(self._folder / name) not in read)

    def carry_into(self, draft: Path) -> list[str]:
        """Add to the draft its record and whatever people made. Return notices of what moved."""
        names = {CONTENTS, *(str(path.relative_to(draft)) for path in draft.rglob("*"))}
        names.discard(RECORD)  # the demo runs other commands, which keep their own lines in it
        (draft / CONTENTS).write_bytes(encode("".join(f"{name}\n" for name in sorted(names))))
        published = self._published(names)
        added = {name for name in names - published if (self._folder / name).is_file()}
        if lost := self._not_inputs(n for n in added if _differs(self._folder / n, draft / n)):
            raise self._record.refusal(lost, self._kind.advice)
        theirs = added | self._edited
        if self.is_unrecorded:
            theirs |= published - set(self._not_inputs(published))
        moved = {name for name in theirs if _differs(self._folder / name, draft / name)}
        self._write_record(draft, names, theirs - moved)
        if self._folder.exists():
            _link_all_but(self._folder, draft, {RECORD, *published, *names})
        notices = []
        for name in sorted(moved):
            _link(self._folder / name, copy := _unused(draft / name, "edited"))
            notices.append(f"your {self._folder / name} was used, and is kept as {copy.name}")
        return notices

    def _published(self, names: set[str]) -> set[str]:
        listed = self._folder / CONTENTS
        published = set(read_text(listed).split("\n")) if listed.is_file() else set()
        if not self.is_unrecorded:
            return self._recorded | {name for name in published if (self._folder / name).is_dir()}
        if CONTENTS in published:
            return published
        found = (path for pattern in self._unlisted for path in self._folder.glob(pattern))
        return names - {CONTENTS} | {str(path.relative_to(self._folder)) for path in found}

    def _write_record(self, draft: Path, names: set[str], theirs: Collection[str]) -> None:
        """Record the draft's checksums. A person's file gets none, so that it stays theirs."""
        files = sorted(name for name in names if (draft / name).is_file())
        record = Record(draft, self._kind.command)
        lines = [record.line(n, "edited" if n in theirs else checksum(draft / n)) for n in files]
        record.add(lines + self._record.lines_of_other_commands())


def _link_all_but(folder: Path, draft: Path, names: Iterable[str]) -> None:
    """Link the other files into the draft. They stay in `folder` too, in case of a crash."""
    replaced = {folder / name for name in names}

    def goes(path: Path) -> bool:
        return path in replaced and (not path.is_dir() or all(map(goes, path.iterdir())))

    shutil.copytree(
        folder,
        draft,
        symlinks=True,
        ignore=lambda parent, inside: [name for name in inside if goes(Path(parent, name))],
        copy_function=_link,
        dirs_exist_ok=True,
    )


def _differs(old: Path, new: Path) -> bool:
    return not (new.is_file() and cmp(old, new, shallow=False))


def _unused(path: Path, suffix: str) -> Path:
    numbers = chain([""], (f"-{number}" for number in count(2)))
    candidates = (Path(f"{path}.{suffix}{number}") for number in numbers)
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


def _link(source: StrPath, target: StrPath) -> None:
    try:
        os.link(source, target)
    except OSError:  # such as on a memory stick
        shutil.copy2(source, target)


def _swap(draft: Path, place: Path, earlier: Path) -> None:
    try:
        if place.exists():
            place.rename(earlier)
        draft.rename(place)
    except FileNotFoundError:
        if not place.exists():  # otherwise a reader called `recover` between the two renames
            raise
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
