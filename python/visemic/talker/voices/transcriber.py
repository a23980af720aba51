"""Timed English phones from whatever is known of an utterance."""

from visemic.errors import StrPath, VisemicError
from visemic.mouth.phones import Phone
from visemic.report import Reporter
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.english.timing import english_phones, phrases_of, spoken
from visemic.talker.speech import Speech
from visemic.talker.voices.aligner import align_words


class Transcriber:
    """Tells of each guessed pronunciation once. Several threads may use one."""

    def __init__(self, dictionary: StrPath | None = None) -> None:
        self._lexicon = Lexicon(dictionary)

    def transcribe(self, speech: Speech, reporter: Reporter, recognise: bool = True) -> list[Phone]:
        """Convert the labels, or time the text. Audio that has no words gives no phones.

        Speech that the text does not fit is recognised, or without `recognise` is left as a pause.
        """
        if speech.sound and (text := phrases_of(speech.phones)):
            speech = speech._replace(phones=(), text=text)
        if speech.phones:
            return english_phones(speech.phones, self._lexicon, reporter)
        if not speech.sound:
            return spoken(self._words(speech, reporter))
        if words := self._lexicon.words(speech.text or "", reporter):
            return _aligned(speech, words, reporter, recognise)
        reporter.notice(f"{speech.name} is animated from its sound alone: it has no words")
        return []

    def _words(self, speech: Speech, reporter: Reporter) -> list[Word]:
        if words := self._lexicon.words(speech.text or "", reporter):
            return words
        raise VisemicError(f"the text of {speech.name} has no words", remedy="Write them out.")


def _aligned(speech: Speech, words: list[Word], reporter: Reporter, recognise: bool) -> list[Phone]:
    alignment, heard = align_words(speech, words)
    alignment.announce_misfits(speech.name, reporter)
    if not recognise or not any(misfit.has_speech for misfit in alignment.misfits):
        return alignment.phones
    return alignment.with_phones(heard.phones()).phones
