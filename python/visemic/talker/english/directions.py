"""Removing what a script holds besides its words: markup, speakers' names and stage directions."""

import html
import re

_ALIAS = re.compile(r"""<sub\s+alias=(["'])([^<>]*?)\1\s*>[^<>]*</sub>""")
_BREAK = re.compile(r"<break\b[^<>]*>")
_MARKUP = re.compile(r"<[/?!]?[A-Za-z-][^<>]*>|\[[^][]*\]|\{[^{}]*\}")
_SPEAKER = re.compile(
    r"^[ \t>-]*+([A-Z][\w.'-]*+(?: [A-Z0-9][\w.'-]*+){0,2}) ?(?:\([^()]*\))?:\s", re.M
)
_ASIDE = re.compile(r"\(([^()]*)\)|(?<![\w*])\*+([^*\s][^*\n]*)\*+")
_ACTION = re.compile(
    r"\b(?:applause|beat|breath|chuckl|clears|cough|cries|crying|exhal|gasp|giggl|groan|grunt"
    r"|inaudible|inhal|laugh|mumbl|music|mutter|paus|scream|shout|sigh|sneez|sniff|sob|whisper|yawn)"
    r"(?:e|e?s|b?ing|b?ed|ter)?\b",
    re.IGNORECASE,
)


def without_directions(text: str) -> str:
    """Return what is meant to be spoken."""
    text = _BREAK.sub(", ", _ALIAS.sub(r"\2", text))
    return html.unescape(_ASIDE.sub(_spoken_part, _without_speakers(_MARKUP.sub(" ", text))))


def _without_speakers(text: str) -> str:
    """Remove `ANNA:` from the starts of lines, and `Anna:` if several lines start so."""
    is_dialogue = len(_SPEAKER.findall(text)) > 1
    in_capitals = text.isupper()
    return _SPEAKER.sub(
        lambda name: " " if is_dialogue or (name[1].isupper() and not in_capitals) else name[0],
        text,
    )


def _spoken_part(aside: re.Match[str]) -> str:
    """Keep a parenthesis or an emphasis that a sentence runs through, unless it names an action."""
    before = aside.string[max(aside.start() - 3, 0) : aside.start()]
    goes_on = re.match(r" ?(?:[a-z,;.!?]|I\b)", aside.string[aside.end() : aside.end() + 3])
    has_begun = aside[2] or re.search(r"[\w,] ?$", before)
    inside = aside[1] or aside[2] or ""
    is_action = len(inside.split()) <= 3 and _ACTION.search(inside)
    return aside[0] if goes_on and has_begun and not is_action else " "
