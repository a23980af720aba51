"""Saving animations, alone or on a character."""

from collections.abc import Mapping
from pathlib import Path

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import refuse_overwriting
from visemic.formats.ownership import animation_outputs
from visemic.mouth.motion import Animation
from visemic.present.exporter import Exporter
from visemic.present.exports import format_for
from visemic.present.options import Options
from visemic.report import SILENT, Reporter


def exporter_for(character: StrPath | None) -> type[Exporter]:
    if character is None:
        return Exporter
    if not Path(character).exists():
        remedy = "Give a model, or a folder of drawings."
        raise VisemicError("there is no such `character`", file=character, remedy=remedy)
    from visemic.present.characters import exporters  # Pillow is slow to import

    if Path(character).is_dir():
        return exporters.DrawingsExporter
    return exporters.ModelExporter


def save(
    animation: Animation | Mapping[str, Animation],
    path: StrPath,
    format: str | None = None,
    *,
    fps: float | None = None,
    mapping: StrPath | None = None,
    hold: float | None = None,
    plain: bool = False,
    character: StrPath | None = None,
    body: StrPath | None = None,
    position: tuple[int, int] | None = None,
    reporter: Reporter = SILENT,
) -> None:
    """Write one file, whose extension picks the format unless one is named.

    `mapping` is a mapping file, `hold` the least time in seconds for which a shape is shown, and
    `plain` draws the contours without retouching. See docs/exports.md.

    `character` is a glTF or VRM model, or a folder of drawn mouths. Those can go over the picture
    `body`, centred on its pixel `position`. Several animations, given by name, become clips in one
    copy of a model, or files in the folder `path`. See docs/characters.md.

    >>> animation = visemic.load().animate([("m", 0.2, 0.3), ("aa", 0.3, 0.6)])
    >>> visemic.save(animation, "ma.html")
    >>> visemic.save(animation, "ma.csv", "arkit", fps=30)
    >>> visemic.save({"ma": animation}, "talking.glb", character="hero.glb")
    """
    options = Options(fps, mapping, hold, plain, reporter, character, body, position)
    if isinstance(animation, Animation) and character is None:
        content = format_for(path, format, options).content(animation, options)
        refuse_overwriting([mapping, animation.sound], [path])
        with animation_outputs(Path(path).parent) as outputs:
            outputs.write(path, content)
        return
    lines = {animation.name: animation} if isinstance(animation, Animation) else animation
    if not isinstance(lines, Mapping) or not lines:
        raise VisemicError("give an animation, or a dictionary of animations by name")
    sounds = [line.sound for line in lines.values()]
    kind = exporter_for(character)
    with kind(Path(path), format, list(lines), [mapping, *sounds], options) as exporter:
        for name, line in lines.items():
            exporter.store(name, exporter.export(line._replace(name=name), reporter))
