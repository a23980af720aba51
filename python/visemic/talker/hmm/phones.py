"""Phones as model names, and the questions about them."""

import re
from collections.abc import Collection
from functools import lru_cache

from visemic.formats.questions import format_questions
from visemic.formats.visemes import read_visemes
from visemic.hmm.questions import starter_questions
from visemic.mouth.phone_features import AUDIBLE_CLASSES, VISIBLE_CLASSES
from visemic.mouth.phones import plain_name
from visemic.mouth.visemes import ARB_TABLE


@lru_cache(1024)
def model_name(phone: str) -> str:
    """Spell whatever HTK's names and patterns give a meaning to, such as the - of ax-h, as _2d_."""
    return re.sub(r"^\d|[^a-z0-9]", lambda found: f"_{ord(found[0]):x}_", plain_name(phone))


def phone_name(model: str) -> str:
    return re.sub(r"_([0-9a-f]+)_", lambda found: chr(int(found[1], 16)), model)


def question_file(known: Collection[str]) -> str:
    """Ask about classes by look and by sound, and about single phones, in all three places."""
    classes = VISIBLE_CLASSES | AUDIBLE_CLASSES
    for phone, viseme in read_visemes(ARB_TABLE).by_phone.items():
        classes.setdefault(f"Viseme{viseme}", []).append(phone)
    classes |= {phone: [phone] for phone in sorted(known)}
    heard = {name: [p for p in phones if p in known] for name, phones in classes.items()}
    return format_questions(starter_questions(heard, centre=True))
