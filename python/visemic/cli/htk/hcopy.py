"""HCopy."""

from contextlib import ExitStack
from typing import Annotated

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.data_options import DataOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelOptions
from visemic.errors import HtkError
from visemic.jobs.copying import FileCopier, Labelling, TargetFormat, parse_copies
from visemic.jobs.excerpts import LabelRange, Occurrence, Selection, TimeRange
from visemic.jobs.labels import LabelFiles, LabelTarget, writing_labels
from visemic.parallel.scheduling import cluster_at
from visemic.parallel.threads import thread_count


class HCopy(DataOptions, LabelOptions, ClusterOptions):
    """Copy data files, coding them as TARGETKIND and cutting or joining them on the way.

    Times are in units of 100 ns. Any flag about labels makes HCopy copy the labels too.

    Example: HCopy -C mfcc.cfg speech.wav speech.mfc
    """

    error_base = 1000

    files: Annotated[list[str], Argument(metavar="SOURCE [+ SOURCE...] TARGET ...")]
    trace_width: Annotated[
        int, Option("-t", metavar="N", help="No effect: the trace is not wrapped.")
    ] = 0
    level: Annotated[
        int, Option("-a", metavar="N", help="The level of labels that -n and -x use (1).")
    ] = 1
    end: Annotated[
        float, Option("-e", metavar="TIME", help="Where to stop; if negative, from the end.")
    ] = 0
    output_mlf: Annotated[
        str | None, Option("-i", metavar="MLF", help="Write the labels to a master label file.")
    ] = None
    output_folder: Annotated[
        str | None, Option("-l", metavar="DIR", help="Folder of the labels written.")
    ] = None
    margin: Annotated[
        float, Option("-m", metavar="TIME", help="Keep this much more on either side.")
    ] = 0
    positions: Annotated[
        list[int] | None,
        Option("-n", metavar="I [J]", help="Keep label I, or I to J; -1 is the last."),
    ] = None
    start: Annotated[float, Option("-s", metavar="TIME", help="Where to start.")] = 0
    occurrence: Annotated[
        list[str] | None,
        Option("-x", metavar="LABEL [N]", help="Keep a label's first occurrence, or its Nth."),
    ] = None
    target_format: Annotated[
        str | None, Option("-O", metavar="FORMAT", help="Format of the targets: HTK or NOHEAD.")
    ] = None
    target_label_format: Annotated[
        str | None, Option("-P", metavar="FORMAT", help="Format of the labels written: HTK.")
    ] = None
    # Empty unless given, because giving it asks for labels to be copied.
    label_extension: Annotated[
        str, Option("-X", metavar="EXT", help="Extension of label files (lab).")
    ] = ""

    def run(self) -> None:
        copies = parse_copies(self.files)
        target_format = TargetFormat.configured(self.config, self.target_format)
        copier = FileCopier(self.feature_loader, target_format, self._selection())
        with ExitStack() as stack:
            if self._uses_labels():
                extension = self.label_files.extension
                target = LabelTarget(
                    self.output_mlf, self.output_folder, extension, self.target_label_format
                )
                writer = stack.enter_context(writing_labels(target, self.config))
                copier = copier._replace(labelling=Labelling(self.label_source, writer))
            cluster = stack.enter_context(cluster_at(self.scheduler, self.console))
            copier.run(copies, self.console, thread_count(), cluster)

    @property
    def label_files(self) -> LabelFiles:
        return super().label_files._replace(extension=self.label_extension or "lab")

    def _uses_labels(self) -> bool:
        reading = self.mlfs, self.label_folder, self.label_extension, self.label_format
        writing = self.output_mlf, self.output_folder, self.target_label_format
        return any((self.positions, self.occurrence, *reading, *writing))

    def _selection(self) -> Selection | None:
        parts: list[TimeRange | LabelRange | Occurrence] = []
        if self.start or self.end:
            parts.append(TimeRange(self.start, self.end))
        if self.positions:
            parts.append(LabelRange(self.positions[0], self.positions[-1]))
        if self.occurrence:
            name, *number = self.occurrence
            if number and not number[-1].isdecimal():
                raise HtkError(5021, "-x counts in whole numbers from 1", token=number[-1])
            parts.append(Occurrence(name, int(number[-1]) if number else 1))
        if len(parts) > 1:
            raise HtkError(19, "-s and -e, -n and -x exclude each other", remedy="Give one.")
        if self.start < 0 or self.margin < 0 or self.level < 1:
            raise HtkError(5022, "-s and -m must be at least 0, and -a at least 1")
        return Selection(parts[0], self.margin, self.level) if parts else None
