"""Phones as model names, the questions about them, and stand-ins for those never heard."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from visemic.errors import VisemicError, listing, with_near_matches
from visemic.formats.questions import format_questions
from visemic.formats.visemes import read_visemes
from visemic.hmm.questions import starter_questions
from visemic.mouth.phones import plain_name
from visemic.mouth.visemes import ARB_TABLE
from visemic.talker.htk.questions import PHONE_CLASSES

_SOUND_CLASSES = {
    "Stop": "p b t d k g",
    "VoicedStop": "b d g",
    "VoicelessStop": "p t k",
    "Nasal": "m n ng",
    "Approximant": "l r w y",
    "Velar": "k g ng",
    "Voiceless": "p t k f th s sh ch hh",
    "Diphthong": "aw ay ey ow oy",
    "EndsFront": "ay ey iy oy y",
    "EndsRound": "aw ow uw w",
    "Lax": "ah eh ih uh",
}


@lru_cache(1024)
def model_name(phone: str) -> str:
    """Spell whatever HTK's names and patterns give a meaning to, such as the - of ax-h, as _2d_."""
    return re.sub(r"^\d|[^a-z0-9]", lambda found: f"_{ord(found[0]):x}_", plain_name(phone))


def phone_name(model: str) -> str:
    return re.sub(r"_([0-9a-f]+)_", lambda found: chr(int(found[1], 16)), model)


def question_file(known: Collection[str]) -> str:
    """Ask about classes by look and by sound, and about single phones, in all three places."""
    classes = {name: phones.split() for name, phones in (PHONE_CLASSES | _SOUND_CLASSES).items()}
    for phone, viseme in read_visemes(ARB_TABLE).by_phone.items():
        classes.setdefault(f"Viseme{viseme}", []).append(phone)
    classes |= {phone: [phone] for phone in sorted(known)}
    heard = {name: [p for p in phones if p in known] for name, phones in classes.items()}
    return format_questions(starter_questions(heard, centre=True))


def stand_ins(unheard: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """Choose for each phone one of the nearest viseme that was heard, and of the likest sound."""
    table = read_visemes(ARB_TABLE)
    looks = {phone: viseme for phone in known if (viseme := table.viseme(phone_name(phone)))}
    wanted = {phone: table.viseme(phone_name(phone)) if looks else None for phone in unheard}
    if unknown := sorted(phone_name(phone) for phone, viseme in wanted.items() if not viseme):
        names = listing(with_near_matches(unknown, [phone_name(phone) for phone in known]))
        remedy = "Use the phones that the talker was trained on."
        raise VisemicError(f"the talker has no model or stand-in for {names}", remedy=remedy)
    chosen = {}
    for phone, viseme in wanted.items():
        nearest = table.stand_in(viseme or "", set(looks.values()))
        alike = [other for other in looks if looks[other] == nearest]
        chosen[phone] = max(alike, key=lambda other: _shared_classes(phone, other))
    return chosen


def _shared_classes(first: str, second: str) -> int:
    classes = [phones.split() for phones in (PHONE_CLASSES | _SOUND_CLASSES).values()]
    return sum((first in phones) == (second in phones) for phones in classes)
