"""What a command's `-o OUT` means: a file, a stream, or a folder with a file for each line."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import Content, encode, make_folder, refuse_overwriting
from visemic.formats.mapping import read_mapping
from visemic.formats.ownership import animation_outputs
from visemic.mouth.motion import Animation
from visemic.present.exports import FORMATS, format_for
from visemic.present.options import Options
from visemic.report import Reporter


class Destination:
    """Whatever can be found wrong with the output is refused here, before any work is done."""

    def __init__(
        self,
        place: Path | BinaryIO,
        format: str | None,
        names: Sequence[str],
        sources: Iterable[StrPath | None],
        options: Options = Options(),  # noqa: B008
        *,
        as_tree: bool = False,
    ) -> None:
        """`sources` must not be replaced. With `as_tree`, even one utterance goes in a folder."""
        self._place, self._options = place, options
        self._is_folder = isinstance(place, Path) and _is_folder(place, as_tree or len(names) > 1)
        file = place if isinstance(place, Path) and not self._is_folder else None
        if len(names) > 1 and not self._is_folder:
            cause = f"{len(names)} utterances cannot go in one file"
            raise VisemicError(cause, file=file, remedy="Name a folder, and `format`.")
        default = None if file and file.suffix else "csv"
        self._format = format_for(file or "", format or default, options)
        if options.mapping:
            read_mapping(options.mapping)
        if isinstance(place, Path):
            refuse_overwriting(sources, map(self.path_of, names))

    def path_of(self, name: str) -> Path:
        assert isinstance(self._place, Path)
        return self._place / (name + self._format.extension) if self._is_folder else self._place

    def export(self, animation: Animation, reporter: Reporter) -> list[bytes]:
        """Return an animation's file, in pieces."""
        content = self._format.content(animation, self._options._replace(reporter=reporter))
        pieces = [content] if isinstance(content, Content) else content
        return [encode(piece) if isinstance(piece, str) else bytes(piece) for piece in pieces]

    def store(self, name: str, pieces: Iterable[bytes]) -> None:
        if not isinstance(self._place, Path):
            self._place.writelines(pieces)
            return
        path = self.path_of(name)
        if self._is_folder:
            make_folder(path.parent)
        with animation_outputs(path.parent) as outputs:
            outputs.write(path, pieces)


def _is_folder(path: Path, for_many: bool) -> bool:
    suffix = path.suffix.lower()
    is_known = any(suffix == found.extension for found in FORMATS.values())
    is_special = path.exists() and not path.is_file()  # a folder, or a pipe such as /dev/stdout
    return path.is_dir() if is_special else not (is_known if for_many else suffix)
