"""HMGenS."""

from typing import Annotated

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelOptions
from visemic.cli.htk.transform_options import HtsTransformOptions
from visemic.errors import HtkError
from visemic.hmm.generation import GenerationOptions, Hidden
from visemic.hmm.trellis import TrellisOptions, widening_beams
from visemic.jobs.generation import GenerationJob, generate_for_speakers
from visemic.jobs.generation_labels import ObeyedTimes, Pace
from visemic.jobs.models import ModelFiles, load_speakers
from visemic.parallel.threads import thread_count


class HMGenS(HtsTransformOptions, LabelOptions):
    """Generate trajectories from models, one file for each label file and output.

    The list of duration models is given only with -N, -n or -y, and never with -s. Without
    duration models, durations come from the transition probabilities. The configuration names the
    windows (WINFN) and the outputs (PDFSTRSIZE, PDFSTRORDER, PDFSTREXT).

    Example: HMGenS -C gen.cfg -m -f 100000 -H hmm.mmf -N dur.mmf -M out list list hello.lab
    """

    error_base = 9900

    model_list: Annotated[str, Argument(metavar="hmmList")]
    operands: Annotated[list[str], Argument(metavar="[durList] labelFiles...")]
    algorithm: Annotated[
        int | None,
        Option("-c", metavar="N", help="0: one solve; 1: EM over mixtures; 2: and over states."),
    ] = None
    keep_boundaries: Annotated[
        bool, Option("-e", help="With -c 2, keep each phone within its frames.")
    ] = False
    period: Annotated[
        float, Option("-f", metavar="F", help="The frame period in 100 ns (50000).")
    ] = 50_000
    posterior_limit: Annotated[
        float, Option("-g", metavar="F", help="With -c 2, drop posteriors under exp(-F) (10).")
    ] = 10.0
    phone_times: Annotated[bool, Option("-m", help="Obey the labels' phone times.")] = False
    keep_pdfs: Annotated[bool, Option("-p", help="Write each frame's pdf too.")] = False
    rate: Annotated[
        float, Option("-r", metavar="F", help="Stretch durations by this factor, 0 to 3 (1).")
    ] = 1.0
    state_times: Annotated[bool, Option("-s", help="Obey the labels' state times.")] = False
    pruning: Annotated[
        list[float] | None,
        Option("-t", metavar="f [i l]", help="With -c 2, a beam, its increment and its limit."),
    ] = None
    space_threshold: Annotated[
        float, Option("-v", metavar="F", help="The weight that defines a multi-space frame (0.5).")
    ] = 0.5
    binary: Annotated[bool, Option("-B", help="Write float32, not text.")] = False
    output_folder: Annotated[
        str | None, Option("-M", metavar="DIR", help="Write here, not beside the label files.")
    ] = None

    def run(self) -> None:
        job = GenerationJob(
            self._pace(),
            self._options(),
            self.keep_boundaries or self.config.flag("USEALIGN", False),
            self.output_folder,
            self.binary or self.config.flag("SAVEBINARY", False),
            thread_count(),
        )
        duration_files = self._duration_files(job.pace)
        label_files = self.operands[1:] if duration_files else self.operands
        if not label_files:
            remedy = "With duration models, give their list and then the label files."
            raise HtkError(19, "there are no label files", remedy=remedy)
        if not duration_files and label_files[0] == self.model_list:
            remedy = "Leave it out, or load duration models with -N and without -s."
            raise HtkError(19, "a second model list is not expected", remedy=remedy)
        all_files = filter(None, [self.model_files(self.model_list), duration_files])
        sets = [load_speakers(files, self.console) for files in all_files]
        generate_for_speakers(sets, label_files, self.label_source, job, self.config, self.console)

    def _pace(self) -> Pace:
        times = ObeyedTimes.NONE
        if self.state_times or self.config.flag("STATEALIGN", False):
            times = ObeyedTimes.STATES
        elif self.phone_times or self.config.flag("MODELALIGN", False):
            times = ObeyedTimes.PHONES
        if self.rate != 1 and times is not ObeyedTimes.NONE:
            self.console.notice("-r has no effect, since the labels give the times.")
        return Pace(
            times, self.within("-f", self.period, 1, 1e7), self.within("-r", self.rate, 0, 3)
        )

    def _options(self) -> GenerationOptions:
        given = self.config.integer("PARMGENTYPE", 0) if self.algorithm is None else self.algorithm
        beams = [self.within("-t", width, 0, 1e20) for width in self.pruning or [0]]
        limit = self.within("-g", self.posterior_limit, 0, 1000)
        return GenerationOptions(
            Hidden(self.within("-c (PARMGENTYPE)", given, 0, 2)),
            space_threshold=self.within("-v", self.space_threshold, 0, 1),
            keep_pdfs=self.keep_pdfs or self.config.flag("OUTPDF", False),
            trellis=TrellisOptions(widening_beams(*beams[:3]), limit),
        )

    def _duration_files(self, pace: Pace) -> ModelFiles | None:
        if self.has_duration_models and pace.times is ObeyedTimes.STATES:
            self.console.notice("duration models are not used, since the labels time the states.")
            return None
        return self.duration_files(self.operands[0]) if self.has_duration_models else None
