"""The questions that decision trees may ask about a triseme's neighbours."""

from collections.abc import Collection

from visemic.formats.questions import format_questions
from visemic.hmm.questions import starter_questions
from visemic.mouth.visemes import VisemeTable

PHONE_CLASSES = {
    "Vowel": "aa ae ah ao aw ay eh er ey ih iy ow oy uh uw",
    "Open": "aa ae aw ay eh",
    "NotClose": "aa ae ah ao aw ay eh ey",
    "Front": "ae eh ey ih iy y",
    "CloseFront": "ih iy y",
    "Spread": "ae ay eh ey ih iy y s z",
    "RoundVowel": "ao ow oy uh uw",
    "Puckered": "uh uw w",
    "Round": "ao er ow oy uh uw r w",
    "Protruded": "ao er ow oy uh uw r w ch jh sh zh",
    "Labial": "p b m f v",
    "LabialOrGlide": "p b m f v w",
    "Closed": "p b m sil",
    "Fricative": "f v th dh s z sh zh",
    "Sibilant": "s z sh zh ch jh",
    "Alveolar": "t d s z n l",
    "Tongue": "t d s z n l k g ng th dh y hh",
}


def question_file(table: VisemeTable, known: Collection[str]) -> str:
    """Return QS commands about each class of phones, then each viseme, on either side."""
    classes = {
        name: sorted({table.viseme(phone) or "" for phone in phones.split()} & {*known})
        for name, phones in PHONE_CLASSES.items()
    }
    classes |= {viseme: [viseme] for viseme in sorted(known)}
    return format_questions(starter_questions(classes))
