"""The flags that say which speakers' transforms are used."""

from typing import Annotated

from visemic.cli.htk.duration_options import DurationModelOptions
from visemic.cli.htk.grammar import Option
from visemic.cli.htk.model_options import ModelOptions
from visemic.jobs.models import ModelFiles
from visemic.jobs.speakers import DEFAULT_MASK, Naming, TransformFiles


def folder_option(flag: str, text: str) -> Option:
    return Option(flag, text, "DIR [EXT]", takes_words=True)


class TransformOptions(ModelOptions):
    """-h, -J and -E. Each tool has its own flag for `uses_transforms`."""

    uses_transforms: bool = False
    masks: Annotated[
        list[str] | None,
        Option(
            "-h", "The % signs name a file's speaker (*.%%%).", "MASK [PARENT]", takes_words=True
        ),
    ] = None
    input_places: Annotated[
        list[str] | None, folder_option("-J", "Look here for transforms and classes.")
    ] = None
    parent_place: Annotated[
        list[str] | None, folder_option("-E", "Build on the parent transforms that are here.")
    ] = None

    @property
    def mask(self) -> str:
        return self.masks[-2] if self.masks else DEFAULT_MASK

    def naming(self, place: list[str] | None) -> Naming:
        """Return how new transforms are named, given the values of -K or -Z."""
        return Naming(self.mask, place[-1], place[-2]) if place else Naming(self.mask)

    def model_files(self, model_list: str) -> ModelFiles:
        found = self.transform_files(self.uses_transforms, self.input_places, self.parent_place)
        return super().model_files(model_list)._replace(transforms=found)

    def transform_files(
        self, is_used: bool, places: list[str] | None, parent: list[str] | None, prefix: str = ""
    ) -> TransformFiles:
        """Gather the flags. Each list has a folder and an extension (or "") for each use."""
        places, text = places or [], self.config.text
        extension = next(filter(None, places[1::2]), None)
        input_mask = text(f"{prefix}INXFORMMASK", self.mask)
        parent_mask = text(f"{prefix}PAXFORMMASK", (self.masks or [""])[-1] or self.mask)
        return TransformFiles(
            [*places[::2], *(parent or [])[::2]],
            Naming(input_mask, extension) if is_used else None,
            Naming(parent_mask, parent[-1], parent[-2]) if parent else None,
        )


class HtsTransformOptions(TransformOptions, DurationModelOptions):
    """Adds -a, and for duration models -b, -Y and -W."""

    uses_transforms: Annotated[bool, Option("-a", "Use each speaker's transform.")] = False
    uses_duration_transforms: Annotated[bool, Option("-b", "Like -a, for durations.")] = False
    duration_input_places: Annotated[
        list[str] | None, folder_option("-Y", "Like -J, for durations.")
    ] = None
    duration_parent_place: Annotated[
        list[str] | None, folder_option("-W", "Like -E, for durations.")
    ] = None

    def duration_files(self, duration_list: str) -> ModelFiles:
        found = self.transform_files(
            self.uses_duration_transforms,
            self.duration_input_places,
            self.duration_parent_place,
            "DUR",
        )
        return super().duration_files(duration_list)._replace(transforms=found)
