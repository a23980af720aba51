from typing import Annotated, ClassVar

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.duration_options import DurationModelOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import LabelledDataOptions, UpdateFlags
from visemic.errors import HtkError
from visemic.hmm.duration_models import DurationLimit
from visemic.hmm.trellis import TrellisOptions, widening_beams
from visemic.jobs.herest import DurationTraining, Pass, Settings
from visemic.parallel.scheduling import cluster_at


class HERest(LabelledDataOptions, DurationModelOptions, UpdateFlags, ClusterOptions):
    """Re-estimate a set of models from whole utterances: one pass of Baum-Welch.

    With -N or -n the models are HSMMs, and the list of duration models follows hmmList.

    Example: HERest -t 250 150 1000 -I phones.mlf -S train.scp -H hmm0/hmmdefs -M hmm1 phones.list
    """

    error_base = 2300
    refused: ClassVar[dict[str, str]] = {
        **dict.fromkeys(
            ["-a", "-b", "-h", "-l", "-q", "-z", "-E", "-J", "-K", "-W", "-Y", "-Z"],
            "adaptation transforms",
        ),
        "-r": "single-pass retraining",
    }

    model_list: Annotated[str, Argument(metavar="hmmList")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    posterior_limit: Annotated[
        float | None, Option("-c", metavar="F", help="Drop posteriors under exp(-F) (10).")
    ] = None
    confined: Annotated[bool, Option("-e", help="Keep each model within its label's times.")] = (
        False
    )
    new_duration_extension: Annotated[
        str | None, Option("-f", metavar="EXT", help="Like -o, for duration models.")
    ] = None
    duration_file: Annotated[
        str | None, Option("-g", metavar="FILE", help="Measure duration models into this file.")
    ] = None
    temperature: Annotated[
        float, Option("-k", metavar="F", help="Anneal: multiply log probabilities by F (1).")
    ] = 1.0
    min_examples: Annotated[
        int, Option("-m", metavar="N", help="Copy models that have fewer examples (3).")
    ] = 3
    new_extension: Annotated[
        str | None, Option("-o", metavar="EXT", help="Extension of files under KEEPDISTINCT.")
    ] = None
    shard: Annotated[
        int | None,
        Option("-p", metavar="N", help="Write the sums to HERN.acc; with 0, merge such files."),
    ] = None
    statistics_file: Annotated[
        str | None, Option("-s", metavar="FILE", help="Write state occupancies.")
    ] = None
    beam: Annotated[
        list[float] | None,
        Option("-t", metavar="F [STEP LIMIT]", help="Beam, and how to widen it on failure."),
    ] = None
    duration_output: Annotated[
        str | None, Option("-R", metavar="DIR", help="Write the duration models here.")
    ] = None

    def run(self) -> None:
        files = list(self.files or [])
        durations = self._durations(files)
        training = Pass(self.model_files(self.model_list), self._settings(durations), self.console)
        if self.shard == 0:
            if self.scheduler:
                raise HtkError(19, "-p 0 has no work for --scheduler", remedy="Leave it out.")
            training.merge(files)
        else:
            with cluster_at(self.scheduler, self.console) as cluster:
                training.accumulate(self.training_data(files), cluster)
        if self.shard:
            training.save_shard(self.within("-p", self.shard, 0), self.output_folder)
            return
        hts = bool(durations or self.confined or self.duration_file)
        training.finish(self.destination(hts=hts)._replace(extension=self.new_extension))

    def _settings(self, durations: DurationTraining | None) -> Settings:
        self.config.refuse("UPDATEMODE", "choosing between updating and dumping")
        beam = self.beam or [self.config.number(f"PRUNE{n}", 0.0) for n in ("INIT", "INC", "LIM")]
        limit = self.posterior_limit
        limit = self.config.number("MINFORPROB", 10.0) if limit is None else limit
        trellis = TrellisOptions(
            widening_beams(*self.beam_values(beam)),
            self.within("-c", limit, 1),
            undefined=self.undefined,
            temperature=self.within("-k", self.temperature, 1e-6, 1),
        )
        return Settings(
            trellis,
            self.update_options(self.parts.partition("d")[0]),
            self.within("-m", self.min_examples, 0),
            self.confined,
            durations,
            self.statistics_file,
            self.duration_file,
        )

    def _durations(self, files: list[str]) -> DurationTraining | None:
        """Take the duration list, if there is one, from the front of `files`."""
        parts = self.parts.partition("d")[2]
        if not self.has_duration_models:
            if parts or self.duration_output or self.new_duration_extension:
                cause = "-R, -f and letters after d in -u need duration models"
                raise HtkError(19, cause, remedy="Load them with -N.")
            return None
        if not files:
            raise HtkError(19, "durList is missing", remedy="Give it after hmmList.")
        destination = self.destination(hts=True)
        return DurationTraining(
            self.duration_files(files.pop(0)),
            destination._replace(
                folder=self.duration_output, extension=self.new_duration_extension
            ),
            self.checked_parts(parts),
            DurationLimit(
                self.config.number("MAXSTDDEVCOEF", 10.0), self.config.integer("MINDUR", 5)
            ),
            self.config.number("DURVARFLOORPERCENTILE", 0.0),
            self.config.flag("APPLYDURVARFLOOR", False),
        )
