"""A corpus: `audio/`, `points/` and `phones/`, paired by file name."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError, listing, with_near_matches
from visemic.formats.audio import AUDIO_EXTENSIONS, recordings, stated_duration
from visemic.formats.phones import PHONE_EXTENSIONS, read_phones
from visemic.formats.points import MAX_SECONDS, read_points
from visemic.formats.script import read_script
from visemic.mouth.motion import Motion
from visemic.mouth.phones import Phone
from visemic.report import SILENT, Reporter
from visemic.talker.corpus.packed_phones import PackedPhones
from visemic.talker.speech import sound_duration

PARTS = ("points", "audio", "phones")
PROMPTS, DICTIONARY = "prompts.txt", "dict"


class Recording(NamedTuple):
    """One clip as its files have it."""

    name: str
    points: Motion
    phones: Sequence[Phone] = ()
    sound: Path | None = None
    sound_duration: float | None = None


class NamedFiles(Mapping[str, Path]):
    """A folder's files by the clip that each holds. Paths are large, so it makes them on demand."""

    def __init__(self, folder: Path, files: Iterable[str] = ()) -> None:
        self._folder, self._files = folder, dict[str, str]()
        for file in files:
            self.add(_stem(file), file)

    def add(self, name: str, file: str) -> None:
        if self._files.setdefault(name, file) != file:
            cause = f"{self._files[name]} and {file} both hold {name}"
            raise VisemicError(cause, file=self._folder, remedy="Remove one.")

    def distinct(self) -> Iterator[str]:
        """Give each file's path once."""
        return (f"{self._folder}/{file}" for file in dict.fromkeys(self._files.values()))

    def __getitem__(self, name: str) -> Path:
        return self._folder / self._files[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


class PhoneFiles:
    """The labels in a folder, or in one file, by utterance."""

    def __init__(
        self,
        place: Path,
        reporter: Reporter = SILENT,
        extensions: Collection[str] = PHONE_EXTENSIONS,
    ) -> None:
        self._reporter = reporter
        self._from_mlfs: dict[str, PackedPhones] = {}
        folder = place.parent if place.is_file() else place
        self.paths = NamedFiles(folder)
        for file in [place.name] if place.is_file() else _files(place, extensions):
            holds_many = file.lower().endswith((".mlf", ".ctm"))
            entries = read_phones(folder / file, reporter) if holds_many else {}
            self._from_mlfs |= {name: PackedPhones.of(phones) for name, phones in entries.items()}
            for name in entries if holds_many else [_stem(file)]:
                self.paths.add(name, file)

    def read(self, name: str, *, reporter: Reporter | None = None) -> list[Phone]:
        known = list(self._from_mlfs.get(name, ()))
        return known or read_phones(self.paths[name], reporter or self._reporter)[name]


class Corpus:
    def __init__(
        self, folder: StrPath, reporter: Reporter = SILENT, *, listens: bool = True
    ) -> None:
        """Unless it `listens`, it takes each sound's length from its header, and decodes none."""
        self.folder, self._duration = Path(folder), sound_duration if listens else _stated_duration
        self.phones = phone_files(self.folder, reporter)
        self.paths = {
            "points": NamedFiles(self.folder / "points", _files(self.folder / "points", [".csv"])),
            "audio": audio_files(self.folder),
            "phones": self.phones.paths,
        }
        if not self.paths["points"]:
            remedy = "A corpus is a folder with points/NAME.csv, audio/ and phones/."
            raise VisemicError("there are no points files", file=folder, remedy=remedy)

    def names(self, list_file: StrPath | None = None) -> list[str]:
        """Return every name that has a file, or those of a list of names or paths."""
        known = {name for paths in self.paths.values() for name in paths}
        if list_file is None:
            return sorted(known)
        names = [word if word in known else Path(word).stem for word in read_script(list_file)]
        if unknown := [name for name in names if name not in known]:
            cause = f"the corpus has no {listing(with_near_matches(unknown, list(known)))}"
            raise VisemicError(cause, file=list_file, remedy="Correct the list.")
        if not names:
            raise VisemicError("the list is empty", file=list_file, remedy="Name some clips.")
        return list(dict.fromkeys(names))

    def lacking(self, name: str) -> list[str]:
        """Return the parts that a clip has no file for."""
        return [part for part in PARTS if name not in self.paths[part]]

    def read(self, name: str, reporter: Reporter | None = None) -> Recording:
        if name not in self.paths["points"]:
            raise VisemicError(f"there is no points file for {name}", file=self.folder)
        sound = self.paths["audio"].get(name)
        return Recording(
            name,
            read_points(self.paths["points"][name]),
            self.phones.read(name, reporter=reporter) if name in self.phones.paths else (),
            sound,
            self._duration(sound) if sound else None,
        )


def _stated_duration(sound: Path) -> float:
    seconds = stated_duration(sound)
    return seconds if seconds and seconds <= MAX_SECONDS else sound_duration(sound)


def audio_files(corpus: Path) -> NamedFiles:
    return NamedFiles(corpus / "audio", recordings(_files(corpus / "audio", AUDIO_EXTENSIONS)))


def phone_files(corpus: Path, reporter: Reporter) -> PhoneFiles:
    mlf = corpus / "phones.mlf"
    return PhoneFiles(mlf if mlf.is_file() else corpus / "phones", reporter)


def _files(folder: Path, extensions: Collection[str]) -> list[str]:
    files = glob("*", root_dir=folder)  # leaves out the ._NAME files that macOS adds
    return sorted(file for file in files if os.path.splitext(file)[1].lower() in extensions)


def _stem(file: str) -> str:
    return sys.intern(os.path.splitext(file)[0])
