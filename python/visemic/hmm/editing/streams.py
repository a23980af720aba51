"""SS, SU and SW: dividing a stream, and changing a stream's width."""

from collections.abc import Sequence

import numpy as np

from visemic.arrays import Doubles, Floats, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.editing.parts import parts_of, pool, references
from visemic.hmm.editing.variances import set_floor
from visemic.hmm.model_set import NONE, ModelSet

MAX_WIDTH = 32767
"""What a binary model file can count."""


def split_stream(models: ModelSet, streams: Sequence[Sequence[int]]) -> None:
    """Make a stream of each group of the only stream's columns. Ties within states are undone."""
    if models.streams != 1 or models.multi_space.any():
        cause = "only a single ordinary stream can be split"
        raise HtkError(2641, cause, remedy="Start from models with one stream.")
    floor, macro = models.variance_floor(0), models.macros["v"].get("varFloor1")
    gaussians = models.pdf_gaussians.take(models.state_pdfs[:, 0])
    weights = models.pdf_weights.take(models.state_pdfs[:, 0])
    present = gaussians.values != NONE
    pdfs = []
    for columns in streams:
        narrowed = gaussians.values.copy()
        narrowed[present] = _marginals(models, narrowed[present], indices(columns))
        pdfs.append(models.add_pdfs(Ragged(narrowed, gaussians.starts), weights))
    models.state_pdfs = np.stack(pdfs, axis=1)
    models.state_weights = np.full_like(models.state_weights, NONE)
    models.stream_widths = indices([len(columns) for columns in streams])
    models.multi_space = np.zeros_like(models.stream_widths)
    for letter in "uviwmp":
        models.macros[letter] = {}
    if floor is not None and macro is not None:
        for stream, columns in enumerate(streams):
            models.macros["v"][f"varFloor{stream + 1}"] = macro  # so that it keeps its file
            set_floor(models, stream, floor[indices(columns)])


def _marginals(models: ModelSet, gaussians: Indices, columns: Indices) -> Indices:
    def narrowed(letter: str, rows: Indices) -> Indices:
        numbers = pool(models, letter)
        values = numbers.values[numbers.starts[rows][:, None] + columns]
        return numbers.extend(Ragged.from_matrix(values, np.float32))

    variances, inverses = models.gaussian_variances[gaussians], models.gaussian_inverses[gaussians]
    full = variances == NONE
    variances[~full] = narrowed("v", variances[~full])
    if full.any():
        matrices = models.inverses.matrix(inverses[full]).reshape(
            full.sum(), models.vector_size, -1
        )
        covariances = np.linalg.inv(matrices.astype(np.float64))[:, columns][:, :, columns]
        inverted = Ragged.from_matrix(np.linalg.inv(covariances), np.float32)
        inverses[full] = models.inverses.extend(inverted)
    return models.add_gaussians(
        narrowed("u", models.gaussian_means[gaussians]), variances, inverses
    )


def set_width(models: ModelSet, stream: int, width: int) -> None:
    """Truncate a stream, or pad its means with 0, its variances with 1 and its floor with 0."""
    if stream >= models.streams or models.multi_space[stream]:
        cause = f"the models have no ordinary stream {stream + 1}"
        raise HtkError(2651, cause, remedy="Name one that exists and is not multi-space.")
    own = dict(parts_of(models, "p", models.state_pdfs[:, stream]))
    others = dict(parts_of(models, "p", np.delete(models.state_pdfs, stream, axis=1)))
    if any(np.isin(own[letter], others[letter]).any() for letter in "uvi"):
        cause = f"stream {stream + 1} shares vectors with another stream"
        raise HtkError(2640, cause, remedy="Tie them after changing the width.")
    floor, old = models.variance_floor(stream), int(models.stream_widths[stream])
    paddings = {"u": np.zeros(width), "v": np.ones(width)}
    for letter in "uvi":
        if len(rows := own[letter]):
            padding = np.eye(width) if letter == "i" else paddings[letter]
            values = pool(models, letter).matrix(rows).reshape(-1, *[old] * padding.ndim)
            new = pool(models, letter).extend(_resized(values, padding))
            _redirect(models, letter, own["m"], rows, new)
    models.stream_widths = models.stream_widths.copy()
    models.stream_widths[stream] = width
    if floor is not None:
        set_floor(models, stream, _resized(floor[None], paddings["u"]).values)


def _resized(values: Floats, padding: Doubles) -> Ragged[np.float32]:
    result = np.repeat(padding[None].astype(np.float32), len(values), axis=0)
    corner = tuple(map(slice, np.minimum(values.shape, result.shape)))
    result[corner] = values[corner]
    return Ragged.from_matrix(result, np.float32)


def _redirect(
    models: ModelSet, letter: str, gaussians: Indices, old: Indices, new: Indices
) -> None:
    moved = np.hstack([np.arange(len(pool(models, letter))), NONE])
    moved[old] = new
    table = references(models, letter)
    table[gaussians] = moved[table[gaussians]]
    macros = models.macros[letter]
    models.macros[letter] = {n: m._replace(row=int(moved[m.row])) for n, m in macros.items()}
