"""SubRip (SRT) and WebVTT subtitles."""

import re

from visemic.errors import VisemicError

_TIME = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_TIMES = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_WORD_TIME = re.compile(rf"<{_TIME}>")


def parse_cues(text: str) -> list[dict[str, str]]:
    """Return each cue's `start`, `end` and `text`, as they are written."""
    cues: list[tuple[str, str, list[str]]] = []
    lines = list[str]()  # those of the open cue; between cues, they are dropped
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if times := _TIMES.fullmatch(line):
            if lines and lines[-1].isdigit():  # this cue's number, with no blank line before it
                lines.pop()
            cues.append((times[1], times[2], lines := []))
        elif "-->" in line:
            cause, remedy = "these are not a cue's times", "Write 00:01:02,500 --> 00:01:04,000."
            raise VisemicError(cause, line=number, token=line, remedy=remedy)
        elif line:
            lines.append(re.sub(r"</?c\b[^<>]*>", "", _WORD_TIME.sub("", line)))
        elif lines:
            lines = []
    if _WORD_TIME.search(text):
        _drop_repeats([lines for _, _, lines in cues])
    return [{"start": start, "end": end, "text": "\n".join(lines)} for start, end, lines in cues]


def _drop_repeats(cues: list[list[str]]) -> None:
    """Drop the line that each cue repeats from the one before, as scrolling captions do."""
    last = list[str]()
    for lines in cues:
        if lines[:1] == last:
            del lines[:1]
        last = lines[-1:] or last
