"""Clips as the files that HTK's tools train on."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats, Offsets
from visemic.formats.files import Outputs, make_folder
from visemic.formats.parameters import encode_parameters
from visemic.hmm.labels import Label
from visemic.signal.features import TICKS_PER_SECOND, Features
from visemic.signal.kinds import Kind

SCRIPT = "train.scp"

NamedFrames = Iterable[tuple[str, Doubles | Floats]]


def period_of(rate: float) -> int:
    return round(TICKS_PER_SECOND / rate)


def write_features(features: NamedFrames, rate: float, folder: Path) -> None:
    with Outputs() as outputs:
        add_features(features, rate, folder, outputs)


def add_features(features: NamedFrames, rate: float, folder: Path, outputs: Outputs) -> None:
    """Write `features/NAME.htk` of kind USER, and a script file with paths relative to `folder`."""
    make_folder(folder / "features")
    paths = []
    for name, frames in features:
        paths.append(f"features/{name}.htk")
        content = Features(frames.astype(np.float32), period_of(rate), Kind.parse("USER"))
        outputs.write(folder / paths[-1], encode_parameters(content))
    outputs.write(folder / SCRIPT, "".join(f'"{path}"\n' for path in paths))


def frame_labels(names: Sequence[str], ends: Offsets, rate: float) -> list[Label]:
    """Return labels that end at the given frames."""
    edges = [0, *(ends * period_of(rate)).tolist()]
    return list(map(Label, names, edges, edges[1:]))
