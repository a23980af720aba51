"""Which sound and words each label file was made from, so that changing either is noticed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from visemic.formats.ownership import Record, checksum
from visemic.talker.english.lexicon import Word


class Provenance:
    """Lines in a folder's record of checksums that tie each phones file to its inputs."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, Record(folder, "align inputs")

    def add(self, clip: str, sound: Path, words: Sequence[Word]) -> None:
        self._record.add(self._lines(clip, checksum(sound), repr(words)))

    def is_stale(self, clip: str, sound: Path, words: Sequence[Word] | None) -> bool:
        """Say whether labels that nobody has changed were made from another sound or other words.

        With None for `words`, only the sound is compared.
        """
        if not (self._folder / phones_file(clip)).is_file():
            return False
        inputs = [checksum(sound), *([] if words is None else [repr(words)])]
        is_own, *are_same = map(self._record.has, self._lines(clip, *inputs))
        return is_own and not all(are_same)

    def _lines(self, clip: str, *inputs: str) -> list[str]:
        """Return a line for the labels alone, and one for them with each of the inputs."""
        name = phones_file(clip)
        labels = checksum(self._folder / name)
        digests = (hashlib.sha256(f"{labels}{part}".encode()).hexdigest() for part in ("", *inputs))
        return [self._record.line(name, digest) for digest in digests]


def phones_file(clip: str) -> str:
    return f"phones/{clip}.lab"
