"""A question file that a user gives to training."""

from collections.abc import Sequence

from visemic.errors import VisemicError, listing
from visemic.formats.edit_script import read_edit_script
from visemic.formats.files import read_text
from visemic.hmm.matching import NameIndex
from visemic.hmm.trees import Question
from visemic.report import Reporter


def read_question_file(path: str) -> str:
    """Return the text of a user's questions, which will become part of a script."""
    _questions(path)
    return read_text(path)


def announce_idle_questions(path: str, models: Sequence[str], reporter: Reporter) -> None:
    """Name the questions that match no model. HHEd drops them, and trees may keep one leaf."""
    questions = _questions(path)
    answers = NameIndex(models).answers([question.patterns for question in questions])
    if idle := [q.name for q, bits in zip(questions, answers, strict=True) if not bits.any()]:
        reporter.notice(
            f"{path}: {len(idle)} of {len(questions)} questions match no model "
            f"({listing(idle, 5)}). The models have names like {models[len(models) // 2]}."
        )


def announce_unasked_centre(path: str, phones: Sequence[str], reporter: Reporter) -> None:
    """Give notice if no question asks about the centre, for trees that span all phones."""
    index = NameIndex(f"{phones[0]}-{phone}+{phones[0]}" for phone in phones)
    answers = index.answers_by_name([question.patterns for question in _questions(path)])
    if (answers == answers[0]).all():
        reporter.notice(
            f"{path}: no question asks about the centre phone, so all phones will look alike. "
            "visemic questions --centre writes a set that does."
        )


def _questions(path: str) -> list[Question]:
    edits = read_edit_script(path).edits
    for command, _, line in edits:
        if command != "QS":
            cause, remedy = "a question file may hold only QS commands", "Remove this one."
            raise VisemicError(cause, file=path, line=line, token=command, remedy=remedy)
    return [edit.arguments[0] for edit in edits]
