from functools import cached_property
from typing import Annotated, ClassVar

from visemic.cli.htk.cluster_options import ClusterOptions
from visemic.cli.htk.data_options import DataOptions
from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.label_options import LabelOptions
from visemic.cli.htk.transform_options import TransformOptions
from visemic.errors import HtkError
from visemic.formats.dictionary import read_dictionary
from visemic.formats.script import DataFile
from visemic.hmm.decoding import Beams, Decoder, DecoderSettings, Scales
from visemic.hmm.transcription import FORMAT_LETTERS, LabelFormat
from visemic.jobs.labels import LabelTarget, writing_labels
from visemic.jobs.models import load_models
from visemic.jobs.recognise import Recogniser, Task, context_rules
from visemic.parallel.scheduling import cluster_at

OWN_NETWORKS = ""


class HVite(TransformOptions, LabelOptions, DataOptions, ClusterOptions):
    """Align data files with their words (-a), or recognise them with a word network (-w).

    Example: HVite -a -m -b sil -H hmmdefs -I words.mlf -i aligned.mlf -S train.scp dict phones
    """

    error_base = 3200
    refused: ClassVar[dict[str, str]] = {
        **dict.fromkeys(["-j", "-B", "-K"], "estimating transforms while decoding"),
        **dict.fromkeys(["-n", "-q", "-z"], "N-best lists and lattices"),
        **dict.fromkeys(["-e", "-g"], "live audio"),
        "-c": "pruning tied mixtures",
    }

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
    output_mlf: Annotated[
        str | None, Option("-i", metavar="MLF", help="Write one master label file.")
    ] = None
    uses_transforms: Annotated[bool, Option("-k", help="Use each speaker's transform.")] = False
    output_folder: Annotated[
        str | None, Option("-l", metavar="DIR", help="Folder for the output labels, or '*'.")
    ] = None
    models: Annotated[bool, Option("-m", help="Label each model.")] = False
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
    pronunciation_scale: Annotated[
        float, Option("-r", metavar="F", help="Scale of pronunciations' log probabilities (1).")
    ] = 1.0
    grammar_scale: Annotated[
        float, Option("-s", metavar="F", help="Scale of the network's log probabilities (1).")
    ] = 1.0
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
    output_extension: Annotated[
        str, Option("-y", metavar="EXT", help="Extension of the output labels (rec).")
    ] = "rec"
    output_format: Annotated[
        str | None, Option("-P", metavar="FORMAT", help="Format of the output labels: HTK.")
    ] = None

    def run(self) -> None:
        if self.align and self.network is not None:
            raise HtkError(30, "-a and -w exclude each other", remedy="Leave one of them out.")
        self.config.refuse("LATFILEMASK", "finding networks by a mask")
        form, settings = self.label_format_asked, self.settings
        files = self.model_files(self.model_list)
        models = load_models(files, self.console)
        counts = f"{len(models.macros['h'])} physical / {len(models.logical)} logical"
        self.console.trace(f"Read {counts} HMMs")
        dictionary = read_dictionary(self.dictionary)
        recogniser = Recogniser(
            Decoder(models, dictionary, settings), dictionary, self.console, files.transforms
        )
        target = LabelTarget(
            self.output_mlf, self.output_folder, self.output_extension, self.output_format
        )
        with (
            writing_labels(target, self.config) as writer,
            cluster_at(self.scheduler, self.console) as cluster,
        ):
            recogniser.run(self.task(recogniser), self.feature_loader, form, writer, cluster)

    def task(self, recogniser: Recogniser) -> Task:
        files = [DataFile.parse(name) for name in self.data]
        if self.network is None:
            return recogniser.alignment(files, self.label_source, self.boundary)
        if self.network == OWN_NETWORKS:
            return recogniser.own_networks(files, self.label_folder, self.label_extension)
        return recogniser.recognition(files, self.network)

    @cached_property
    def label_format_asked(self) -> LabelFormat:
        letters = self.letters
        if set(letters) - set(FORMAT_LETTERS):
            remedy = f"Use letters from {FORMAT_LETTERS}."
            raise HtkError(19, "-o has an unknown letter", token=letters, remedy=remedy)
        return LabelFormat(self.models, self.states, letters)

    @cached_property
    def settings(self) -> DecoderSettings:
        width, step, limit = [*(self.beam or []), 0.0, 0.0, 0.0][:3]
        beams = Beams(width, step, limit, self.word_beam, self.most_models)
        if min(beams) < 0 or self.most_models >= 2**31:
            raise HtkError(5021, "-t, -u or -v is out of range", remedy="Use 0 for no limit.")
        return DecoderSettings(
            Scales(self.grammar_scale, self.pronunciation_scale, self.penalty),
            beams,
            context_rules(self.config),
            self.config.flag("FORCEOUT", False),
            self.config.number("IGNOREVALUE", -1e10),
        )
