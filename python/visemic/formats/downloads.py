"""Other people's models: from a folder that the user names, the cache, or else a download."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from visemic.errors import VisemicError
from visemic.formats.files import Outputs, make_folder
from visemic.report import Reporter

Contents = list[memoryview]


class UnavailableError(VisemicError):
    """There is no copy of a model, and none could be downloaded."""


class Download(NamedTuple):
    title: str
    variable: str
    """The environment variable that may name a folder with the model."""
    checksums: dict[str, str]
    """The SHA-256 of each file in the cache, by name."""
    original: str
    """What its makers publish, as a message calls it."""
    unpack: Callable[[Path], Contents]
    """Takes the files from a folder that has the original. It raises OSError if there is none."""
    fetch: Callable[[Reporter], Contents]
    """Downloads the files. It raises OSError, with the reason, if that fails."""

    def contents(self, reporter: Reporter) -> Contents:
        """Return the checked files. If the cache has no sound copy, download one."""
        if named := os.environ.get(self.variable):
            if found := self._from_folder(Path(named)):
                return found
            cause = f"{self.variable} names a folder that has no whole copy of {self.title}"
            cached = " and ".join(self.checksums)
            remedy = f"Put {self.original} there, or {cached} from visemic's cache."
            raise VisemicError(cause, file=named, remedy=remedy)
        cache = user_cache_path("visemic")
        if not (found := self._from_folder(cache)):
            self._keep(found := self._fetched(reporter), cache, reporter)
        return found

    def _from_folder(self, folder: Path) -> Contents:
        for read in self._loose_files, self.unpack:
            with suppress(OSError, ValueError):  # an empty file cannot be mapped
                if self._is_sound(found := read(folder)):
                    return found
        return []

    def _loose_files(self, folder: Path) -> Contents:
        return [np.memmap(folder / name, mode="r").data for name in self.checksums]

    def _is_sound(self, contents: Contents) -> bool:
        return [hashlib.sha256(c).hexdigest() for c in contents] == [*self.checksums.values()]

    def _fetched(self, reporter: Reporter) -> Contents:
        try:
            if self._is_sound(found := self.fetch(reporter)):
                return found
            reason = "what came has the wrong checksum"
        except OSError as error:
            reason = str(error)
        remedy = (
            f"Run once with a network, or set {self.variable} to a folder with {self.original}."
        )
        raise UnavailableError(f"cannot download {self.title} ({reason})", remedy=remedy)

    def _keep(self, contents: Contents, cache: Path, reporter: Reporter) -> None:
        try:
            make_folder(cache)
            with Outputs() as outputs:
                for name, content in zip(self.checksums, contents, strict=True):
                    outputs.write(cache / name, content)
        except VisemicError as error:
            reporter.notice(f"{self.title} will be downloaded again next time: {error}")
