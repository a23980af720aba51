"""Which way an utterance takes to a talker: as it is, or through English phones."""

from collections.abc import Collection
from typing import NamedTuple

from visemic.errors import VisemicError
from visemic.talker.speech import Speech

VOICES = ("own", "any")


class Route(NamedTuple):
    transcribes: bool
    """English phones are first made from the labels, text or audio."""
    listens: bool
    """The talker's own models get the audio."""


def choose_route(speech: Speech, takes: Collection[str], voice: str | None) -> Route:
    """`takes` is what the talker can use. Without `voice`, it listens if it can."""
    _check(speech, takes, voice)
    listens = bool(speech.sound) and "audio" in takes and voice != "any"
    if speech.phones:
        transcribes = voice == "any" or speech.from_timings
    else:
        transcribes = not listens or (speech.text is not None and "text" not in takes)
    if (transcribes or not listens) and "phones" not in takes:
        remedy = "Give only audio in its own voice, or train a talker of another method."
        raise VisemicError("this talker needs audio, and cannot use text or phones", remedy=remedy)
    return Route(transcribes, listens)


def _check(speech: Speech, takes: Collection[str], voice: str | None) -> None:
    if voice not in (None, *VOICES):
        raise VisemicError("there is no such voice", token=voice, remedy="Choose own or any.")
    if not speech.sound and not speech.phones and speech.text is None:
        raise VisemicError("there is nothing to animate", remedy="Give audio, phones or text.")
    if speech.phones and speech.text is not None:
        raise VisemicError(f"{speech.name} has both labels and text", remedy="Give one of them.")
    if voice == "own" and not (speech.sound and "audio" in takes):
        cause = "`voice` own needs audio, and a talker that learnt from audio"
        raise VisemicError(cause, remedy="Leave it out.")
