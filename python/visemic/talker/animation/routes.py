"""Which way an utterance takes to a talker's face."""

from collections.abc import Collection
from enum import Enum, auto
from typing import Any

from visemic.errors import VisemicError
from visemic.report import Reporter
from visemic.talker.method import Method
from visemic.talker.shapes.retargeting import can_retarget
from visemic.talker.speech import Speech

VOICES = ("own", "any")


class Route(Enum):
    OWN = auto()
    """The talker's own models get the audio."""
    ANY_VOICE = auto()
    """Pretrained networks get the audio: the talker's, or if it has none the built-in talker's."""
    PHONES = auto()
    """The talker's own models get only phones. The built-in talker finds them in any audio."""


def check_inputs(speech: Speech, takes: Collection[str], voice: str | None) -> None:
    """Refuse what cannot be animated by a talker that can use `takes`."""
    if voice not in (None, *VOICES):
        raise VisemicError("there is no such voice", token=voice, remedy="Choose own or any.")
    if not speech.sound and not speech.phones and speech.text is None:
        raise VisemicError("there is nothing to animate", remedy="Give audio, phones or text.")
    if speech.phones and speech.text is not None:
        raise VisemicError(f"{speech.name} has both labels and text", remedy="Give one of them.")
    if voice == "own" and not (speech.sound and "audio" in takes):
        cause = "`voice` own needs audio, and a talker that learnt from audio"
        raise VisemicError(cause, remedy="Leave it out.")
    if not speech.sound and "phones" not in takes:
        remedy = "Give audio, or train a talker of another method."
        raise VisemicError("this talker needs audio, and cannot use text or phones", remedy=remedy)


def choose_route(
    speech: Speech, method: Method[Any], voice: str | None, reporter: Reporter
) -> Route:
    """Keep a stranger's voice from models that know only one, unless `voice` is "own"."""
    if not speech.sound or "audio" not in method.takes:
        return Route.PHONES
    if voice == "own":
        return Route.OWN
    if voice is None and (speech.levels().silent.all() or method.knows(speech)):
        return Route.OWN
    if method.any_voice:
        return Route.ANY_VOICE
    cause = f"{speech.name} does not sound like the voice and microphone that the talker learnt"
    insist = "To use the talker's own models anyway, set `voice` to own."
    if can_retarget(method.columns):
        route, instead = Route.ANY_VOICE, "the built-in talker listens to it"
    elif "phones" in method.takes:
        route, instead = Route.PHONES, "only its phones are used"
    else:
        cause = "the talker knows only one voice" if voice else cause
        raise VisemicError(cause, remedy=f"Train a deep talker, which takes any voice. {insist}")
    if voice is None:
        reporter.notice(f"{cause}, so {instead}. {insist}")
    return route


def needs_transcribing(
    speech: Speech, route: Route, takes: Collection[str], voice: str | None
) -> bool:
    """Tell whether English phones must first be made from the labels or the text."""
    if speech.phones:
        return voice == "any" or speech.from_timings
    return speech.text is not None and (route is not Route.OWN or "text" not in takes)
