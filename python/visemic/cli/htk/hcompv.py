from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import OneModelOptions
from visemic.formats.config_vectors import number_vector
from visemic.jobs.hcompv import Settings, compute_variances


class HCompV(OneModelOptions):
    """Give every Gaussian of a prototype the global variance of the data, and its mean with -m.

    Example: HCompV -f 0.01 -m -S train.scp -M hmm0 proto
    """

    error_base = 2000
    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ["-c", "-k", "-p", "-q"], "means and variances for each speaker"
    )

    model: Annotated[str, Argument(metavar="hmmFile")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    floor_scale: Annotated[
        float | None, Option("-f", metavar="F", help="Write F times the variances to vFloors.")
    ] = None
    update_means: Annotated[bool, Option("-m", help="Set the means too.")] = False
    min_variance: Annotated[
        float | None, Option("-v", metavar="F", help="Raise smaller variances to F.")
    ] = None

    def run(self) -> None:
        least = self.min_variance
        scales = (
            [self.floor_scale] if self.floor_scale else number_vector(self.config, "VFLOORSCALESTR")
        )
        settings = Settings(
            self.update_means or self.config.flag("UPDATEMEANS", False),
            self.within(
                "-v", self.config.number("MINVARFLOOR", 0.0) if least is None else least, 0
            ),
            [self.within("-f", scale, 0) for scale in scales],
            self.label,
            self.undefined,
        )
        model, data = self.one_model(self.model), self.training_data(self.files)
        compute_variances(model, data, self.destination(), settings, self.console)
