"""Timed phones without audio: from words alone, or from a synthesiser's timings."""

from collections.abc import Sequence

from visemic.errors import VisemicError, listing
from visemic.mouth.phones import SILENCE, Phone, without_gaps
from visemic.report import Reporter
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.english.phones import SECONDS, centre, from_ipa, is_arpabet, spread

_WEAK_WORDS = frozenset(
    """a am an and are as at be but by can for from had has have he her his i in is it its my of on
    or she that the their them to was we were will with would you your""".split()
)
_WEAK, _BEFORE_PAUSE = 0.8, 1.4
_LEAD_IN, _LEAD_OUT = 0.3, 0.5
_LONGEST_STRETCH = 2.2
"""Some synthesisers give only when each word starts. Past this stretch, the rest is a pause."""


def spoken(words: Sequence[Word]) -> list[Phone]:
    """Time words as a calm reader would: short weak words, and a drawl before each pause."""
    phones, now = [], _LEAD_IN
    for number, word in enumerate(words, 1):
        names = word.pronunciations[0]
        is_last = bool(word.pause) or number == len(words)
        pace = _WEAK if word.spelling in _WEAK_WORDS and not is_last else 1
        for place, name in enumerate(names, 1 - len(names)):
            drawl = _BEFORE_PAUSE if is_last and place >= -1 else 1
            phones.append(Phone(name, now, now := now + SECONDS[name] * pace * drawl))
        now += word.pause
    return without_gaps(phones, phones[-1].end + _LEAD_OUT)


def english_phones(labels: Sequence[Phone], lexicon: Lexicon, reporter: Reporter) -> list[Phone]:
    """Convert timed labels, which are ARPAbet phones, IPA phones or words, to ARPAbet."""
    end = labels[-1].end
    named = [label._replace(name=centre(label.name)) for label in labels]
    named = [label for label in named if not label.silent and any(map(str.isalnum, label.name))]
    if not all(label.name.isascii() for label in named) and _mostly_ipa(named):
        named = _from_ipa(named)
    elif 2 * sum(is_arpabet(label.name) for label in named) <= len(named):
        named = [phone for label in named for phone in _from_word(label, lexicon, reporter)]
    return without_gaps(named, end) or [Phone(SILENCE, 0, end)]


def _mostly_ipa(labels: Sequence[Phone]) -> bool:
    return sum(from_ipa(label.name) is not None for label in labels) > 0.8 * len(labels)


def _from_ipa(labels: Sequence[Phone]) -> list[Phone]:
    if unknown := sorted({label.name for label in labels if from_ipa(label.name) is None}):
        remedy = "Replace each with the nearest English phone."
        raise VisemicError(f"these are not English sounds: {listing(unknown)}", remedy=remedy)
    phones: list[Phone] = []
    stressed_at = None
    for name, start, end in labels:
        if sounds := from_ipa(name):
            phones += spread(sounds, start if stressed_at is None else stressed_at, end)
            stressed_at = None
        elif name in "\u02c8\u02cc":  # a stress mark that is timed belongs to the next sound
            stressed_at = start
        elif phones:
            phones[-1] = phones[-1]._replace(end=end)
    return phones


def _from_word(label: Phone, lexicon: Lexicon, reporter: Reporter) -> list[Phone]:
    names = [
        name for word in lexicon.words(label.name, reporter) for name in word.pronunciations[0]
    ]
    longest = _LONGEST_STRETCH * sum(SECONDS[name] for name in names)
    return spread(names, label.start, min(label.end, label.start + longest))
