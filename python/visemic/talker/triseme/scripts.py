"""The lists, questions and scripts that are particular to trisemes."""

from collections.abc import Collection, Sequence

from visemic.formats.questions import format_questions
from visemic.hmm.questions import starter_questions
from visemic.mouth.phone_features import VISIBLE_CLASSES
from visemic.mouth.visemes import VisemeTable
from visemic.talker.htk.hed_scripts import family, lines, located


def every_triseme(visemes: Sequence[str]) -> list[str]:
    """List all that could occur, at the ends of an utterance too."""
    lefts, rights = ["", *(f"{v}-" for v in visemes)], ["", *(f"+{v}" for v in visemes)]
    return [left + viseme + right for viseme in visemes for left in lefts for right in rights]


def tying(
    visemes: Sequence[str],
    states: int,
    threshold: float,
    least_occupancy: float,
    questions: str,
    folder: str = "",
) -> str:
    """Grow a tree for each state of each viseme, and save the trees."""
    trees = (
        f'TB {threshold:g} "{viseme}_{state}_" {{{family(viseme)}.state[{state}]}}'
        for viseme in visemes
        for state in range(2, states + 2)
    )
    occupancy = f"RO {least_occupancy:g} {located(folder, 'statistics')}"
    return lines([questions.rstrip(), occupancy, *trees, f"ST {located(folder, 'trees')}"])


def question_file(table: VisemeTable, known: Collection[str]) -> str:
    """Return QS commands about each class of phones, then each viseme, on either side."""
    classes = {
        name: sorted({table.viseme(phone) or "" for phone in phones} & {*known})
        for name, phones in VISIBLE_CLASSES.items()
    }
    classes |= {viseme: [viseme] for viseme in sorted(known)}
    return format_questions(starter_questions(classes))
