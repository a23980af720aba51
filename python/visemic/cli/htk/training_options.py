"""The flags that the training tools share."""

from typing import Annotated, ClassVar

from visemic.cli.htk.data_options import DataOptions
from visemic.cli.htk.grammar import Option
from visemic.cli.htk.label_options import LabelOptions
from visemic.cli.htk.model_options import MmfOptions, SaveOptions
from visemic.errors import HtkError
from visemic.formats.script import DataFile
from visemic.hmm.model_set import ModelSet
from visemic.hmm.trellis import UNDEFINED
from visemic.hmm.update import UpdateOptions
from visemic.jobs.models import load_model, rename_model
from visemic.jobs.training_data import TrainingData

MAX_WEIGHT_FLOOR = 10000


class LabelledDataOptions(DataOptions, LabelOptions):
    def training_data(self, arguments: list[str] | None) -> TrainingData:
        files = [DataFile.parse(argument) for argument in arguments or []]
        return TrainingData(files, self.feature_loader, self.label_source)

    def beam_values(self, values: list[float]) -> list[float]:
        if len(values) not in (1, 3):
            raise HtkError(19, "-t needs one number or three", remedy="Try -t 250 150 1000.")
        return [self.within("-t", value, 0) for value in values]

    @property
    def undefined(self) -> float:
        return self.config.number("IGNOREVALUE", UNDEFINED)


class OneModelOptions(LabelledDataOptions, MmfOptions, SaveOptions):
    """For HCompV, HInit and HRest."""

    label: Annotated[
        str | None, Option("-l", metavar="LABEL", help="Use only the segments with this label.")
    ] = None
    new_name: Annotated[
        str | None, Option("-o", metavar="NAME", help="Give the new model this name.")
    ] = None

    def one_model(self, path: str) -> ModelSet:
        model = load_model(path, self.mmfs or (), self.console)
        if self.new_name:
            rename_model(model, self.new_name)
        return model


class UpdateFlags(SaveOptions):
    known_parts: ClassVar[str] = "tmvw"
    parts: Annotated[
        str,
        Option(
            "-u",
            metavar="tmvw",
            help="Update transitions, means, variances, mixture weights (all).",
        ),
    ] = "tmvw"
    min_variance: Annotated[
        float | None,
        Option("-v", metavar="F", help="Variance floor, where there is no varFloor macro."),
    ] = None
    weight_floor: Annotated[
        float, Option("-w", metavar="F", help="Floor mixture weights at F x 1e-5.")
    ] = 0.0

    def checked_parts(self, letters: str, known: str = "tmvw") -> str:
        for letter in letters:
            if letter not in known:
                remedy = f"Use any of {', '.join(known)}."
                raise HtkError(20, "-u has an unknown letter", token=letter, remedy=remedy)
        return "".join(letter for letter in letters if letter in "tmvw")

    def update_options(self, letters: str, default_floor: float = 0.0) -> UpdateOptions:
        floor = default_floor if self.min_variance is None else self.min_variance
        return UpdateOptions(
            self.checked_parts(letters, self.known_parts),
            self.within("-v", floor, 0),
            self.config.flag("APPLYVFLOOR", True),
            self.within("-w", self.weight_floor, 0, MAX_WEIGHT_FLOOR),
        )
