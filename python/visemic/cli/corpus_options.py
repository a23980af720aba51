"""The options that visemic check and visemic pack share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command


class CorpusOptions(Command):
    corpus: Annotated[Path, Argument(metavar="CORPUS", help="Holds audio/, points/ and phones/.")]
    list_file: Annotated[
        Path | None, Option("--list", metavar="FILE", help="Take only the clips named here.")
    ] = None
    visemes: Annotated[
        Path | None, Option("--visemes", metavar="FILE", help="Use another viseme table.")
    ] = None
