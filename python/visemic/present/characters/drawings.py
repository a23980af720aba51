"""A folder of drawn mouths, shown one at a time, perhaps over a picture of the body."""

import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from visemic.errors import StrPath, VisemicError, listing
from visemic.formats.files import read_bytes
from visemic.formats.mapping import read_mapping
from visemic.mouth.mapping import ShapeMapping
from visemic.mouth.motion import Animation
from visemic.present.cues import MOHO_FPS, shapes_at
from visemic.present.options import MAPPINGS, Options, times_of
from visemic.present.player import data_uri, scripted_page, speech_data
from visemic.present.video import Film, encoded
from visemic.report import Reporter

MAX_SIDE = 8192

_KINDS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP", ".gif": "GIF"}
_KINDS |= {".bmp": "BMP", ".tga": "TGA", ".tif": "TIFF", ".tiff": "TIFF"}
_PAGE_SIZE = 1280, 1280


class _Standard(NamedTuple):
    title: str
    mapping: str
    stand_ins: Mapping[str, str]
    """For each drawing that may be left out, the one that is shown in its place."""
    extras: Mapping[str, str] = {}
    """Drawings that the mapping lacks, and the phone that each one takes over."""


_STANDARDS = (
    _Standard("Rhubarb's", "rhubarb", {"G": "B", "H": "C", "X": "A"}),
    _Standard(
        "Preston Blair's", "moho", {"FV": "etc", "L": "E", "U": "O", "rest": "MBP"}, {"WQ": "w"}
    ),
)


