"""visemic unpack"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.mouth.motion import Animation
from visemic.present.exporter import Exporter
from visemic.talker.htk.packing import unpack
from visemic.talker.shapes.coding import Coding


class Unpack(Command):
    """Turn trajectories that HMGenS wrote as text into the corpus's own lip points.

    Example: visemic unpack generated/*.lip --coding coding.npz --smooth -o points
    """

    files: Annotated[list[Path], Argument(metavar="TRAJECTORY", help="A frame on each line.")]
    coding: Annotated[
        Path, Option("--coding", metavar="FILE", help="The coding.npz of visemic pack or a talker.")
    ]
    output: Annotated[
        Path, Option("-o", "--output", metavar="OUT", help="A folder, or for one input a file.")
    ]
    format: Annotated[
        str | None, Option("--format", metavar="F", help="As in visemic animate.")
    ] = None
    smooth: Annotated[
        bool, Option("--smooth", help="Remove the zigzag between odd and even frames.")
    ] = False

    def run(self) -> None:
        coding = Coding.read(self.coding)
        names = [path.stem for path in self.files]
        exporter = Exporter(self.output, self.format, names, [*self.files, self.coding])
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            file = exporter.path_of(repeated[0])
            raise VisemicError("two inputs have this name", file=file, remedy="Rename one.")
        for name, path in zip(names, self.files, strict=True):
            animation = Animation(name, unpack(path, coding, self.smooth))
            exporter.store(name, exporter.export(animation, self.console))
