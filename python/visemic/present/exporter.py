"""What a command's `-o OUT` means: a file, a stream, or a folder with a file for each line."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import Content, encode, make_folder, refuse_overwriting
from visemic.formats.mapping import read_mapping
from visemic.formats.ownership import animation_outputs
from visemic.mouth.motion import Animation
from visemic.present.exports import (
    EXTENSIONS,
    FORMATS,
    KNOWN_EXTENSIONS,
    check_options,
    format_name,
)
from visemic.present.options import Options
from visemic.report import Reporter


class Exporter:
    """Whatever can be found wrong with the output is refused here, before any work is done.

    Each line goes through `export`, perhaps in another process, and then through `store`. Lines
    that share a file are written when the `with` block ends.
    """

    usable_options: ClassVar[tuple[str, ...] | None] = None
    """The options that it takes besides `fps`, if they do not depend on the format."""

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
        self._place, self._names, self._options = place, names, options
        self._is_folder = isinstance(place, Path) and _is_folder(place, as_tree or len(names) > 1)
        file = place if isinstance(place, Path) and not self._is_folder else None
        default = None if file and file.suffix else next(iter(self.extensions))
        self.format = format_name(file or "", format or default, self.extensions)
        if len(names) > 1 and not (self._is_folder or self.holds_many):
            cause = f"{len(names)} utterances cannot go in one file"
            raise VisemicError(cause, file=file, remedy="Name a folder, and `format`.")
        check_options(self.format, options, self.usable_options)
        if options.mapping:
            read_mapping(options.mapping)
        self.open(sources)

    def open(self, sources: Iterable[StrPath | None]) -> None:
        if isinstance(self._place, Path):
            refuse_overwriting(sources, map(self.path_of, self._names))

    @property
    def extensions(self) -> dict[str, str]:
        """The extension of each format that can be written. The first is the default."""
        return EXTENSIONS

    @property
    def holds_many(self) -> bool:
        return False

    def path_of(self, name: str) -> Path:
        assert isinstance(self._place, Path)
        extension = self.extensions[self.format]
        return self._place / (name + extension) if self._is_folder else self._place

    def content(self, animation: Animation, options: Options) -> Content | Iterable[Content]:
        return FORMATS[self.format].content(animation, options)

    def export(self, animation: Animation, reporter: Reporter) -> Any:
        """Return what `store` takes: here, an animation's file in pieces."""
        content = self.content(animation, self._options._replace(reporter=reporter))
        pieces = [content] if isinstance(content, Content) else content
        return [encode(piece) if isinstance(piece, str) else bytes(piece) for piece in pieces]

    def store(self, name: str, exported: Any) -> None:
        if not isinstance(self._place, Path):
            self._place.writelines(exported)
            return
        path = self.path_of(name)
        if self._is_folder:
            make_folder(path.parent)
        with animation_outputs(path.parent) as outputs:
            outputs.write(path, exported)

    def close(self) -> None:
        """Write whatever waited for the last line."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None or isinstance(error, VisemicError):  # a bad line costs only itself
            self.close()


def _is_folder(path: Path, for_many: bool) -> bool:
    suffix = path.suffix.lower()
    is_special = path.exists() and not path.is_file()  # a folder, or a pipe such as /dev/stdout
    return path.is_dir() if is_special else not (suffix in KNOWN_EXTENSIONS if for_many else suffix)