class Drawings:
    def __init__(
        self,
        folder: Path,
        mapping: StrPath | None,
        body: StrPath | None,
        position: tuple[int, int] | None,
    ) -> None:
        """`position` is the pixel of the body on which the middle of each drawing goes."""
        self._folder = folder
        paths = [p for p in sorted(folder.iterdir()) if _is_picture(p, body)]
        self._title, self._mapping, self._paths = _matched(folder, paths, mapping)
        self._unused = [path.name for path in paths if path not in self._paths.values()]
        self.files, self.shapes = [*self._paths.values(), body], list(self._paths)
        self._mouths = {shape: _read(path) for shape, path in self._paths.items()}
        width, height = (max(m.size[axis] for m in self._mouths.values()) for axis in (0, 1))
        self._body = _read(Path(body)) if body else Image.new("RGBA", (width, height))
        self._middle = _middle(self._body, (width, height), body, position)

    def describe(self, reporter: Reporter) -> None:
        """Say what was matched."""
        found = listing([path.name for path in self._paths.values()])
        unused = f". Not used: {listing(self._unused)}" if self._unused else ""
        reporter.notice(f"{self._folder} has {self._title} shapes: {found}{unused}")

    def shown(self, animation: Animation, options: Options) -> list[str]:
        """Return the shape on each frame."""
        fps = options.fps or MOHO_FPS
        middles = times_of(animation, fps) + 0.5 / fps
        return shapes_at(middles, animation, self._mapping, options._replace(fps=fps))

    def picture(self, shape: str) -> Image.Image:
        mouth, picture = self._mouths[shape], self._body.copy()
        x, y = self._middle
        picture.alpha_composite(mouth, (x - mouth.width // 2, y - mouth.height // 2))
        return picture

    def video(self, kind: str, animation: Animation, options: Options) -> Iterable[bytes]:
        """Return a video of one of `video.CODECS`. MP4 has no transparency, so it is on white."""
        shown, size = self.shown(animation, options), self._body.size
        even = (size[0] + size[0] % 2, size[1] + size[1] % 2)
        pictures = {}
        for shape in set(shown):
            canvas = Image.new("RGBA", even, "white" if kind == "mp4" else 0)
            canvas.alpha_composite(self.picture(shape))
            pictures[shape] = np.asarray(canvas.convert("RGB") if kind == "mp4" else canvas)
        frames, fps = map(pictures.__getitem__, shown), options.fps or MOHO_FPS
        return encoded(Film(frames, len(shown), even, fps, animation.sound), options.reporter, kind)

    def page(self, animation: Animation, options: Options) -> str:
        shown, pictures = self.shown(animation, options), {}
        for shape in dict.fromkeys(shown):
            picture = self.picture(shape)
            picture.thumbnail(_PAGE_SIZE)
            pictures[shape] = data_uri("image/png", as_png(picture))
        times = times_of(animation, options.fps or MOHO_FPS).round(6).tolist()
        mouth = {"label": "", "times": times, "shown": shown, "pictures": pictures}
        data = {"mouths": [mouth | {"size": picture.size}], "duration": times[-1]}
        data |= speech_data(animation)
        texts = {"title": animation.name, "words": animation.text or "", "caption": ""}
        return scripted_page("player.html", ["drawings.js", "player.js"], data, **texts, credit="")


def as_png(picture: Image.Image) -> bytes:
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _is_picture(path: Path, body: StrPath | None) -> bool:
    is_body = body and path.resolve() == Path(body).resolve()
    return path.suffix.lower() in _KINDS and not path.name.startswith(".") and not is_body


def _matched(
    folder: Path, paths: Sequence[Path], own: StrPath | None
) -> tuple[str, ShapeMapping, dict[str, Path]]:
    """Return whose shapes the drawings are, their mapping, and the drawing of each shape."""
    standards = [_Standard("the mapping's", "", {})] if own else _STANDARDS
    mappings = [(s, read_mapping(own or MAPPINGS[s.mapping])) for s in standards]
    choices = [(s, m, _named(paths, [*m.shapes, *s.extras])) for s, m in mappings]
    standard, mapping, found = max(choices, key=lambda choice: len(choice[2]))
    if missing := [s for s in mapping.shapes if s not in found and s not in standard.stand_ins]:
        cause = f"of {standard.title} shapes, there is no drawing for {listing(missing)}"
        remedy = f"Name each like {missing[0]}.png, or list your own names in a `mapping`."
        raise VisemicError(cause, file=folder, remedy=remedy)
    for shape, files in found.items():
        if len(files) > 1:
            cause = f"{listing([file.name for file in files])} are all named after {shape}"
            raise VisemicError(cause, file=folder, remedy="Keep one of them in the folder.")
    shapes = mapping.shapes
    for shape, phone in standard.extras.items():
        if shape in found:
            shapes[shape] = {phone: shapes[mapping.shape_for(phone) or ""].pop(phone)}
    for shape in [shape for shape in shapes if shape not in found]:
        shapes[standard.stand_ins[shape]] |= shapes.pop(shape)
    return standard.title, mapping, {shape: found[shape][0] for shape in shapes}


def _named(paths: Iterable[Path], shapes: Sequence[str]) -> dict[str, list[Path]]:
    """Give each drawing to the longest shape that its name ends with, as in `lisa-A.png`."""
    found = dict[str, list[Path]]()
    for path in paths:
        endings = [s for s in shapes if re.search(rf"(^|[ ._-]){re.escape(s)}$", path.stem, re.I)]
        endings += [s for s in shapes if re.search(rf"(?<=mouth){re.escape(s)}$", path.stem, re.I)]
        if endings:
            shape = max(endings, key=lambda s: (len(s), path.stem.endswith(s)))
            found.setdefault(shape, []).append(path)
    return found


def _read(path: Path) -> Image.Image:
    too_large = VisemicError(f"a side is over {MAX_SIDE} pixels", file=path, remedy="Shrink it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            picture = Image.open(io.BytesIO(read_bytes(path)), formats=[*_KINDS.values()])
            if max(picture.size) > MAX_SIDE:
                raise too_large
            upright = ImageOps.exif_transpose(picture)
            if upright.mode.startswith("I;16"):  # `convert` would clip it, not scale it
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        cause = "this is not a whole picture"
        raise VisemicError(cause, file=path, remedy="Save it again, as PNG.") from None


def _middle(
    picture: Image.Image,
    mouth: tuple[int, int],
    body: StrPath | None,
    position: tuple[int, int] | None,
) -> tuple[int, int]:
    size = f"{picture.width} x {picture.height} pixels"
    if position is None:
        if picture.size == mouth:
            return picture.width // 2, picture.height // 2
        cause = f"the body is {size} and the mouths are {mouth[0]} x {mouth[1]}"
        raise VisemicError(cause, file=body, remedy="Give the `position` of the mouth's middle.")
    if not body:
        raise VisemicError("`position` is a place on a body", remedy="Give `body` too.")
    if not (0 <= position[0] < picture.width and 0 <= position[1] < picture.height):
        remedy = "Count from its top left corner."
        raise VisemicError(f"`position` is outside the body's {size}", file=body, remedy=remedy)
    return round(position[0]), round(position[1])
