"""Choosing each data file's transforms by its speaker's name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from visemic.errors import HtkError
from visemic.formats.patterns import masked, matches
from visemic.hmm.model_set import ModelSet

if TYPE_CHECKING:
    from visemic.formats.transforms import Library
    from visemic.hmm.adaptation.classes import Classifier
    from visemic.hmm.adaptation.transforms import Transform

DEFAULT_MASK = "*.%%%"


class Naming(NamedTuple):
    """A speaker's transform is named by the characters under the % signs, and an extension."""

    mask: str = DEFAULT_MASK
    extension: str | None = None
    folder: str | None = None

    def transform_for(self, file: str) -> str:
        if not (speaker := masked(self.mask, file)):
            remedy = "Put a % under each character that names the speaker, as in '*/%%%_*.mfc'."
            cause = f"the mask finds no speaker in {file}"
            raise HtkError(7420, cause, token=self.mask, remedy=remedy)
        return self.extended(speaker)

    def extended(self, name: str) -> str:
        return f"{name}.{self.extension}" if self.extension else name


class TransformFiles(NamedTuple):
    folders: Sequence[str] = ()
    """-J: where transforms and classes that are not loaded have files named after them."""
    input: Naming | None = None
    """-a: the transforms with which data is aligned, recognised or generated."""
    parent: Naming | None = None
    """-E: the transforms on top of which models or other transforms are estimated."""


class Speakers:
    """A model set as each speaker sees it. Only the latest speaker's versions are kept."""

    def __init__(self, models: ModelSet, files: TransformFiles | None = None) -> None:
        self.models, self.files = models, files or TransformFiles()
        self._latest: dict[str, tuple[object, Transform | None, ModelSet]] = {}

    def key(self, file: str) -> tuple[str | None, ...]:
        """Return the names of a file's input and parent transforms."""
        _, *namings = self.files
        return tuple(naming and naming.transform_for(file) for naming in namings)

    def aligning(self, file: str) -> ModelSet:
        """Return the models under the file's input transform."""
        return self._view("input", self.files.input, file)[1]

    def trained(self, file: str) -> tuple[Transform | None, ModelSet]:
        """Return the file's parent transform, and the models under it."""
        return self._view("parent", self.files.parent, file)

    def _view(
        self, role: str, naming: Naming | None, file: str
    ) -> tuple[Transform | None, ModelSet]:
        name = naming and naming.transform_for(file)
        if role not in self._latest or self._latest[role][0] != name:
            first = [naming.folder] if naming and naming.folder else []
            transform = self.library.find("a", name, first) if name else None
            self._latest[role] = name, *self.under(transform)
        return self._latest[role][1:]

    def under(self, transform: Transform | None) -> tuple[Transform | None, ModelSet]:
        """Apply the set's semi-tied transform and then this one. Returns the last of them too."""
        models, own = self.models, self.models.parent_transform
        if own and not (transform and transform.chain()[0].name == own):
            models = self._applied(models, semi_tied := self.library.find("a", own))
            if not transform:
                return semi_tied, models
        return transform, self._applied(models, transform) if transform else models

    def _applied(self, models: ModelSet, transform: Transform) -> ModelSet:
        from visemic.hmm.adaptation.applying import adapted

        for step in transform.chain():
            check_identifier(models, step.base.mask, step.name)
        return adapted(models, transform, self.classify)

    @cached_property
    def library(self) -> Library:
        from visemic.formats.transforms import Library

        return Library(self.models.transform_macros, self.files.folders)

    @cached_property
    def classify(self) -> Classifier:
        from visemic.hmm.adaptation.classes import Classifier

        return Classifier(self.models)


def check_identifier(models: ModelSet, mask: str, name: str | None) -> None:
    if models.set_id and not matches(mask, models.set_id):
        cause = f"this is for model sets named {mask}, not {models.set_id}"
        raise HtkError(7430, cause, token=name, remedy="Use one that was made for these models.")


def speaker_runs(files: Sequence[str], sets: Sequence[Speakers]) -> list[slice]:
    """Divide files into runs that have the same transforms in every set."""
    if not any(each.files.input or each.files.parent for each in sets):
        return [slice(0, len(files))]
    runs, first = [], 0
    for _, run in groupby(files, lambda file: [each.key(file) for each in sets]):
        runs.append(slice(first, first := first + len(list(run))))
    return runs
