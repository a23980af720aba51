"""Timed English phones from whatever is known of an utterance."""

from visemic.errors import StrPath, VisemicError
from visemic.mouth.phones import Phone
from visemic.report import Reporter
from visemic.talker.english.lexicon import Lexicon, Word
from visemic.talker.english.timing import english_phones, spoken
from visemic.talker.speech import Speech
from visemic.talker.voices.aligner import Aligner, MisfitError
from visemic.talker.voices.recogniser import hear


class Transcriber:
    """Keeps its dictionary and decoders from one utterance to the next."""

    def __init__(self, dictionary: StrPath | None = None) -> None:
        self.lexicon, self.aligner = Lexicon(dictionary), Aligner()

    def readings(self, speech: Speech, reporter: Reporter) -> list[list[Phone]]:
        """Return the likeliest phones, and then any rivals, which only recognition gives."""
        if speech.phones:
            return [english_phones(speech.phones, self.lexicon, reporter)]
        if not speech.sound:
            return [spoken(self.words(speech, reporter))]
        if speech.text is not None:
            try:
                alignment = self.aligner.align(speech, self.words(speech, reporter))
                alignment.announce_doubt(speech.name, reporter)
                return [alignment.phones]
            except MisfitError as error:
                reporter.notice(f"{speech.name}: {error.cause}, so the text is not used")
        hearing = hear(speech)
        return [hearing.phones(), *hearing.rivals()]

    def words(self, speech: Speech, reporter: Reporter) -> list[Word]:
        if words := self.lexicon.words(speech.text or "", reporter):
            return words
        raise VisemicError(f"the text of {speech.name} has no words", remedy="Write them out.")
