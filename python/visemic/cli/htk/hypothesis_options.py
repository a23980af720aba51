"""The flags that HVite and HLRescore share: how hypotheses are scored and written."""

from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool
from visemic.errors import HtkError, UnsupportedError
from visemic.formats.slf_writer import LATTICE_LETTERS
from visemic.hmm.lattice import Scales
from visemic.hmm.transcription import FORMAT_LETTERS
from visemic.jobs.labels import LabelTarget


class HypothesisOptions(Tool):
    output_mlf: Annotated[
        str | None, Option("-i", metavar="MLF", help="Write one master label file.")
    ] = None
    output_folder: Annotated[
        str | None, Option("-l", metavar="DIR", help="Folder for the outputs, or '*'.")
    ] = None
    letters: Annotated[
        str,
        Option(
            "-o",
            metavar="LETTERS",
            help="N: scores per frame. C: times at frame centres. Leave out S: scores, T: times, "
            "W: words, M: models, X: contexts.",
        ),
    ] = ""
    penalty: Annotated[float, Option("-p", metavar="F", help="Add this for each word (0).")] = 0.0
    fields: Annotated[
        str | None,
        Option("-q", metavar="LETTERS", help=f"A lattice's fields, from {LATTICE_LETTERS}."),
    ] = None
    pronunciation_scale: Annotated[
        float, Option("-r", metavar="F", help="Scale of pronunciations' log probabilities (1).")
    ] = 1.0
    grammar_scale: Annotated[
        float, Option("-s", metavar="F", help="Scale of the network's log probabilities (1).")
    ] = 1.0
    output_extension: Annotated[
        str, Option("-y", metavar="EXT", help="Extension of the output labels (rec).")
    ] = "rec"
    output_format: Annotated[
        str | None, Option("-P", metavar="FORMAT", help="Format of the output labels: HTK.")
    ] = None

    @property
    def scales(self) -> Scales:
        return Scales(self.grammar_scale, self.pronunciation_scale, self.penalty)

    @property
    def label_target(self) -> LabelTarget:
        return LabelTarget(
            self.output_mlf, self.output_folder, self.output_extension, self.output_format
        )

    @property
    def label_letters(self) -> str:
        return _checked("-o", self.letters, FORMAT_LETTERS)

    def lattice_letters(self, default: str) -> str:
        if "B" in (letters := default if self.fields is None else self.fields):
            cause = "-q B (binary lattices) is not supported"
            raise UnsupportedError(1, cause, remedy="Leave the letter out.")
        if self.output_folder == "*":
            remedy = "Give -l a real folder, or leave it out."
            raise HtkError(11, "lattices cannot be written to the folder *", remedy=remedy)
        return _checked("-q", letters, LATTICE_LETTERS)


def _checked(flag: str, letters: str, known: str) -> str:
    if set(letters) - set(known):
        remedy = f"Use letters from {known}."
        raise HtkError(19, f"{flag} has an unknown letter", token=letters, remedy=remedy)
    return letters
