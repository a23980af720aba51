"""visemic check"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.talker.survey import check


class CorpusOptions(Command):
    corpus: Annotated[Path, Argument(metavar="CORPUS", help="Holds audio/, points/ and phones/.")]
    list_file: Annotated[
        Path | None, Option("--list", metavar="FILE", help="Take only the clips named here.")
    ] = None
    visemes: Annotated[
        Path | None, Option("--visemes", metavar="FILE", help="Use another viseme table.")
    ] = None


class Check(CorpusOptions):
    """Report a corpus's faults, what training will do about each, and its viseme coverage.

    Example: visemic check corpus --list corpus/lists/train.txt
    """

    def run(self) -> None:
        survey = check(
            self.corpus, list_file=self.list_file, visemes=self.visemes, reporter=self.console
        )
        print(survey)
        if not survey.cleaned.clips:
            raise VisemicError(0, "no clip is usable", file=self.corpus)
