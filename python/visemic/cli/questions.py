"""visemic questions"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from visemic.cli.command import Command
from visemic.errors import VisemicError
from visemic.formats.files import write_file
from visemic.formats.questions import format_questions
from visemic.jobs.questions import questions_from_classes, review_questions


class Questions(Command):
    """Check a question set against a list of models, or write a starter set.

    Example: visemic questions starter.hed --classes classes.txt
    Example: visemic questions anna/questions.hed --models anna/trisemes.list
    """

    file: Annotated[Path, Argument(metavar="FILE", help="The question set, or an edit script.")]
    models: Annotated[
        Path | None, Option("--models", metavar="LIST", help="Check FILE against these names.")
    ] = None
    classes: Annotated[
        Path | None,
        Option("--classes", metavar="FILE", help="Create FILE from lines of `NAME phone...`."),
    ] = None
    visemes: Annotated[
        Path | None,
        Option("--visemes", metavar="FILE", help="Create FILE about the visemes of this table."),
    ] = None
    centre: Annotated[
        bool, Option("--centre", help="Ask about the centre too, for trees shared across phones.")
    ] = False

    def run(self) -> None:
        if self.classes or self.visemes:
            self._create()
        elif self.centre or not self.models:
            cause = "--centre is for a new set" if self.centre else "there is nothing to do"
            remedy = "Give --models to check FILE, or --classes or --visemes to create it."
            raise VisemicError(cause, remedy=remedy)
        if self.models:
            questions, models, findings = review_questions(self.file, self.models, self.console)
            for line, text in findings:
                print(f"{self.file}:{line}: {text}" if line else f"{self.file}: {text}")
            print(f"questions: {questions}, models: {models}, findings: {len(findings)}")

    def _create(self) -> None:
        if self.file.is_file():
            remedy = "Remove it or choose another name; it may hold edits."
            raise VisemicError("the file exists", file=self.file, remedy=remedy)
        questions = questions_from_classes(self.classes, self.visemes, centre=self.centre)
        write_file(self.file, format_questions(questions))
