"""visemic mapping"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError, check_choice
from visemic.formats.files import read_text, write_file
from visemic.present.options import MAPPINGS


class Mapping(Command):
    """Copy a format's built-in mapping, to edit and give to visemic animate --mapping.

    Example: visemic mapping rhubarb -o my-rhubarb.txt
    """

    name: Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(MAPPINGS)}.")]
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="By default it is printed.")
    ] = None

    def run(self) -> None:
        check_choice("mapping", self.name, MAPPINGS)
        text = read_text(MAPPINGS[self.name])
        if self.output:
            if self.output.is_file() and read_text(self.output) != text:
                remedy = "Remove it or choose another name; it may hold edits."
                raise VisemicError("the file exists", file=self.output, remedy=remedy)
            write_file(self.output, text)
        else:
            print(text, end="")
