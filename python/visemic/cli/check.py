"""visemic check"""

from visemic.cli.corpus_options import CorpusOptions
from visemic.errors import VisemicError
from visemic.talker.corpus.survey import check


class Check(CorpusOptions):
    """Report a corpus's faults, what training will do about each, and its viseme coverage.

    Example: visemic check corpus --list corpus/lists/train.txt
    """

    def run(self) -> None:
        survey = check(
            self.corpus, list_file=self.list_file, visemes=self.visemes, reporter=self.console
        )
        print(survey)
        if not survey.cleaned.clips:
            raise VisemicError("no clip is usable", file=self.corpus)
