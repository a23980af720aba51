"""The flags that say where duration models are."""

from typing import Annotated

from visemic.cli.htk.grammar import Option
from visemic.cli.htk.model_options import ModelOptions
from visemic.jobs.models import ModelFiles


class DurationModelOptions(ModelOptions):
    """-N, -n and -y, beside the HMMs' -H, -d and -x."""

    duration_mmfs: Annotated[
        list[str] | None, Option("-N", metavar="FILE", help="Load a file of duration models.")
    ] = None
    duration_folder: Annotated[
        str | None, Option("-n", metavar="DIR", help="Look here for duration models in no MMF.")
    ] = None
    duration_extension: Annotated[
        str | None, Option("-y", metavar="EXT", help="The extension of such models' files.")
    ] = None

    @property
    def has_duration_models(self) -> bool:
        return bool(self.duration_mmfs or self.duration_folder or self.duration_extension)

    def duration_files(self, duration_list: str) -> ModelFiles:
        return self.model_files(duration_list)._replace(
            mmfs=self.duration_mmfs or (),
            folder=self.duration_folder,
            extension=self.duration_extension,
        )
