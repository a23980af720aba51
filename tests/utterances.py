"""A short synthetic utterance for the tests of the exports."""

import numpy as np

from visemic.mouth.motion import ARTICULATION, VISEMES, Animation, Motion
from visemic.mouth.phones import Phone
from visemic.mouth.timed_visemes import TYPICAL_PHONES
from visemic.talker.demo.synthetic import speak

MIDDLE = {"p": 0.4, "aa": 0.6, "f": 0.8, "uw": 1.0}
PHONES = [
    Phone("sil", 0, 0.3),
    *(Phone(name, middle - 0.1, middle + 0.1) for name, middle in MIDDLE.items()),
    Phone("sil", 1.1, 1.4),
]


def utterance(phones=PHONES, **changes):
    return Animation("a", speak(phones), phones)._replace(**changes)


def lazy_utterance():
    """Like tracked footage: the lips never meet, and hardly round."""
    wide_open = speak([Phone("ah", 0, 1.4)])
    return utterance(motion=wide_open)


def channel_utterance(**channels):
    """Each channel has a value at 0, 0.7 and 1.4 seconds."""
    values = np.array(list(channels.values()), float).T
    return utterance(motion=Motion(tuple(channels), np.array([0, 0.7, 1.4]), values))


def articulation(visemes):
    """Each viseme lasts 0.2 s, with a probability of 0.86."""
    names = np.repeat(visemes.split(), 10)
    probabilities = 0.01 + 0.85 * (names[:, None] == np.array(VISEMES))
    values = np.column_stack([0.8 * (names == "aa"), names == "U", probabilities])
    return Motion(ARTICULATION, (np.arange(len(names)) + 0.5) / 50, values)


def heard_utterance(visemes):
    names = [TYPICAL_PHONES[VISEMES.index(viseme)] for viseme in visemes.split()]
    spoken = [Phone(name, i / 5, (i + 1) / 5) for i, name in enumerate(names)]
    return utterance(spoken)._replace(phones=(), articulation=articulation(visemes))
