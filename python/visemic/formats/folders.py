"""Folders that are replaced in one step, such as talkers, and keep what people have put in them."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from filecmp import cmp
from pathlib import Path

from visemic.errors import VisemicError, listing
from visemic.formats.files import encode, read_text

CONTENTS = "contents.txt"
"""Names everything that was published, so that the next version can tell what was added."""


@contextmanager
def publishing(target: Path, marker: str, unlisted: Sequence[str] = ()) -> Iterator[Path]:
    """Give a draft folder, which becomes `target` if the block succeeds.

    An existing folder is replaced only if it is empty or holds the file `marker`.
    If it has no list of contents, the patterns `unlisted` say what was published there.
    """
    try:
        _check_replaceable(target, marker)
        place = target.resolve()
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".visemic-", dir=place.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            yield draft
            _check_replaceable(target, marker)  # again: training may have taken hours
            names = {CONTENTS, *(str(path.relative_to(draft)) for path in draft.rglob("*"))}
            (draft / CONTENTS).write_bytes(encode("".join(f"{name}\n" for name in sorted(names))))
            if place.exists():
                _keep_additions(place, draft, names, unlisted)
            _swap(draft, place, Path(scratch, "earlier"))
    except OSError as error:
        cause = f"cannot write the folder: {error.strerror or error}"
        raise VisemicError(cause, file=target, remedy="Check its path and room.") from None


def _check_replaceable(target: Path, marker: str) -> None:
    if target.exists() and not (target / marker).is_file() and any(target.iterdir()):
        remedy = "Choose a new or empty folder."
        raise VisemicError("the folder holds other files", file=target, remedy=remedy)


def _keep_additions(place: Path, draft: Path, names: set[str], unlisted: Sequence[str]) -> None:
    """Link into the draft what was not published. They stay in `place` too, in case of a crash."""
    listed = place / CONTENTS
    published = set(read_text(listed).split("\n")) if listed.is_file() else set()
    if CONTENTS not in published:  # release 0.1.0 kept no list
        found = (path for pattern in unlisted for path in place.glob(pattern))
        published = names - {CONTENTS} | {str(path.relative_to(place)) for path in found}
    if lost := sorted(name for name in names - published if _differs(place / name, draft / name)):
        cause = f"files that were added here would be replaced: {listing(lost, 10)}"
        raise VisemicError(cause, file=place, remedy="Move them, or choose another folder.")
    replaced = {place / name for name in published | names}

    def goes(path: Path) -> bool:
        return path in replaced and (not path.is_dir() or all(map(goes, path.iterdir())))

    shutil.copytree(
        place,
        draft,
        symlinks=True,
        ignore=lambda folder, inside: [name for name in inside if goes(Path(folder, name))],
        copy_function=_link,
        dirs_exist_ok=True,
    )


def _differs(old: Path, new: Path) -> bool:
    return old.exists() and not (old.is_dir() and new.is_dir()) and not cmp(old, new, shallow=False)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # such as on a memory stick
        shutil.copy2(source, target)


def _swap(draft: Path, place: Path, earlier: Path) -> None:
    try:
        if place.exists():
            place.rename(earlier)
        draft.rename(place)
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
