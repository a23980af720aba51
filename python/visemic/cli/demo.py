"""visemic demo"""

import shlex
from contextlib import chdir
from pathlib import Path
from typing import Annotated

from typer import Option

from visemic.cli.command import Command
from visemic.cli.main import run
from visemic.errors import VisemicError
from visemic.formats.files import write_file
from visemic.formats.folders import FolderKind, publishing
from visemic.present.demo import TRAJECTORY, demo_page, novelty
from visemic.talker.demo import recipe as demo

PAGE = "demo.html"


class Demo(Command):
    """Train HMMs on a synthetic corpus with HTK's tools, and write a page on which they speak.

    Every file stays in DIR, where the commands shown can be run again.

    Example: visemic demo -o visemic-demo
    """

    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to make.")] = (
        Path("visemic-demo")
    )

    def run(self) -> None:
        here = Path()
        kind = FolderKind("demo", TRAJECTORY)
        with publishing(self.output, kind, reporter=self.console) as draft, chdir(draft):
            print(f"Making a synthetic corpus in {self.output}, and training on it:\n")
            phones = demo.prepare(here)
            _run_all(demo.LABELLING)
            demo.prepare_training(here)
            _run_all(demo.TRAINING)
            write_file(PAGE, demo_page(here, phones))
        print(f'\nGenerated "{demo.SENTENCE}". {novelty(self.output)}')
        print("The page ends with the built-in talker, which animates anyone's speech:")
        print("  visemic animate speech.wav -o speech.html")
        print(f"Open {(self.output / PAGE).resolve().as_uri()}")


def _run_all(commands: list[str]) -> None:
    for command in commands:
        print(f"  {command}", flush=True)
        if run(shlex.split(command)):
            raise VisemicError("the command above failed")
