"""The formats that an animation can be saved in."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import Content, Outputs, make_folder, write_file
from visemic.formats.points import format_points
from visemic.mouth.motion import Animation
from visemic.present.player import player_page


class Format(NamedTuple):
    extension: str
    content: Callable[[Animation], Content]


FORMATS = {
    "csv": Format(".csv", lambda animation: format_points(animation.motion)),
    "html": Format(".html", lambda animation: player_page(animation.name, {"": animation})),
}
"""Where several share an extension, the extension alone picks the first."""


def format_for(path: StrPath, name: str | None = None) -> Format:
    """Return the format of the given name, or else that of the path's extension."""
    extension = Path(path).suffix.lower()
    by_extension = (found for found in FORMATS.values() if found.extension == extension)
    if found := FORMATS.get(name) if name else next(by_extension, None):
        return found
    remedy = f"Choose from {', '.join(FORMATS)}."
    raise VisemicError(0, "there is no such format", token=name or extension, remedy=remedy)


def save(animation: Animation, path: StrPath, format: str | None = None) -> None:
    """Write one file, whose extension picks the format unless one is named."""
    write_file(path, format_for(path, format).content(animation))


def save_all(animations: Iterable[Animation], folder: StrPath, format: str) -> None:
    """Write `NAME.ext` for every animation, or on failure for none."""
    extension, content = format_for(folder, format)
    with Outputs() as outputs:
        for animation in animations:
            make_folder(folder)
            outputs.write(Path(folder, Path(animation.name).name + extension), content(animation))
