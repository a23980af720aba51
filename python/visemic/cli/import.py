"""visemic import"""  # noqa: N999  (named after its command)

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.footage.importing import import_points


class Import(Command):
    """Turn another tracker's exports into points files.

    An INPUT is an OpenFace CSV, a Live Link Face CSV, any table of named channels, a 68-point .pts
    file, or a folder of one clip's numbered .pts files.

    Example: visemic import takes/*.csv --channels 'jaw*,mouth*' -o corpus
    """

    inputs: Annotated[list[Path], Argument(metavar="INPUT", help="One for each clip.")]
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="OUT", help="A corpus, or for one input a .csv file."),
    ]
    channels: Annotated[
        list[str] | None,
        Option("--channels", metavar="NAMES", help="Keep only these; * and ? are wildcards."),
    ] = None
    face: Annotated[
        int | None, Option("--face", metavar="N", help="Which of OpenFace's faces to take.")
    ] = None
    offset: Annotated[
        float, Option("--offset", metavar="SECONDS", help="Add this to every time.")
    ] = 0.0
    fps: Annotated[
        float | None,
        Option("--fps", metavar="N", help="Time the frames by their numbers, at this rate."),
    ] = None
    first_frame: Annotated[
        int | None, Option("--first-frame", metavar="N", help="The frame number at time 0.")
    ] = None
    time_column: Annotated[
        str | None, Option("--time-column", metavar="NAME", help="If its name is unusual.")
    ] = None
    time_unit: Annotated[
        str | None, Option("--time-unit", metavar="s|ms|us|ns", help="By default s.")
    ] = None

    def run(self) -> None:
        motions = import_points(
            self.inputs,
            self.output,
            channels=[name.strip() for names in self.channels or [] for name in names.split(",")],
            face=self.face,
            offset=self.offset,
            fps=self.fps,
            time_column=self.time_column,
            time_unit=self.time_unit,
            first_frame=self.first_frame,
            reporter=self.console,
        )
        for name, motion in motions.items():
            span = f"{motion.times[0]:.2f} to {motion.times[-1]:.2f} s"
            print(f"{name}: {len(motion.times)} frames, {span}, {len(motion.columns)} columns")
