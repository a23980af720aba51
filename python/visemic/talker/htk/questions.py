"""The questions that decision trees may ask about a triseme's neighbours."""

from collections.abc import Collection

from visemic.formats.questions import format_questions
from visemic.hmm.questions import starter_questions
from visemic.mouth.phone_features import VISIBLE_CLASSES
from visemic.mouth.visemes import VisemeTable


def question_file(table: VisemeTable, known: Collection[str]) -> str:
    """Return QS commands about each class of phones, then each viseme, on either side."""
    classes = {
        name: sorted({table.viseme(phone) or "" for phone in phones} & {*known})
        for name, phones in VISIBLE_CLASSES.items()
    }
    classes |= {viseme: [viseme] for viseme in sorted(known)}
    return format_questions(starter_questions(classes))
