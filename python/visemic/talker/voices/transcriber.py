"""Timed English phones from whatever is known of an utterance."""

from typing import NamedTuple

from visemic.errors import StrPath, VisemicError
from visemic.mouth.phones import Phone
from visemic.report import Reporter
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.english.timing import english_phones, phrases_of, spoken
from visemic.talker.speech import Speech
from visemic.talker.voices.aligner import align_words
from visemic.talker.voices.recogniser import Span, analysed, recognised


class Transcription(NamedTuple):
    hypotheses: list[list[Phone]]
    """The likeliest phones, and then others that differ where recognition is unsure."""
    fitted: list[Span]
    """The stretches whose phones come from the labels or the text. The rest were recognised."""


class Transcriber:
    """Tells of each guessed pronunciation once. Several threads may use one."""

    def __init__(self, dictionary: StrPath | None = None) -> None:
        self._lexicon = Lexicon(dictionary)

    def transcribe(self, speech: Speech, reporter: Reporter) -> Transcription:
        if speech.sound and (text := phrases_of(speech.phones)):
            speech = speech._replace(phones=(), text=text)
        if speech.phones:
            return _certain(english_phones(speech.phones, self._lexicon, reporter))
        if not speech.sound:
            return _certain(spoken(self._words(speech, reporter)))
        if words := self._lexicon.words(speech.text or "", reporter):
            return _aligned(speech, words, reporter)
        if speech.text is not None:
            reporter.notice(f"{speech.name} is animated from its sound alone: it has no words")
        heard = recognised(analysed(speech).streams, speech.duration)
        return Transcription(heard.hypotheses(), [])

    def _words(self, speech: Speech, reporter: Reporter) -> list[Word]:
        if words := self._lexicon.words(speech.text or "", reporter):
            return words
        raise VisemicError(f"the text of {speech.name} has no words", remedy="Write them out.")


def _certain(phones: list[Phone]) -> Transcription:
    return Transcription([phones], [(0, phones[-1].end)])


def _aligned(speech: Speech, words: list[Word], reporter: Reporter) -> Transcription:
    alignment, heard, fitted = align_words(speech, words)
    alignment.announce_misfits(speech.name, reporter)
    if not any(misfit.has_speech for misfit in alignment.misfits):
        return Transcription([alignment.phones], fitted)
    return Transcription([alignment.with_phones(p).phones for p in heard.hypotheses()], fitted)
