"""Timed phones without audio: from words alone, or from a synthesiser's timings."""

import re
from collections.abc import Sequence

from visemic.errors import VisemicError, listing
from visemic.mouth.phone_features import ARPABET, from_ipa, phones_with
from visemic.mouth.phones import SILENCE, Phone, plain_name, without_gaps
from visemic.report import Reporter
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.english.phones import SECONDS, share_time

_WEAK_WORDS = frozenset(
    """a am an and are as at be but by can for from had has have he her his i in is it its my of on
    or she that the their them to was we were will with would you your""".split()
)
_WEAK, _BEFORE_PAUSE = 0.8, 1.4
_LEAD_IN, _LEAD_OUT = 0.3, 0.5
_LONGEST_STRETCH = 2.2
"""Some synthesisers give only when each word starts. Past this stretch, the rest is a pause."""
_PAUSE_STEP = 0.1
_CONTEXT = re.compile(r"^[^-\s]+-([^+\s]+)\+\S+$|^(\S+)_[BIES]$")
"""HTS writes a phone as `sil^hh-ah+l=ow@2_1`, and Kaldi as `AH0_I`."""
_NOISE = re.compile(r"<[^<>]*>|\[[^][]*\]|nsn|oov", re.IGNORECASE)
_PHONETIC_LETTER = re.compile("[\u014b\u0250-\u02af\u02c8\u02d0\u03b2\u03b8\u03c7]")
_TWO_LETTER_VOWELS = phones_with("vowel") - {"aw", "ow"}
"""ARPAbet's, less those that the Montreal Forced Aligner's IPA spells alike."""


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
    """Convert timed labels, which are ARPAbet phones, IPA phones or words, to ARPAbet.

    Most of the labels decide which they are, but one in double quotes is always a word.
    """
    end, named = labels[-1].end, _spoken_labels(labels)
    words = [label for label in named if label.name.startswith('"')]
    phones = [label for label in named if not label.name.startswith('"')]
    if _is_ipa([label.name for label in phones]):
        phones = _from_ipa(phones)
    elif 2 * sum(plain_name(label.name) in ARPABET for label in phones) <= len(phones):
        phones, words = [], named
    phones += [phone for label in words for phone in _from_words(label, lexicon, reporter)]
    return without_gaps(sorted(phones, key=lambda p: p.start), end) or [Phone(SILENCE, 0, end)]


def phrases_of(labels: Sequence[Phone]) -> str | None:
    """Return the text of labels that are whole phrases, as subtitles are."""
    phrases = [label.name for label in labels if not label.silent]
    is_coarse = sum(len(phrase.split()) for phrase in phrases) >= 2 * len(phrases) > 0
    return "\n".join(phrases) if is_coarse else None


def _spoken_labels(labels: Sequence[Phone]) -> list[Phone]:
    """Drop pauses, noises and punctuation, and the context that some toolkits add to a phone."""
    named = [label._replace(name=_CONTEXT.sub(r"\1\2", label.name)) for label in labels]
    named = [label for label in named if not label.silent and not _NOISE.fullmatch(label.name)]
    return [label for label in named if any(map(str.isalnum, label.name))]


def _is_ipa(names: list[str]) -> bool:
    """Tell IPA by a letter that only it has, or else by single letters that ARPAbet lacks."""
    sounds = [phones for phones in map(from_ipa, names) if phones is not None]
    if len(sounds) <= 0.8 * len(names) or all(plain_name(name) in ARPABET for name in names):
        return False
    is_short = sum(len(phones) <= 1 for phones in sounds) > 0.6 * len(sounds)
    has_english_vowel = any(name in _TWO_LETTER_VOWELS for name in names)
    return any(map(_PHONETIC_LETTER.search, names)) or (is_short and not has_english_vowel)


def _from_ipa(labels: Sequence[Phone]) -> list[Phone]:
    if unknown := sorted({label.name for label in labels if from_ipa(label.name) is None}):
        remedy = "Spell every label in the IPA."
        raise VisemicError(f"these are not IPA: {listing(unknown)}", remedy=remedy)
    phones: list[Phone] = []
    stressed_at = None
    for name, start, end in labels:
        if sounds := from_ipa(name):
            phones += share_time(sounds, start if stressed_at is None else stressed_at, end)
            stressed_at = None
        elif name in "\u02c8\u02cc":  # a stress mark that is timed belongs to the next sound
            stressed_at = start
        elif phones:
            phones[-1] = phones[-1]._replace(end=end)
    return phones


def _from_words(label: Phone, lexicon: Lexicon, reporter: Reporter) -> list[Phone]:
    """Share a label's time among the phones of its words, and the pauses between them."""
    names, words = list[str](), lexicon.words(label.name, reporter)
    for number, word in enumerate(words, 1):
        pauses = round(word.pause / _PAUSE_STEP) if number < len(words) else 0
        names += [*word.pronunciations[0], *[SILENCE] * pauses]
    longest = _LONGEST_STRETCH * sum(SECONDS.get(name, _PAUSE_STEP) for name in names)
    return share_time(names, label.start, min(label.end, label.start + longest))
