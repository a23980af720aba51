"""Classes of phones, and the English phone nearest to any IPA sound, from one table of features."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from visemic.mouth.phones import SILENCE


class SpeechSound(NamedTuple):
    spellings: list[str]
    """In the IPA."""
    names: list[str]
    """In ARPAbet; none if English lacks the sound."""
    features: frozenset[str]


def _read_sounds() -> list[SpeechSound]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    rows = (map(str.split, line.split("|")) for line in lines if line[:1] not in "#")
    return [
        SpeechSound(spellings, names, frozenset(features)) for spellings, names, features in rows
    ]


SOUNDS = _read_sounds()
_ENGLISH = [sound for sound in SOUNDS if sound.names]
_FEATURES = frozenset().union(*(sound.features for sound in SOUNDS))
ARPABET = frozenset(name for sound in _ENGLISH for name in sound.names)
CMU_PHONES = frozenset(sound.names[0] for sound in _ENGLISH)


def phones_with(features: str) -> frozenset[str]:
    """Return the ARPAbet phones that have all the features; `|` means or, and `!` means not.

    >>> sorted(phones_with("labiodental | sibilant alveolar !voiceless"))
    ['f', 'v', 'z']
    """
    choices = [choice.split() for choice in features.split("|")]
    assert _FEATURES.issuperset(word.lstrip("!") for choice in choices for word in choice)
    return frozenset(
        name
        for sound in _ENGLISH
        for choice in choices
        if all((word.lstrip("!") in sound.features) != word.startswith("!") for word in choice)
        for name in sound.names
    )


def _cmu(features: str) -> list[str]:
    return sorted(phones_with(features) & CMU_PHONES)


PRESSED, TUCKED = phones_with("pressed"), phones_with("labiodental")
_ROUNDINGS = {"close rounded": 1, "close-mid rounded": 0.8, "near-close rounded": 0.7}
_ROUNDINGS |= {"open-mid rounded": 0.6, "rhotic !vowel": 0.4}
_ROUNDINGS |= {"rhotic vowel | postalveolar sibilant": 0.3}
ROUNDING = {phone: share for kind, share in _ROUNDINGS.items() for phone in phones_with(kind)}
"""How far the lips are rounded, from 0 to 1."""

VISIBLE_CLASSES = {
    "Vowel": _cmu("vowel"),
    "Open": _cmu("open | near-open | open-mid front"),
    "NotClose": _cmu("open | near-open | open-mid !diphthong | close-mid front"),
    "Front": _cmu("front"),
    "CloseFront": _cmu("close front | near-close front"),
    "Spread": _cmu("front | to-front !rounded | alveolar sibilant"),
    "RoundVowel": _cmu("vowel rounded"),
    "Puckered": _cmu("close rounded | near-close rounded"),
    "Round": _cmu("rounded | rhotic"),
    "Protruded": _cmu("rounded | rhotic | postalveolar"),
    "Labial": _cmu("bilabial | labiodental"),
    "LabialOrGlide": _cmu("bilabial | labiodental | labiovelar"),
    "Closed": [*_cmu("pressed"), SILENCE],
    "Fricative": _cmu("fricative !glottal"),
    "Sibilant": _cmu("sibilant"),
    "Alveolar": _cmu("alveolar"),
    "Tongue": _cmu("dental | alveolar | palatal | velar | glottal"),
}
AUDIBLE_CLASSES = {
    "Stop": _cmu("stop"),
    "VoicedStop": _cmu("stop !voiceless"),
    "VoicelessStop": _cmu("stop voiceless"),
    "Nasal": _cmu("nasal"),
    "Approximant": _cmu("approximant"),
    "Velar": _cmu("velar"),
    "Voiceless": _cmu("voiceless"),
    "Diphthong": _cmu("diphthong"),
    "EndsFront": _cmu("to-front | close front"),
    "EndsRound": _cmu("to-round | close rounded"),
    "Lax": _cmu("lax"),
}
"""With `VISIBLE_CLASSES`, what decision trees may ask. Stored talkers' stand-ins depend on both."""

_PLACES: dict[str, float] = {
    "bilabial": 0,
    "labiodental": 2,
    "dental": 6,
    "alveolar": 7,
    "retroflex": 8,
}
_PLACES |= {"postalveolar": 8.5, "alveolopalatal": 8.5, "palatal": 9, "velar": 10}
_PLACES |= {"labiovelar": 10, "uvular": 11, "pharyngeal": 12, "glottal": 13}
_HEIGHTS = {"open": 0, "near-open": 1, "open-mid": 2, "mid": 3, "close-mid": 3, "near-close": 5}
_HEIGHTS |= {"close": 6}
_SCALES: tuple[Mapping[str, float], ...] = (_PLACES, _HEIGHTS)
_WEIGHTS: dict[str, float] = {
    "vowel": 20,
    "pressed": 8,
    "rounded": 8,
    "sibilant": 3,
    "rhotic": 3,
    "lateral": 2,
}
_WEIGHTS |= dict.fromkeys("voiceless affricate central diphthong to-round".split(), 0.2)
_WEIGHTS |= dict.fromkeys(["front", "back"], 0.4)
"""What shows on the face counts most. Any other feature counts 1."""
_BY_SPELLING = {spelling: sound for sound in SOUNDS for spelling in sound.spellings}
_SYMBOL = re.compile("|".join(sorted(_BY_SPELLING, key=len, reverse=True)))
_AFFRICATES = {("t", "sh"): "ch", ("d", "zh"): "jh"}


def from_ipa(label: str) -> list[str] | None:
    """Return the English phones that look most like some IPA, or None if it is not IPA.

    Marks of stress, length, tone and the like are dropped, so one alone gives no phones.
    """
    letters = unicodedata.normalize("NFD", label).replace("c\u0327", "ç")
    bare = "".join(letter for letter in letters if not _is_mark(letter))
    if "".join(symbols := _SYMBOL.findall(bare)) != bare:
        return None
    phones = list[str]()
    for phone in map(_nearest_english, symbols):
        joined = _AFFRICATES.get((phones[-1], phone)) if phones else None
        phones[len(phones) - bool(joined) :] = [joined or phone]
    return phones


def _is_mark(letter: str) -> bool:
    return letter in ":.'0123456789‿" or unicodedata.category(letter) in ("Mn", "Lm", "Sk", "No")


@cache
def _nearest_english(spelling: str) -> str:
    features = _BY_SPELLING[spelling].features
    return min(_ENGLISH, key=lambda sound: _distance(features, sound.features)).names[0]


def _distance(first: frozenset[str], second: frozenset[str]) -> float:
    different, steps = first ^ second, 0.0
    for scale in _SCALES:
        if len(ends := [scale[feature] for feature in different if feature in scale]) == 2:
            steps += abs(ends[0] - ends[1])
            different = different.difference(scale)
    return steps + sum(_WEIGHTS.get(feature, 1) for feature in sorted(different))
