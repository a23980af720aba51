import math
from typing import Annotated, ClassVar

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.confining_options import ConfiningOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import MAX_WEIGHT_FLOOR, LabelledDataOptions, UpdateFlags
from visemic.cli.htk.transform_options import HtsTransformOptions, folder_option
from visemic.errors import HtkError, UnsupportedError
from visemic.formats.config import Config
from visemic.hmm.duration_models import DurationLimit
from visemic.hmm.trellis import TrellisOptions, widening_beams
from visemic.hmm.update import UpdateOptions
from visemic.jobs.features import FeatureLoader
from visemic.jobs.herest import DurationTraining, Pass, Settings
from visemic.jobs.models import Destination, ModelFiles
from visemic.jobs.speakers import Naming, TransformFiles
from visemic.jobs.training_data import TrainingData
from visemic.parallel.scheduling import cluster_at
from visemic.signal.kinds import Kind


class HERest(
    LabelledDataOptions, HtsTransformOptions, UpdateFlags, ConfiningOptions, ClusterOptions
):
    """Re-estimate a set of models from whole utterances: one pass of Baum-Welch.

    With -N or -n the models are HSMMs, and the list of duration models follows hmmList. In -u, a
    estimates each speaker's transform instead, s adds a semi-tied transform, and p makes it MAP.

    Example: HERest -t 250 150 1000 -I phones.mlf -S train.scp -H hmm0/hmmdefs -M hmm1 phones.list
    """

    error_base = 2300
    known_parts: ClassVar[str] = "tmvwaps"

    model_list: Annotated[str, Argument(metavar="hmmList")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    posterior_limit: Annotated[
        float | None, Option("-c", metavar="F", help="Drop posteriors under exp(-F) (10).")
    ] = None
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
    single_pass: Annotated[
        bool, Option("-r", help="Take files in pairs: align the first, and train on the second.")
    ] = False
    statistics_file: Annotated[
        str | None,
        Option("-s", metavar="FILE", help="Write state occupancies (with shards, at -p 0)."),
    ] = None
    beam: Annotated[
        list[float] | None,
        Option("-t", metavar="F [STEP LIMIT]", help="Beam, and how to widen it on failure."),
    ] = None
    duration_output: Annotated[
        str | None, Option("-R", metavar="DIR", help="Write the duration models here.")
    ] = None
    most_files: Annotated[
        int | None, Option("-l", metavar="N", help="With -u a, use N files of each speaker.")
    ] = None
    transform_place: Annotated[
        list[str] | None, folder_option("-K", "Write new transforms here.")
    ] = None
    duration_transform_place: Annotated[
        list[str] | None, folder_option("-Z", "Like -K, for durations.")
    ] = None
    transform_file: Annotated[
        str,
        Option(
            "-z", "One file for all, under KEEPXFORMDISTINCT = F (TMF).", "[FILE]", takes_words=True
        ),
    ] = ""
    duration_transform_file: Annotated[
        str, Option("-q", "Like -z, for durations.", "[FILE]", takes_words=True)
    ] = ""

    def run(self) -> None:
        files = list(self.files or [])
        durations = self._durations(files)
        destination = self.destination(hts=bool(durations or self.confined or self.duration_file))
        if self.single_pass and set(self.parts) & set("asp"):
            cause = "-r with a, s or p in -u is not supported"
            raise UnsupportedError(1, cause, remedy="Use two passes.")
        if "a" in self.parts:
            self._estimate_transforms(files, durations, destination)
        elif self.shard:
            from visemic.jobs.shards import running_shard

            with running_shard(self.within("-p", self.shard, 0), self.output_folder):
                self._reestimate(files, durations, destination)
        else:
            self._reestimate(files, durations, destination)

    def _reestimate(
        self, files: list[str], durations: DurationTraining | None, destination: Destination
    ) -> None:
        training = self._pass(self._settings(durations), destination)
        if self.shard == 0:
            if self.scheduler:
                raise HtkError(19, "-p 0 has no work for --scheduler", remedy="Leave it out.")
            training.merge(files)
        else:
            with cluster_at(self.scheduler, self.console) as cluster:
                training.accumulate(self._data(files), cluster)
        if self.single_pass and (kind := self._side(2).text("TARGETKIND", None)):
            training.new_kind = str(Kind.parse(kind).without("CK"))
        if self.shard:
            training.save_shard(self.shard, self.output_folder)
            return
        training.finish(destination._replace(extension=self.new_extension))

    def _side(self, number: int) -> Config:
        """Return the configuration for the first or second file of each pair."""
        settings = self.config.settings
        own = [each._replace(module="") for each in settings if each.module == f"HPARM{number}"]
        return Config(settings + own, self.program)

    def _data(self, names: list[str]) -> TrainingData:
        data = self.training_data(names)
        if not self.single_pass:
            return data
        if len(names) % 2:
            raise HtkError(19, "-r needs pairs of files", token=names[-1], remedy="Add the second.")
        pairs = zip(data.files[::2], data.files[1::2], strict=True)
        first, second = (FeatureLoader(self._side(n), self.source_format) for n in (1, 2))
        return TrainingData([a._replace(partner=b) for a, b in pairs], first, data.labels, second)

    def _pass(self, settings: Settings, destination: Destination) -> Pass:
        files = self.model_files(self.model_list)
        self.note_idle("without -u a", {"-l": self.most_files, "-Z": self.duration_transform_place})
        if "s" not in self.parts:
            self.note_idle("without -u a or -u s", {"-K": self.transform_place})
            return Pass(files, settings, self.console)
        from visemic.jobs.adapt_config import semi_tying
        from visemic.jobs.semi_tied import SemiTiedPass

        if "p" in self.parts.partition("d")[0]:
            raise HtkError(19, "-u cannot have both s and p", remedy="Use two passes.")
        wanted = semi_tying(self.config, self.naming(self.transform_place), destination)
        return SemiTiedPass(files, settings, wanted, self.console)

    def _estimate_transforms(
        self, files: list[str], durations: DurationTraining | None, destination: Destination
    ) -> None:
        from visemic.jobs.adapt import TransformPass
        from visemic.jobs.adapt_config import new_transforms

        if set(self.parts) - set("ad") or self.shard == 0:
            cause = "-u a estimates transforms alone, with no other letter and nothing to merge"
            raise HtkError(19, cause, remedy="Give each -p shard whole speakers, and omit -p 0.")
        self.note_idle("with -u a", {"-s": self.statistics_file, "-g": self.duration_file})
        own, _, of_durations = self.parts.partition("d")
        naming, file = self.naming(self.transform_place), self.transform_file or "TMF"
        wanted = [new_transforms(self.config, naming, destination, file) if own else None]
        if durations and of_durations:
            naming, file = (
                self.naming(self.duration_transform_place),
                self.duration_transform_file or "TMF",
            )
            wanted.append(new_transforms(self.config, naming, durations.destination, file, "DUR"))
        settings = self._settings(durations)._replace(duration_file=None)
        training = TransformPass(self.model_files(self.model_list), settings, wanted, self.console)
        most = None if self.most_files is None else self.within("-l", self.most_files, 1)
        with cluster_at(self.scheduler, self.console) as cluster:
            training.run(self.training_data(files), most, cluster)

    def _alignment(self, durations: DurationTraining | None) -> list[ModelFiles]:
        """Return the sets that align the states in two-model re-estimation, if it is asked for."""
        text, sets = self.config.text, []
        if "ALIGNHMMLIST" not in self.config and not text(
            "ALIGNMODELMMF", text("ALIGNMODELDIR", "")
        ):
            return []
        if self.uses_transforms or self.uses_duration_transforms or self.duration_file:
            cause = "-a, -b or -g with a second model set is not supported"
            raise UnsupportedError(
                1, cause, remedy="Adapt the alignment models with ALIGNXFORMEXT."
            )
        names = [("MODEL", "HMMLIST", ""), ("DUR", "DURLIST", "DUR")]
        for stem, model_list, prefix in names[: 1 + bool(durations)]:
            if f"ALIGN{model_list}" not in self.config:
                raise HtkError(
                    19, "the alignment models have no list", remedy=f"Set ALIGN{model_list}."
                )
            extension, folder = (text(f"ALIGN{prefix}XFORM{end}", None) for end in ("EXT", "DIR"))
            naming = Naming(text(f"{prefix}INXFORMMASK", self.mask), extension, folder)
            folders = (self.duration_input_places if prefix else self.input_places) or []
            transforms = TransformFiles(folders[::2], naming if extension or folder else None)
            mmfs = list(filter(None, [text(f"ALIGN{stem}MMF", "")]))
            own = text(f"ALIGN{stem}DIR", None), text(f"ALIGN{stem}EXT", None)
            sets.append(
                ModelFiles(text(f"ALIGN{model_list}", ""), mmfs, *own, transforms=transforms)
            )
        return sets

    def _update(self, letters: str) -> UpdateOptions:
        options, number = self.update_options(letters), self.config.within
        options = options._replace(floor_percentile=number("VARFLOORPERCENTILE", 0.0, 0, 100))
        if "p" not in letters:
            return options
        if "t" in letters:
            raise UnsupportedError(
                1, "MAP for transitions is not supported", remedy="Leave t out of -u."
            )
        return options._replace(
            min_variance=number("MINVAR", 0.0, 0, math.inf),
            weight_floor=number("MIXWEIGHTFLOOR", 0.0, 0, MAX_WEIGHT_FLOOR),
            prior_frames=number("MAPTAU", 20.0, 0, math.inf),
        )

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
            end_tolerance=self.end_tolerance,
        )
        return Settings(
            trellis,
            self._update(letters := self.parts.partition("d")[0]),
            self.config.integer("MINEGS", 0)
            if "p" in letters
            else self.within("-m", self.min_examples, 0),
            self.confined,
            durations,
            self.statistics_file,
            self.duration_file,
            self._alignment(durations),
        )

    def _durations(self, files: list[str]) -> DurationTraining | None:
        """Take the duration list, if there is one, from the front of `files`."""
        parts = self.parts.partition("d")[2]
        if not self.has_duration_models:
            places = (
                self.duration_input_places,
                self.duration_parent_place,
                self.duration_transform_place,
            )
            if (
                parts
                or self.duration_output
                or self.new_duration_extension
                or self.uses_duration_transforms
                or any(places)
            ):
                cause = "-b, -f, -R, -W, -Y, -Z and letters after d in -u need duration models"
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
            self.checked_parts(parts, "tmvwap"),
            DurationLimit(
                self.config.number("MAXSTDDEVCOEF", 10.0), self.config.integer("MINDUR", 5)
            ),
            self.config.number("DURVARFLOORPERCENTILE", 0.0),
            self.config.flag("APPLYDURVARFLOOR", False),
            self.config.within("DURMAPTAU", 0.0, 0, math.inf) if "p" in parts else None,
        )
