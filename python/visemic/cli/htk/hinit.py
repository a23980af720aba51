from typing import Annotated, ClassVar

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.isolated_options import IsolatedOptions
from visemic.jobs.isolated import initialise

DEFAULT_FLOOR = 0.01


class HInit(IsolatedOptions):
    """Initialise one model by uniform segmentation and Viterbi training.

    The variance floor is 0.01 unless -v or a varFloor macro sets it.

    Example: HInit -I timed.mlf -l aa -o aa -S train.scp -M hmm0 proto
    """

    error_base = 2100
    refused: ClassVar[dict[str, str]] = {"-g": "switching off HTS's test for multi-space outliers"}

    keep_values: Annotated[bool, Option("-n", help="Start from the model's own values.")] = False

    def run(self) -> None:
        settings = self.settings(DEFAULT_FLOOR)._replace(segment_uniformly=not self.keep_values)
        model, data = self.one_model(self.model), self.training_data(self.files)
        initialise(model, data, self.destination(), settings, self.console)
