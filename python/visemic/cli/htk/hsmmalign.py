from typing import Annotated, ClassVar

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.confining_options import ConfiningOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import LabelledDataOptions
from visemic.cli.htk.transform_options import HtsTransformOptions
from visemic.hmm.trellis import Beam, widening
from visemic.jobs.hsmmalign import Aligner, Settings
from visemic.jobs.labels import LabelTarget, writing_labels
from visemic.jobs.models import load_speakers
from visemic.parallel.scheduling import cluster_at


class HSMMAlign(LabelledDataOptions, HtsTransformOptions, ConfiningOptions, ClusterOptions):
    """Find the times of phones or states, using duration models.

    Example: HSMMAlign -f -I phones.mlf -S train.scp -H hmm.mmf -N dur.mmf -m out list list
    """

    error_base = 9900
    refused: ClassVar[dict[str, str]] = {
        "-g": "probabilities for each stream",
        "-j": "a minimum model duration",
        "-s": "statistics of the alignment",
    }

    model_list: Annotated[str, Argument(metavar="hmmList")]
    duration_list: Annotated[str, Argument(metavar="durList")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    by_state: Annotated[bool, Option("-f", help="Write a label for each state.")] = False
    output_folder: Annotated[
        str | None, Option("-m", metavar="DIR", help="Write the label files here.")
    ] = None
    output_extension: Annotated[str, Option("-r", metavar="EXT", help="Their extension (lab).")] = (
        "lab"
    )
    beam: Annotated[
        list[float] | None,
        Option("-t", metavar="N [STEP LIMIT]", help="Keep N states at a frame; more on failure."),
    ] = None
    duration_weight: Annotated[
        float, Option("-w", metavar="F", help="The weight of the duration scores (1).")
    ] = 1.0

    def run(self) -> None:
        sizes = widening(*self.beam_values(self.beam or [0]))
        settings = Settings(
            [*(Beam(nodes=int(min(size, 1e9))) for size in sizes), Beam()],
            self.within("-w", self.duration_weight, 0),
            self.by_state,
            self.confined,
            self.undefined,
            self.end_tolerance,
        )
        models = load_speakers(self.model_files(self.model_list), self.console)
        durations = load_speakers(self.duration_files(self.duration_list), self.console)
        target = LabelTarget(None, self.output_folder, self.output_extension)
        aligner, data = Aligner(models, durations, settings), self.training_data(self.files)
        with (
            writing_labels(target, self.config) as writer,
            cluster_at(self.scheduler, self.console) as cluster,
        ):
            aligner.run(data, writer, self.console, cluster)
