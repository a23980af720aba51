"""The flag of the tools that can run on a cluster."""

from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool


class ClusterOptions(Tool):
    scheduler: Annotated[
        str | None,
        Option("--scheduler", metavar="ADDRESS", help="Share the files among Dask's workers."),
    ] = None
