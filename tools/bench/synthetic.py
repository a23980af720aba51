"""Seeded synthetic models, and a corpus drawn from them, in any shape.

data.scp, data/               feature files
phones.mlf, phones.list       timed labels, and the models p0, p1... (and sp, with `pauses`)
phones.dict, loop.net         each model as a word, and a loop over those that take time
htk/, hts/                    models.mmf and durations.mmf in each dialect
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Ragged, indices
from visemic.formats.files import write_file
from visemic.formats.mmf_writer import MmfWriter, Style
from visemic.formats.parameters import encode_parameters
from visemic.formats.slf import write_network
from visemic.hmm.accumulators import Accumulators
from visemic.hmm.duration_models import from_durations
from visemic.hmm.model_set import Macro, ModelSet
from visemic.hmm.network import word_loop
from visemic.signal.features import Features
from visemic.signal.kinds import Kind

PERIOD = 100_000
SEPARATION = 3.0
"""How far a state lies from the centre, in standard deviations, whatever the width."""


class Shape(NamedTuple):
    files: int = 100
    length: int = 40
    """Phones in a file."""
    width: int = 39
    mixtures: int = 1
    full: bool = False
    phones: int = 40
    states: int = 3
    stay: float = 4
    """The mean number of frames in a state."""
    pauses: bool = False
    """Whether a tee model follows every third phone."""
    binary: bool = False


def make(folder: Path, shape: Shape) -> None:
    """Fill `folder`, unless an earlier run did so with the same shape."""
    ready = folder / "ready"
    if ready.exists() and ready.read_text() == str(shape):
        return
    for name in ("data", "htk", "hts"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    models = random_models(shape, rng)
    _write_data(folder, shape, models, rng)
    durations = from_durations(models, Accumulators(models))
    durations.hts_dialect = False
    for dialect in ("htk", "hts"):
        style = Style(shape.binary, hts=dialect == "hts")
        write_file(folder / dialect / "models.mmf", MmfWriter(models, style).file())
        write_file(folder / dialect / "durations.mmf", MmfWriter(durations, style).file())
    (folder / "phones.list").write_text("".join(f"{name}\n" for name in models.logical))
    (folder / "phones.dict").write_text("".join(f"{n} {n}\n" for n in sorted(models.logical)))
    write_network(folder / "loop.net", word_loop(list(models.logical)[: shape.phones]))
    ready.write_text(str(shape))


def random_models(shape: Shape, rng: np.random.Generator) -> ModelSet:
    """Make left-to-right models whose rows, at every level, are in the order of the models."""
    names = [f"p{number}" for number in range(shape.phones)] + ["sp"] * shape.pauses
    models = ModelSet("USER", indices([shape.width]), indices([0]), full_covariance=shape.full)
    count = len(names) * shape.states
    gaussians = _add_gaussians(models, shape, count, rng).reshape(count, -1)
    weights = rng.dirichlet(np.full(shape.mixtures, 10), count)
    pdfs = models.add_pdfs(Ragged.from_matrix(gaussians, np.int32), _rows(weights))
    states = Ragged.from_matrix(models.add_states(pdfs).reshape(len(names), -1), np.int32)
    matrix = np.eye(shape.states + 2) * (1 - 1 / shape.stay)
    matrix += np.eye(shape.states + 2, k=1) / shape.stay
    matrix[0, :2], matrix[-1] = (0, 1), 0
    matrices = np.tile(matrix, (len(names), 1, 1))
    matrices[shape.phones :, 0, [1, -1]] = 0.5
    models.add_models(states, models.transitions.extend(_rows(matrices)))
    models.logical = {name: row for row, name in enumerate(names)}
    models.macros["h"] = {name: Macro(row) for name, row in models.logical.items()}
    return models


def _rows(matrix: np.ndarray) -> Ragged[np.float32]:
    return Ragged.from_matrix(matrix, np.float32)


def _add_gaussians(
    models: ModelSet, shape: Shape, states: int, rng: np.random.Generator
) -> np.ndarray:
    width, count = shape.width, states * shape.mixtures
    centres = rng.normal(size=(states, width)).repeat(shape.mixtures, axis=0)
    means = (centres + 0.7 * rng.normal(size=(count, width))) * SEPARATION / width**0.5
    rows = models.means.extend(_rows(means))
    variances = np.exp(rng.normal(size=(count, width)) / max(width, 4) ** 0.5)
    if not shape.full:
        return models.add_gaussians(rows, models.variances.extend(_rows(variances)))
    roots = rng.normal(size=(count, width, 2)) / width**0.5
    inverses = roots @ roots.transpose(0, 2, 1) + np.eye(width) / variances[:, None]
    return models.add_gaussians(rows, inverses=models.inverses.extend(_rows(inverses)))


def _write_data(folder: Path, shape: Shape, models: ModelSet, rng: np.random.Generator) -> None:
    names, entries = list(models.logical), ["#!MLF!#\n"]
    for number in range(shape.files):
        said = rng.integers(shape.phones, size=shape.length)
        if shape.pauses:
            said = np.insert(said, np.arange(3, shape.length, 3), shape.phones)
        stays = 1 + rng.poisson(shape.stay - 1, (len(said), shape.states))
        stays[(said == shape.phones) & (rng.random(len(said)) < 0.5)] = 0
        frames = _draw(models, models.model_states.take(said).values.repeat(stays.ravel()), rng)
        features = Features(frames, PERIOD, Kind.parse("USER"))
        (folder / f"data/{number}.fea").write_bytes(b"".join(encode_parameters(features)))
        times = [0, *(stays.sum(axis=1).cumsum() * PERIOD).tolist()]
        lines = [f"{times[i]} {times[i + 1]} {names[model]}\n" for i, model in enumerate(said)]
        entries += [f'"*/{number}.lab"\n', *lines, ".\n"]
    (folder / "phones.mlf").write_text("".join(entries))
    (folder / "data.scp").write_text("".join(f"data/{n}.fea\n" for n in range(shape.files)))


def _draw(models: ModelSet, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a frame near a random component of each state."""
    gaussians = models.pdf_gaussians.matrix(states)
    chosen = gaussians[np.arange(len(states)), rng.integers(gaussians.shape[1], size=len(states))]
    means = models.means.matrix(chosen)
    return np.asarray(means + rng.standard_normal(means.shape, np.float32))
