"""The arguments that HInit and HRest share."""

from typing import Annotated

from visemic.cli.htk.grammar import Argument, Option
from visemic.cli.htk.training_options import OneModelOptions, UpdateFlags
from visemic.jobs.isolated import Settings


class IsolatedOptions(OneModelOptions, UpdateFlags):
    model: Annotated[str, Argument(metavar="hmmFile")]
    files: Annotated[list[str] | None, Argument(metavar="dataFiles")] = None
    epsilon: Annotated[
        float, Option("-e", metavar="F", help="Stop when the likelihood changes by less (1e-4).")
    ] = 1e-4
    iterations: Annotated[int, Option("-i", metavar="N", help="The most iterations (20).")] = 20
    min_segments: Annotated[int, Option("-m", metavar="N", help="The fewest segments (3).")] = 3

    def settings(self, default_floor: float) -> Settings:
        return Settings(
            self.label,
            self.update_options(self.parts, default_floor),
            self.within("-i", self.iterations, 0),
            self.within("-e", self.epsilon, 0),
            self.within("-m", self.min_segments, 1),
            self.undefined,
        )
