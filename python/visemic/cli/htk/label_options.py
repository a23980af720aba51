"""The flags that say where labels are."""

from functools import cached_property
from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool
from visemic.jobs.labels import LabelFiles, LabelSource


class LabelFileOptions(Tool):
    """For tools that are given label files by name, and so have no -L."""

    label_format: Annotated[
        str | None, Option("-G", metavar="FORMAT", help="Label format: HTK, TIMIT or ESPS.")
    ] = None
    mlfs: Annotated[
        list[str] | None, Option("-I", metavar="MLF", help="Load a master label file.")
    ] = None
    label_extension: Annotated[
        str, Option("-X", metavar="EXT", help="Extension of label files (lab).")
    ] = "lab"

    @property
    def label_files(self) -> LabelFiles:
        return LabelFiles(self.mlfs or (), None, self.label_extension, self.label_format)

    @cached_property
    def label_source(self) -> LabelSource:
        return LabelSource(self.label_files, self.config, self.console)


class LabelOptions(LabelFileOptions):
    """For tools that look up the labels of data files."""

    label_folder: Annotated[
        str | None, Option("-L", metavar="DIR", help="Folder of the label files.")
    ] = None

    @property
    def label_files(self) -> LabelFiles:
        return super().label_files._replace(folder=self.label_folder)
