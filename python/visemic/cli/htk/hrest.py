from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.isolated_options import IsolatedOptions
from visemic.jobs.isolated import refine


class HRest(IsolatedOptions):
    """Re-estimate one model by Baum-Welch on whole files or labelled segments.

    Example: HRest -I timed.mlf -l aa -S train.scp -M hmm1 hmm0/aa
    """

    error_base = 2200

    mixture_beam: Annotated[
        float, Option("-c", metavar="F", help="No effect: every component is scored.")
    ] = 0
    duration_file: Annotated[
        str | None, Option("-g", metavar="FILE", help="Write the model's duration model.")
    ] = None
    keep_short: Annotated[
        bool, Option("-t", help="Keep segments that have fewer frames than the model has states.")
    ] = False

    def run(self) -> None:
        settings = self.settings(0.0)._replace(
            keep_short=self.keep_short, duration_file=self.duration_file
        )
        model, data = self.one_model(self.model), self.training_data(self.files)
        refine(model, data, self.destination(hts=bool(self.duration_file)), settings, self.console)
