"""The flag by which HERest and HSMMAlign keep to the labels' times."""

from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool


class ConfiningOptions(Tool):
    tolerances: Annotated[
        list[int] | None,
        Option("-e", metavar="[N]", help="Keep each model within N frames (0) of its label."),
    ] = None

    @property
    def confined(self) -> bool:
        return self.tolerances is not None

    @property
    def end_tolerance(self) -> int:
        return self.within("-e", (self.tolerances or [0])[-1], 0, 2**30)
