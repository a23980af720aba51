"""The options that visemic evaluate and visemic study create share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.talker.evaluation.sentences import INPUTS


class TalkerOptions(Command):
    """Talkers, and the recorded sentences that they are to say."""

    talkers: Annotated[
        list[Path], Argument(metavar="TALKER", help="Made by visemic train, or built-in.")
    ]
    corpus: Annotated[Path, Option("--corpus", metavar="CORPUS", help="Holds the tracked motion.")]
    list_file: Annotated[
        Path | None,
        Option("--list", metavar="FILE", help="Clips that were not trained on; by default all."),
    ] = None
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input",
            metavar="|".join(INPUTS),
            help="What drives a talker that has a choice; by default audio. May be repeated.",
        ),
    ] = None
