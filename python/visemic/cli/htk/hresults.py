from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelOptions
from visemic.errors import HtkError
from visemic.formats.dictionary import read_dictionary
from visemic.jobs.score_labels import ScoreSettings, score_label_files
from visemic.jobs.score_report import ReportSettings, ScoreReport


class HResults(LabelOptions):
    """Score recognised labels against reference labels.

    Example: HResults -t -I words.mlf words.list recognised.mlf
    """

    error_base: ClassVar[int] = 3300
    refused: ClassVar[dict[str, str]] = {"-w": "word spotting", "-u": "word spotting's time unit"}

    label_list: Annotated[str, Argument(metavar="LIST")]
    files: Annotated[list[str], Argument(metavar="RECOGNISED...")]
    sentence_title: Annotated[
        str | None, Option("-a", metavar="TEXT", help="Print this for SENT.")
    ] = None
    word_title: Annotated[str | None, Option("-b", metavar="TEXT", help="Print this for WORD.")] = (
        None
    )
    ignore_case: Annotated[bool, Option("-c", help="Ignore letter case.")] = False
    alternatives: Annotated[
        int, Option("-d", metavar="N", help="Score the best of N alternatives (1).")
    ] = 1
    equivalences: Annotated[
        list[str] | None, Option("-e", metavar="A B", help="Count B as A; ??? is nothing.")
    ] = None
    each_file: Annotated[bool, Option("-f", help="Show each file's scores.")] = False
    recognised_format: Annotated[
        str | None, Option("-g", metavar="FORMAT", help="The recognised labels' format.")
    ] = None
    nist_layout: Annotated[bool, Option("-h", help="Use NIST's layout.")] = False
    speaker_mask: Annotated[
        str | None, Option("-k", metavar="MASK", help="Score each speaker: % marks the name.")
    ] = None
    most_files: Annotated[int | None, Option("-m", metavar="N", help="Stop after N files.")] = None
    nist: Annotated[bool, Option("-n", help="Align as NIST does.")] = False
    confusions: Annotated[bool, Option("-p", help="Show the confusion matrix.")] = False
    strip: Annotated[bool, Option("-s", help="Remove triphone contexts.")] = False
    alignments: Annotated[bool, Option("-t", help="Show each wrong alignment.")] = False
    null_name: Annotated[str, Option("-z", metavar="NAME", help="Use this for ???.")] = "???"

    def run(self) -> None:
        config, source = self.config, self.label_source
        labels = list(read_dictionary(self.label_list, self.console))
        scores = score_label_files(self.files, source, self._settings())
        settings = ReportSettings(
            self.mlfs or [self.label_folder or ""],
            self.each_file,
            self.alignments,
            labels if self.confusions else None,
            self.speaker_mask or config.text("SPEAKERMASK", None),
            self.nist_layout or config.flag("NISTSCORE", False),
            (
                self.sentence_title or config.text("PHRASELABEL", "SENT"),
                self.word_title or config.text("PHONELABEL", "WORD"),
            ),
        )
        print("\n".join(ScoreReport(scores, settings, source.label_name).lines()))

    def _settings(self) -> ScoreSettings:
        config, pairs = self.config, self.equivalences or []
        if self.alternatives < 1 or (self.most_files is not None and self.most_files < 1):
            raise HtkError(5021, "-d and -m must be at least 1")
        said, heard = (max(config.integer(name, 0), 0) for name in ("REFLEVEL", "TESTLEVEL"))
        return ScoreSettings(
            list(zip(pairs[::2], pairs[1::2], strict=True)),
            self.null_name,
            self.strip or config.flag("STRIPCONTEXT", False),
            self.ignore_case or config.flag("IGNORECASE", False),
            self.nist or config.flag("NISTSCORE", False),
            self.alternatives,
            self.most_files,
            self.recognised_format,
            (said, heard),
            keep_steps=self.confusions or self.alignments,
        )
