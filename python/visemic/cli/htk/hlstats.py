from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelFileOptions
from visemic.errors import HtkError
from visemic.formats.columns import escaped_names
from visemic.formats.files import Outputs
from visemic.formats.model_list import read_model_list
from visemic.hmm.bigram import ENDS
from visemic.jobs.label_statistics import BigramSettings, LabelStatistics


class HLStats(LabelFileOptions):
    """Count labels, measure their durations, and estimate bigrams.

    Example: HLStats -b bigram -o phones.list phones.mlf
    """

    error_base: ClassVar[int] = 1300

    model_list: Annotated[str, Argument(metavar="LIST")]
    files: Annotated[list[str], Argument(metavar="LABELS...")]
    table_size: Annotated[
        int, Option("-h", metavar="N", help="No effect: tables fit the data.")
    ] = 0
    bigram: Annotated[str | None, Option("-b", metavar="FILE", help="Write a bigram.")] = None
    most_logical: Annotated[
        int | None, Option("-c", metavar="N", help="Show labels that occur at most N times.")
    ] = None
    durations: Annotated[bool, Option("-d", help="Show durations.")] = False
    matrix_floor: Annotated[
        float, Option("-f", metavar="P", help="The least probability in a matrix bigram (0).")
    ] = 0.0
    covering_list: Annotated[
        str | None, Option("-l", metavar="FILE", help="List the labels that occur.")
    ] = None
    back_off: Annotated[bool, Option("-o", help="Make a back-off bigram, not a matrix.")] = False
    most_physical: Annotated[
        int | None, Option("-p", metavar="N", help="Show physical models seen at most N times.")
    ] = None
    ends: Annotated[
        list[str] | None, Option("-s", metavar="START END", help="End labels (!ENTER !EXIT).")
    ] = None
    threshold: Annotated[
        int, Option("-t", metavar="N", help="List pairs seen more than N times (0).")
    ] = 0
    unigram_floor: Annotated[
        float, Option("-u", metavar="COUNT", help="The least unigram count (1).")
    ] = 1.0

    def run(self) -> None:
        counting = self.most_logical is not None or self.most_physical is not None
        if not (counting or self.bigram or self.durations or self.covering_list):
            raise HtkError(1330, "there is nothing to do", remedy="Give -b, -c, -d, -l or -p.")
        if not (self.bigram and self.back_off):
            self.note_idle(
                "without -b and -o", {"-t": self.threshold, "-u": self.unigram_floor != 1}
            )
        if not self.bigram or self.back_off:
            self.note_idle("unless -b writes a matrix", {"-f": self.matrix_floor})
        settings = self._settings()
        start, end = (self.ends or ENDS)[-2:]
        models = read_model_list(self.model_list, self.console)
        found = LabelStatistics(models, self.files, self.label_source, (start, end), self.console)
        with Outputs() as outputs:
            if self.bigram:
                outputs.write(self.bigram, found.bigram_text(settings))
            if self.covering_list:
                names = escaped_names(found.covering_list())
                outputs.write(self.covering_list, "\n".join([*names, ""]))
        if self.durations:
            print("\n".join(found.duration_report()))
        if self.most_logical is not None:
            print("\n".join(found.logical_report(self.most_logical)))
        if self.most_physical is not None:
            print("\n".join(found.physical_report(self.most_physical)))

    def _settings(self) -> BigramSettings:
        discount = self.config.number("DISCOUNT", 0.5)
        if min(self.threshold, self.unigram_floor, self.matrix_floor) < 0:
            raise HtkError(5021, "-f, -t and -u cannot be negative")
        if not 0 <= discount <= self.threshold + 1:
            remedy = f"Give a number from 0 to {self.threshold + 1}, the least count that -t lists."
            raise self.config["DISCOUNT"].error("DISCOUNT is out of range", remedy)
        return BigramSettings(
            self.back_off, self.threshold, self.unigram_floor, discount, self.matrix_floor
        )
