"""Reading files, and writing them so that a failure loses nothing."""

from __future__ import annotations

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import suppress
from types import TracebackType
from typing import Self

from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.filters import Sort, active_filters, filtered

Content = str | bytes | bytearray | memoryview


def _check_name(path: str, number: int) -> None:
    if "\0" in path:  # an escape in a name can make one
        raise HtkError(number, "a file's name holds a zero byte", token=ascii(path)[1:-1])


def read_bytes(path: StrPath, number: int = 0, sort: Sort | None = None) -> bytes:
    """Read a whole file; `number` is HTK's error for a file of this sort that will not open.

    `sort` names the input filter that applies to it.
    """
    _check_name(os.fspath(path), number)
    try:
        if sort and sort in active_filters():
            with filtered(path, sort, number) as source:
                return read_bytes(source, number)
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
        raise HtkError(number, cause, file=path, remedy="Check the path.") from None


def decode(data: bytes) -> str:
    """HTK's names are bytes, so those that are not UTF-8 survive as surrogate escapes."""
    return data.decode("utf-8-sig", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_text_bytes(path: StrPath, number: int = 0, sort: Sort | None = None) -> bytes:
    """Read a text file without decoding it, with every kind of line ending made a newline."""
    data = read_bytes(path, number, sort).removeprefix(BOM_UTF8)
    if not data.isascii():
        data = data.replace(b"\n" + BOM_UTF8, b"\n")  # left by joining files with cat
    if b"\0" in data:
        remedy = "Check that this is the right file, saved as UTF-8."
        raise HtkError(number, "the file is binary or UTF-16", file=path, remedy=remedy)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_text(path: StrPath, number: int = 0) -> str:
    return decode(read_text_bytes(path, number))


def renamed(path: str, folder: str | None = None, extension: str | None = None) -> str:
    """Replace a file name's folder, its extension or both, as HTK's flags do."""
    start = path.rfind("/") + 1  # os.path is five times slower, and corpora have many files
    if extension is not None:
        dot = path.rfind(".", start + 1)
        path = f"{path}.{extension}" if dot < 0 else path[: dot + 1] + extension
    if folder is None:
        return path
    return f"{folder}/{path[start:]}" if folder and folder[-1] != "/" else folder + path[start:]


def shareable(path: StrPath) -> str:
    """Name a file without telling where its owner keeps things, for output that others may get.

    The result is the path from the working folder, or for a file outside that, its name alone.
    """
    relative = os.path.relpath(path)
    is_outside = relative.split("/")[0] in (".", "..") or os.getcwd() == "/"
    return os.path.basename(os.path.abspath(path)) if is_outside else relative


def make_folder(path: StrPath) -> None:
    """Make a folder and its parents, unless it exists."""
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        cause = f"cannot make the folder: {error.strerror}"
        raise HtkError(11, cause, file=path, remedy="Check the path.") from None


def refuse_overwriting(inputs: Iterable[StrPath | None], outputs: Iterable[StrPath]) -> None:
    """Files are compared, not names, which links and letter case could disguise."""
    read = {_identity(path) for path in inputs if path} - {None}
    for path in outputs:
        if _identity(path) in read:
            remedy = "Move it, or choose another output."
            raise VisemicError("the output would replace this input", file=path, remedy=remedy)


def _identity(path: StrPath) -> tuple[int, int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _write_to(descriptor: int, content: Content | Iterable[Content]) -> None:
    if isinstance(content, bytes):  # a file object would add a third to a small file's time
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
        return
    with open(descriptor, "wb", closefd=False) as file:
        for piece in [content] if isinstance(content, Content) else content:
            file.write(encode(piece) if isinstance(piece, str) else piece)


class Outputs:
    """Files that appear whole when the `with` block succeeds, and not at all if it fails.

    `number` is HTK's error for an output that cannot be written.
    """

    def __init__(self, number: int = 11) -> None:
        self._number = number
        self._drafts: dict[str, str] = {}
        self._modes: dict[str, int] = {}
        self._sources: list[StrPath] = []
        self._prefix = f".visemic-{os.urandom(6).hex()}"  # machines that share a disk share pids

    def protect(self, sources: Iterable[StrPath]) -> None:
        """Name input files. An output that replaces one is first flushed to the disk.

        A power cut could otherwise take both, and leave nothing to make the output from again.
        """
        self._sources += sources

    def write(
        self, path: StrPath, content: Content | Iterable[Content], *, append: bool = False
    ) -> None:
        """Write one file, given whole or in pieces. `append` adds to what was written here."""
        flags = os.O_WRONLY | os.O_CREAT | (os.O_APPEND if append else os.O_TRUNC)
        try:
            descriptor = os.open(self._draft_of(os.fspath(path)), flags, 0o666)
            try:
                _write_to(descriptor, encode(content) if isinstance(content, str) else content)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise self._failure(path, error) from None

    def draft(self, path: str) -> str | None:
        """Return where a file that was written here can be read until it is published."""
        return self._drafts.get(os.path.realpath(path) if os.path.islink(path) else path)

    def reserve(self, path: StrPath) -> bool:
        """Announce a file that a forked process will write, so that this one publishes it.

        Returns whether it has a draft, which a device or a pipe has not.
        """
        return self._draft_of(name := os.fspath(path)) != name

    def _draft_of(self, path: str) -> str:
        if path in self._drafts:
            return self._drafts[path]
        _check_name(path, self._number)
        target = path
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                target = os.path.realpath(path)
                mode = os.stat(path).st_mode
            if not stat.S_ISREG(mode):
                return path  # a device or pipe, such as /dev/null, must not be replaced
            self._modes[target] = mode
        except FileNotFoundError:
            pass
        except OSError as error:  # a name too long would otherwise fail halfway through publishing
            raise self._failure(path, error) from None
        folder = target[: target.rfind("/") + 1]
        return self._drafts.setdefault(target, f"{folder}{self._prefix}-{len(self._drafts)}.part")

    def _discard(self, draft: str) -> None:
        os.remove(draft)
        self._drafts = {target: other for target, other in self._drafts.items() if other != draft}

    def _failure(self, path: StrPath, error: OSError) -> VisemicError:
        remedy = "Check that its folder exists, is writable and has room."
        cause = f"cannot write the file: {error.strerror}"
        return HtkError(self._number, cause, file=path, remedy=remedy)

    def _sync_replacements(self) -> None:
        sources = set(map(_identity, set(self._sources))) - {None} if self._modes else set()
        for target, draft in self._drafts.items() if sources else []:
            if _identity(target) in sources:
                try:
                    with open(draft, "rb") as file:
                        os.fsync(file.fileno())
                except OSError as error:
                    raise self._failure(target, error) from None

    def _publish(self) -> None:
        self._sync_replacements()
        try:
            self._rename_drafts()
        except KeyboardInterrupt:  # stopping now would mix old files with new
            self._drafts = {t: draft for t, draft in self._drafts.items() if os.path.exists(draft)}
            self._rename_drafts()
            raise

    def _rename_drafts(self) -> None:
        for target, draft in list(self._drafts.items()):
            try:
                if target in self._modes:
                    os.chmod(draft, self._modes[target])
                os.replace(draft, target)
            except OSError as error:
                raise self._failure(target, error) from None
            del self._drafts[target]

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            for draft in self._drafts.values():
                with suppress(OSError):
                    os.remove(draft)


def write_file(path: StrPath, content: Content | Iterable[Content], number: int = 11) -> None:
    """Replace one file atomically."""
    with Outputs(number) as outputs:
        outputs.write(path, content)
