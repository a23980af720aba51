"""From the probabilities of visemes to timed phones."""

from collections.abc import Sequence

import numpy as np

from visemic.mouth.holds import held_shapes
from visemic.mouth.motion import VISEMES, Motion, frame_times
from visemic.mouth.phone_features import phones_with
from visemic.mouth.phones import SILENCE, Phone, plain_name, without_gaps

_CLASSES = {
    "PP": ("m", "pressed"),
    "FF": ("f", "labiodental"),
    "TH": ("th", "dental"),
    "DD": ("d", "alveolar stop"),
    "kk": ("k", "velar"),
    "CH": ("ch", "postalveolar sibilant"),
    "SS": ("s", "alveolar sibilant"),
    "nn": ("n", "alveolar nasal | lateral"),
    "RR": ("r", "rhotic"),
    "aa": ("aa", "open | open-mid central"),
    "E": ("eh", "near-open | open-mid front | close-mid front"),
    "I": ("ih", "close front | near-close front"),
    "O": ("ao", "open-mid rounded | close-mid rounded"),
    "U": ("uw", "close rounded | near-close rounded"),
}
"""Each spoken viseme's typical phone, and the features of all its phones."""
_EXCEPTIONS = {SILENCE: "sil", "ax": "E", "ax-h": None, "q": None}
"""A schwa opens less than ah. A whispered schwa and a glottal stop have no shape of their own."""
TYPICAL_PHONES = (SILENCE, *(_CLASSES[viseme][0] for viseme in VISEMES[1:]))
"""The phone that stands for each of `VISEMES` when only the viseme is known."""
VOWEL_VISEMES = ("aa", "E", "I", "O", "U")

_VISEME_OF = {p: viseme for viseme, (_, kind) in _CLASSES.items() for p in phones_with(kind)}
_RATE, _SHORTEST_FRAMES = 50, 2
_ODDS = np.array([{"PP": 1.5, "FF": 1.5}.get(viseme, 1) for viseme in VISEMES])
"""A missed contact shows more than a false one, so the lips close on less evidence."""
_AGREEMENT_REACH, _LEAST_AGREEMENT = 0.3, 0.4


def viseme_of(phone: str) -> str | None:
    name = plain_name(phone)
    return _EXCEPTIONS.get(name, _VISEME_OF.get(name))


def likeliest_phones(articulation: Motion, duration: float) -> list[Phone]:
    """Find the likeliest sequence of visemes, and name each by its typical phone."""
    times = frame_times(duration, _RATE) + 0.5 / _RATE
    scores = articulation.select(VISEMES).at(times).values * _ODDS
    runs = held_shapes(scores, _SHORTEST_FRAMES, int(scores[-1].argmax()))
    edges = [*(frame / _RATE for frame, _ in runs), duration]
    phones = list(map(Phone, [TYPICAL_PHONES[viseme] for _, viseme in runs], edges, edges[1:]))
    return without_gaps(phones, duration) or [Phone(SILENCE, 0, duration)]


def verified_phones(aligned: Sequence[Phone], articulation: Motion) -> list[Phone]:
    """Keep aligned phones where the sound bears them out, and use the likeliest ones elsewhere.

    An aligner places every word somewhere, even if the text is wrong or the voice defeats it.
    """
    duration = aligned[-1].end
    likeliest = likeliest_phones(articulation, duration)
    starts = np.array([phone.start for phone in likeliest])
    phones = []
    for phone, agrees in zip(aligned, borne_out(aligned, articulation), strict=True):
        if agrees:
            phones.append(phone)
            continue
        first, last = starts.searchsorted([phone.start, phone.end], "right")
        for name, start, end in likeliest[max(first - 1, 0) : last]:
            start, end = max(start, phone.start), min(end, phone.end)
            if phones and phones[-1].name == name:
                start = phones.pop().start
            phones.append(Phone(name, start, end))
    return without_gaps(phones, duration) or [Phone(SILENCE, 0, duration)]


def borne_out(phones: Sequence[Phone], articulation: Motion) -> list[bool]:
    """Tell for each phone whether the visemes around it are nearly as likely as the best ones."""
    times = frame_times(phones[-1].end, _RATE) + 0.5 / _RATE
    odds = articulation.select(VISEMES).at(times).values
    odds = np.sqrt(odds / odds.max(axis=1, keepdims=True).clip(1e-9))
    columns = np.array([VISEMES.index(viseme_of(phone.name) or "kk") for phone in phones])
    starts, ends = np.array([phone[1:] for phone in phones]).T
    said = columns[(starts.searchsorted(times, "right") - 1).clip(0)]
    totals = np.r_[0, odds[np.arange(len(times)), said].cumsum()]
    first = times.searchsorted(starts - _AGREEMENT_REACH)
    last = times.searchsorted(ends + _AGREEMENT_REACH)
    near = (totals[last] - totals[first]) / (last - first).clip(1)
    # A pause over speech would shut the mouth, so pauses are always taken from the sound.
    return list((near >= _LEAST_AGREEMENT) & (columns != VISEMES.index("sil")))
