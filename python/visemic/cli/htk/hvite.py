from functools import cached_property
from typing import Annotated

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.data_options import DataOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.hypothesis_options import HypothesisOptions
from visemic.cli.htk.label_options import LabelOptions
from visemic.cli.htk.transform_options import TransformOptions, folder_option
from visemic.errors import HtkError
from visemic.formats.dictionary import read_dictionary
from visemic.formats.script import DataFile
from visemic.hmm.decoding import Alternatives, Beams, Decoder, DecoderSettings
from visemic.hmm.transcription import LabelFormat
from visemic.jobs.labels import writing_labels
from visemic.jobs.models import Destination, load_models
from visemic.jobs.recognise import Adapting, LatticeFiles, Recogniser, Task, context_rules
from visemic.parallel.scheduling import cluster_at

OWN_NETWORKS = ""
MOST_TOKENS, MOST_HYPOTHESES = 1024, 100_000


class HVite(HypothesisOptions, TransformOptions, LabelOptions, DataOptions, ClusterOptions):
    """Align data files with their words (-a), or recognise them with a word network (-w).

    Example: HVite -a -m -b sil -H hmmdefs -I words.mlf -i aligned.mlf -S train.scp dict phones
    """

    error_base = 3200

    dictionary: Annotated[str, Argument(metavar="DICTIONARY")]
    model_list: Annotated[str, Argument(metavar="MODEL_LIST")]
    data: Annotated[list[str], Argument(metavar="DATA_FILES")]

    align: Annotated[bool, Option("-a", help="Align each file with its labels (the default).")] = (
        False
    )
    boundary: Annotated[
        str | None, Option("-b", metavar="WORD", help="With -a, add this word at both ends.")
    ] = None
    states: Annotated[bool, Option("-f", help="Label each state.")] = False
    uses_transforms: Annotated[bool, Option("-k", help="Use each speaker's transform.")] = False
    transform_place: Annotated[
        list[str] | None,
        folder_option("-K", "Estimate each speaker's transform, and write it here."),
    ] = None
    interval: Annotated[
        int, Option("-j", metavar="N", help="With -K, renew and apply it after every N files.")
    ] = 0
    models: Annotated[bool, Option("-m", help="Label each model.")] = False
    n_best: Annotated[
        list[int] | None,
        Option("-n", metavar="TOKENS [N]", help="Keep TOKENS paths a state, and write the N best."),
    ] = None
    beam: Annotated[
        list[float] | None,
        Option("-t", metavar="f [i l]", help="Beam (none); after a failure, add i until l."),
    ] = None
    most_models: Annotated[
        int, Option("-u", metavar="N", help="Keep at most N models active (no limit).")
    ] = 0
    word_beam: Annotated[float, Option("-v", metavar="F", help="Beam for word ends (none).")] = 0.0
    network: Annotated[
        str | None,
        Option(
            "-w", "Word network. With no name, each file has its own.", "[FILE]", takes_words=True
        ),
    ] = None
    lattice_extension: Annotated[
        str | None, Option("-z", metavar="EXT", help="With -n, write lattices.")
    ] = None
    binary: Annotated[bool, Option("-B", help="No effect, since no models are saved.")] = False
    mixture_beam: Annotated[
        float | None, Option("-c", metavar="F", help="No effect: every component is scored.")
    ] = None
    keeps_live: Annotated[bool, Option("-e", help="No effect on files.")] = False
    replays_live: Annotated[bool, Option("-g", help="No effect on files.")] = False

    def run(self) -> None:
        if self.align and self.network is not None:
            raise HtkError(30, "-a and -w exclude each other", remedy="Leave one of them out.")
        self.config.refuse("LATFILEMASK", "finding networks by a mask")
        form = LabelFormat(self.models, self.states, self.label_letters)
        settings, lattices, adapting = self.settings, self.lattice_files(), self.adapting()
        files = self.model_files(self.model_list)
        models = load_models(files, self.console)
        counts = f"{len(models.macros['h'])} physical / {len(models.logical)} logical"
        self.console.trace(f"Read {counts} HMMs")
        dictionary = read_dictionary(self.dictionary)
        recogniser = Recogniser(
            Decoder(models, dictionary, settings), dictionary, self.console, files.transforms
        )
        with (
            writing_labels(self.label_target, self.config) as writer,
            cluster_at(self.scheduler, self.console) as cluster,
        ):
            task = self.task(recogniser)._replace(lattices=lattices, adapting=adapting)
            recogniser.run(task, self.feature_loader, form, writer, cluster)

    def task(self, recogniser: Recogniser) -> Task:
        files = [DataFile.parse(name) for name in self.data]
        if self.network is None:
            return recogniser.alignment(files, self.label_source, self.boundary)
        if self.network == OWN_NETWORKS:
            return recogniser.own_networks(files, self.label_folder, self.label_extension)
        return recogniser.recognition(files, self.network)

    def adapting(self) -> Adapting | None:
        if not self.transform_place:
            if self.interval:
                raise HtkError(30, "-j needs -K", remedy="Say where the transforms go.")
            return None
        from visemic.jobs.adapt_config import new_transforms

        if self.scheduler:
            raise HtkError(19, "-K takes the files in turn", remedy="Leave out --scheduler.")
        self.config.refuse("KEEPXFORMDISTINCT", "one file for HVite's transforms", "T")
        self.config.refuse("SAVESPKRMODELS", "saving adapted models from HVite")
        destination = Destination().configured(self.config)
        new = new_transforms(self.config, self.naming(self.transform_place), destination)
        return Adapting(new, self.within("-j", self.interval, 0))

    def alternatives(self) -> Alternatives:
        if not self.n_best:
            self.note_idle("without -n", {"-z": self.lattice_extension, "-q": self.fields})
            return Alternatives()
        if len(self.n_best) > 2:
            raise HtkError(19, "-n is given twice", remedy="Give it once.")
        tokens = self.within("-n", self.n_best[0], 1, MOST_TOKENS)
        hypotheses = self.within("-n", [*self.n_best, 1][1], 1, MOST_HYPOTHESES)
        if self.lattice_extension is None:
            self.note_idle("without -z", {"-q": self.fields})
            return Alternatives(tokens, hypotheses)
        if hypotheses > 1:
            self.console.warn(3230, "with -z, only the best path's labels are written")
        return Alternatives(tokens, lattice=True)

    def lattice_files(self) -> LatticeFiles | None:
        if not self.n_best or self.lattice_extension is None:
            return None
        if self.lattice_extension == self.output_extension and not self.output_mlf:
            cause = "the lattices and the labels would have the same names"
            raise HtkError(19, cause, remedy="Change -z or -y.")
        letters = self.lattice_letters("tvaldmn")
        return LatticeFiles(self.lattice_extension, self.output_folder, letters)

    @cached_property
    def settings(self) -> DecoderSettings:
        width, step, limit = [*(self.beam or []), 0.0, 0.0, 0.0][:3]
        beams = Beams(width, step, limit, self.word_beam, self.most_models)
        if min(beams) < 0 or self.most_models >= 2**31:
            raise HtkError(5021, "-t, -u or -v is out of range", remedy="Use 0 for no limit.")
        return DecoderSettings(
            self.scales,
            beams,
            context_rules(self.config),
            self.config.flag("FORCEOUT", False),
            self.config.number("IGNOREVALUE", -1e10),
            self.alternatives(),
        )
