"""HCompV's means and variances for each speaker, which CMEANDIR and VARSCALEDIR then read."""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from visemic.errors import HtkError
from visemic.formats.files import Outputs
from visemic.formats.normalisation import format_normaliser
from visemic.formats.patterns import masked
from visemic.formats.script import DataFile
from visemic.hmm.flat_start import Moments
from visemic.jobs.features import FeatureLoader
from visemic.signal.kinds import Kind


class SpeakerFiles(NamedTuple):
    """The flags -c, -k, -p and -q."""

    folder: str
    mask: str
    path_mask: str | None = None
    """Finds the name of a subfolder in the speaker's."""
    letters: str = "m"

    def path_for(self, name: str) -> str:
        speaker = _matched(self.mask, name)
        subfolder = _matched(self.path_mask, speaker) if self.path_mask else ""
        return os.path.join(self.folder, subfolder, speaker)


def _matched(mask: str, name: str) -> str:
    if not (part := masked(mask, name)) or ".." in part.split("/"):
        remedy = "Put a % under each character that names the speaker."
        raise HtkError(2039, f"the mask finds no speaker in {name}", token=mask, remedy=remedy)
    return part.lstrip("/")


def measure_speakers(files: Sequence[DataFile], loader: FeatureLoader, to: SpeakerFiles) -> None:
    paths, speakers = [to.path_for(file.name) for file in files], dict[str, Moments]()
    shapes: dict[str, tuple[Kind, int]] = {}
    loaded = chain.from_iterable(loader.batches(files))
    for path, (file, features) in zip(paths, loaded, strict=True):
        shape = features.kind, features.frames.shape[1]
        if shapes.setdefault(path, shape) != shape:
            cause = "its kind or width differs from that of the speaker's first file"
            raise HtkError(2050, cause, file=file.path, remedy="Code all the files alike.")
        speakers.setdefault(path, Moments(shape[1], full=False)).add(features.frames)
    with Outputs(2011) as outputs:
        for path, moments in speakers.items():
            if not moments.count:
                raise HtkError(2021, "the speaker has no frames", file=path)
            values = moments.count, moments.mean, moments.covariance().diagonal()
            outputs.write(path, format_normaliser(shapes[path][0], *values, to.letters))
