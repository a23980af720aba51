"""Writing the built-in talker's folder."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import visemic
from builtin_talker.clips import scaled_lips
from visemic.formats.points import read_points
from visemic.mdn.network import Network
from visemic.mouth.contours import LipLayout
from visemic.talker.folder import MANIFEST, SETTINGS
from visemic.talker.neural.networks import load_network, network_arrays
from visemic.talker.pretrained.face import Face
from visemic.talker.pretrained.predictor import BUILT_IN

_USUAL_DEVIATIONS = np.array([0.07, 0.07])
"""What one unit of the opening and of the width becomes, in widths of the mouth. The predictions
then vary about as much as free speech does."""


def save_network(name: str, network: Network) -> None:
    """Half precision changes no score."""
    arrays = network_arrays(network) | {"weights": network.weights.astype(np.float16)}
    np.savez(BUILT_IN / name, **arrays)


def save_phone_networks(grid: Path) -> None:
    """Train an ordinary deep talker on GRID's phones, and take its files."""
    lists = {"list_file": grid / "lists/train.txt", "valid": grid / "lists/valid.txt"}
    with tempfile.TemporaryDirectory() as work:
        made = visemic.train(grid, Path(work, "talker"), audio_networks=0, **lists).folder
        for path in made.glob("phones-*.npz"):
            save_network(path.name, load_network(path))
        for name in ("deep.npz", "preparation.npz", "visemes.txt", SETTINGS):
            shutil.copy(made / name, BUILT_IN)
        manifest = json.loads((made / MANIFEST).read_text()) | {"voice": "any"}
    (BUILT_IN / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


def save_face(grid: Path, names: list[str]) -> None:
    """Let GRID's speaker open and spread his lips as far as people do in free speech."""
    clips = [read_points(grid / "points" / f"{name}.csv") for name in names]
    layout = LipLayout.of(clips[0].columns)
    assert layout
    lips, measures = map(np.vstack, zip(*map(scaled_lips, clips), strict=True))
    lips, measures = (part[np.isfinite(measures).all(axis=1)] for part in (lips, measures))
    measures[:, :2] = (measures[:, :2] - [0, 1]) / _USUAL_DEVIATIONS
    measures[:, 2:] = 0
    posed = np.vstack([clip.select(layout.columns).values for clip in clips])
    pixels = np.nanmedian(layout.width(layout.without_pose(posed)))
    face = Face.fitted([(measures, lips * pixels)], layout.columns)
    moved = np.array([layout.opening(face.basis)[0], layout.width(face.basis)[1]])
    face.basis[:2] *= (_USUAL_DEVIATIONS * pixels / moved)[:, None]
    face.save(BUILT_IN)
