"""The flags that say where models are read from and written to."""

from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.tool import Tool
from visemic.errors import UnsupportedError
from visemic.formats.mmf_writer import Style
from visemic.jobs.models import Destination, ModelFiles


class MmfOptions(Tool):
    """-H alone, for tools that work on one model."""

    mmfs: Annotated[
        list[str] | None, Option("-H", metavar="FILE", help="Load a file of models and macros.")
    ] = None


class ModelOptions(MmfOptions):
    """-H, -d and -x."""

    model_folder: Annotated[
        str | None, Option("-d", metavar="DIR", help="Look here for models that are in no MMF.")
    ] = None
    model_extension: Annotated[
        str | None, Option("-x", metavar="EXT", help="The extension of such models' files.")
    ] = None

    def model_files(self, model_list: str) -> ModelFiles:
        if self.config.text("HMMSETKIND", "PLAIN").upper() not in ("PLAIN", "SHARED"):
            cause = "HMMSETKIND other than PLAIN or SHARED is not supported"
            raise UnsupportedError(1, cause, remedy="Remove the setting.")
        others = self.config.flag("ALLOWOTHERHMMS", True)
        return ModelFiles(
            model_list, self.mmfs or (), self.model_folder, self.model_extension, others
        )


class SaveOptions(Tool):
    """-M and -B."""

    output_folder: Annotated[
        str | None,
        Option("-M", metavar="DIR", help="Write the models here, not over the files read."),
    ] = None
    binary: Annotated[bool, Option("-B", help="Write binary model files.")] = False

    def destination(self, *, hts: bool = False) -> Destination:
        """Use `_replace` on the result for a tool's own -w, -o or -R. See `Style`."""
        style = Style(self.binary, hts)
        return Destination(self.output_folder, style=style).configured(self.config)
