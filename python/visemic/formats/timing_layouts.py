"""How each synthesiser, recogniser and aligner names and counts its times.

Keys are spelt in lower case without underscores, since each maker's libraries differ in that.
"""

from collections.abc import Mapping
from typing import NamedTuple

MILLISECONDS, TICKS_OR_MILLISECONDS = 1e-3, None


class TimingLayout(NamedTuple):
    """Each of the first four fields lists the keys that may hold it."""

    label: str
    start: str
    end: str = ""
    duration: str = ""
    unit: float | None = 1
    """In seconds. Azure's libraries count 100 ns and its files ms, which the size tells apart."""
    kind: str | None = None
    """The `type` that an entry must have."""
    needs: str | None = None
    """A key that an entry must have."""
    phones: Mapping[str, str] | None = None
    """The phone that stands for each label, if the labels are visemes."""


_AZURE = "sil ah aa ao eh er iy uw ow aw oy ay hh r l s sh th f d k p".split()
_AZURE_PHONES = {str(number): phone for number, phone in enumerate(_AZURE)}
_POLLY_PHONES = {name: name for name in "sil p t f k l r s".split()}
_POLLY_PHONES |= {"S": "sh", "T": "th", "B": "b", "J": "y", "i": "iy", "u": "uw", "@": "ah"}
_POLLY_PHONES |= {"a": "aa", "e": "ey", "E": "eh", "o": "ow", "O": "ao"}

_GOOGLE = TimingLayout("word", "starttime startoffset", "endtime endoffset")
_PLAIN = TimingLayout(
    "phone phoneme word text label", "start begin starttime", "end endtime", "duration"
)

CHARACTERS = (
    TimingLayout("characters", "characterstarttimesseconds", "characterendtimesseconds"),
    TimingLayout(
        "chars", "charstarttimesms", duration="chardurationsms charsdurationsms", unit=1e-3
    ),
)
"""ElevenLabs' synthesis, over HTTP and over a WebSocket. Each key holds a list."""

LAYOUTS = (
    # Amazon Polly. Its `start` and `end` count bytes of the text.
    TimingLayout("value", "time", unit=MILLISECONDS, kind="viseme", phones=_POLLY_PHONES),
    TimingLayout("value", "time", unit=MILLISECONDS, kind="word"),
    # Azure.
    TimingLayout(
        "visemeid", "audiooffset offset", unit=TICKS_OR_MILLISECONDS, phones=_AZURE_PHONES
    ),
    TimingLayout(
        "text word", "audiooffset offset", duration="duration", unit=TICKS_OR_MILLISECONDS
    ),
    # The Montreal Forced Aligner's CSV, which holds both tiers.
    _PLAIN._replace(kind="phones"),
    # Google repeats every word when it names the speakers.
    _GOOGLE._replace(needs="speakertag"),
    # Whisper, WhisperX, OpenAI, Gentle, ElevenLabs' transcripts, and tables.
    _PLAIN._replace(start="start begin", end="end"),
    _GOOGLE,
    _PLAIN,
    *CHARACTERS,
)
"""The first that times any entry is used, so phones and visemes come before words."""

LISTS = """phones phonemes visemes words segments normalizedalignment alignment tiers entries
    results alternatives nbest response""".split()
"""The keys under which entries lie, the finest first."""
RANKED_LISTS = ("alternatives", "nbest")
"""Only the first item of these is the transcript."""
NOT_SPEECH = ("sentence", "punctuation", "spacing", "audio_event", "bookmark")
"""Parts of a `type` or `boundarytype`."""
