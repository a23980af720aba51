"""The options that give an utterance's words."""

from pathlib import Path
from typing import Annotated

from typer import Option

from visemic.cli.command import Command


class WordOptions(Command):
    text: Annotated[
        str | None, Option("--text", metavar="TEXT", help="The words themselves, of one utterance.")
    ] = None
    prompts: Annotated[
        Path | None, Option("--prompts", metavar="FILE", help="Lines of a name and its words.")
    ] = None
    dictionary: Annotated[
        Path | None, Option("--dict", metavar="FILE", help="Your own pronunciations.")
    ] = None
