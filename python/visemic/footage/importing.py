"""Other trackers' exports, made into points files."""

from collections.abc import Sequence
from pathlib import Path

from visemic.errors import StrPath, VisemicError
from visemic.footage.naming import by_name
from visemic.formats.clocks import Clock
from visemic.formats.files import make_folder, refuse_overwriting
from visemic.formats.ownership import OwnOutputs
from visemic.formats.points import format_points
from visemic.formats.tracker_exports import ImportOptions, read_export
from visemic.mouth.motion import Motion
from visemic.parallel.passes import reported
from visemic.report import SILENT, Recorder, Reporter


def import_points(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    *,
    channels: str | Sequence[str] = (),
    face: int | None = None,
    offset: float = 0.0,
    fps: float | None = None,
    time_column: str | None = None,
    time_unit: str | None = None,
    first_frame: int | None = None,
    reporter: Reporter = SILENT,
) -> dict[str, Motion]:
    """Read tables, `.pts` files or folders of them, and return each one's motion by name.

    `output` is a corpus, which gets `points/NAME.csv`, or for one input a `.csv` file. The
    keywords are the options of `visemic import`. A motion's `times` are (frames,), in seconds, and
    its `values` are (frames, columns), with NaN where the tracker lost the face.

    >>> motions = visemic.import_points(["take1.csv", "take2.csv"], channels=["jaw*"])
    >>> motions["take1"].columns
    ('jawOpen',)
    """
    channels = [channels] if isinstance(channels, str) else channels
    options = ImportOptions(Clock(fps, time_column, time_unit, first_frame), channels, face)
    options.clock.check()
    paths, motions = by_name(inputs), {}
    for name, path in reported(paths.items(), "Importing", len(paths), reporter):
        motion = read_export(path, options, said := Recorder(tracing=False))
        if lost := int((~motion.tracked).sum()):
            said.notice(f"{lost} of {len(motion.times)} frames are lost")
        for _, text in said.messages:
            reporter.notice(f"{path}: {text}")
        motions[name] = motion._replace(times=motion.times + offset)
    if output is not None:
        targets = _targets(list(motions), Path(output))
        refuse_overwriting(paths.values(), targets)
        make_folder(folder := targets[0].parent)
        corpus = folder.parent if folder.name == "points" else folder
        with OwnOutputs(corpus, "import", reporter) as outputs:
            for target, motion in zip(targets, motions.values(), strict=True):
                outputs.write(target, format_points(motion))
    return motions


def _targets(names: list[str], output: Path) -> list[Path]:
    if output.suffix.lower() != ".csv":
        return [output / "points" / f"{name}.csv" for name in names]
    if len(names) > 1:
        remedy = "Name a folder, or put the .pts files of one clip in a folder and import that."
        raise VisemicError("several inputs cannot share one file", file=output, remedy=remedy)
    return [output]
