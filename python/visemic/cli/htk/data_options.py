"""The flag shared by the tools that read data files."""

from functools import cached_property
from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool
from visemic.jobs.features import FeatureLoader


class DataOptions(Tool):
    source_format: Annotated[
        str | None,
        Option("-F", metavar="FORMAT", help="The data files' format: HTK, WAV, NIST, NOHEAD..."),
    ] = None

    @cached_property
    def feature_loader(self) -> FeatureLoader:
        return FeatureLoader(self.config, self.source_format)
