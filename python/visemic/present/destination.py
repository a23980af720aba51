"""What a command's `-o OUT` means: one file, or a folder with a file for each utterance."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import refuse_overwriting
from visemic.mouth.motion import Animation
from visemic.present.exports import FORMATS, file_in, format_for, save, save_all
from visemic.present.options import Options


class Destination(NamedTuple):
    path: Path
    format: str | None
    options: Options = Options()

    def write(
        self,
        animations: Iterable[Animation],
        names: Sequence[str],
        sources: Iterable[StrPath | None],
    ) -> None:
        """`animations` may be lazy: none is asked for until the outputs are known to be sound."""
        if self._is_folder(len(names)):
            found = format_for(self.path, self.format or "csv")
            refuse_overwriting(sources, (file_in(self.path, name, found) for name in names))
            save_all(animations, self.path, self.format or "csv", self.options)
        elif len(names) == 1:
            format_for(self.path, self.format, self.options)
            refuse_overwriting(sources, [self.path])
            (animation,) = animations
            save(animation, self.path, self.format, **self.options._asdict())
        else:
            cause = f"{len(names)} utterances cannot go in one file"
            raise VisemicError(cause, file=self.path, remedy="Name a folder, and `format`.")

    def _is_folder(self, count: int) -> bool:
        suffix = self.path.suffix.lower()
        is_known = any(suffix == found.extension for found in FORMATS.values())
        return self.path.is_dir() or not (suffix if count == 1 else is_known)
