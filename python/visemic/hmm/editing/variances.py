"""FV, FA, FC and DV: variance floors, and the choice between diagonal and full covariance."""

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Indices, Ragged, indices
from visemic.errors import HtkError
from visemic.hmm.editing.mixtures import by_width
from visemic.hmm.editing.parts import add_macros, is_floor, parts_of, used_rows
from visemic.hmm.model_set import NONE, Macro, ModelSet


def set_floor(models: ModelSet, stream: int, floor: ArrayLike) -> None:
    name, rows = f"varFloor{stream + 1}", Ragged.from_rows([floor], np.float32)
    if len(rows.values) != models.stream_widths[stream]:
        cause = f"{name} has {len(rows.values)} values, not {models.stream_widths[stream]}"
        raise HtkError(7023, cause, remedy="Use floors made for these models.")
    old = models.macros["v"].get(name, Macro(NONE))
    models.macros["v"][name] = old._replace(row=int(models.variances.extend(rows)[0]))


def apply_floors(models: ModelSet) -> None:
    """Raise every variance to its stream's floor; in a full covariance, those on the diagonal."""
    states = used_rows(models, "s")
    for stream, width in enumerate(models.stream_widths):
        if (floor := models.variance_floor(stream)) is None:
            continue
        parts = dict(parts_of(models, "p", models.state_pdfs[states, stream]))
        for size in np.unique(models.variances.lengths[parts["v"]]):
            rows = parts["v"][models.variances.lengths[parts["v"]] == size]
            models.variances.assign(rows, np.maximum(models.variances.matrix(rows), floor[:size]))
        if len(rows := parts["i"][models.inverses.lengths[parts["i"]] == width**2]):
            inverses = models.inverses.matrix(rows).reshape(-1, width, width)
            covariances = np.linalg.inv(inverses.astype(np.float64))
            diagonal = np.einsum("nii->ni", covariances)
            np.maximum(diagonal, floor, out=diagonal)
            models.inverses.assign(rows, np.linalg.inv(covariances))


def average_variance(models: ModelSet, stream: int, occupancies: Doubles) -> Doubles:
    """Return the variance within a state, averaged over states by their occupancies."""
    states = used_rows(models, "s")
    counts = occupancies[states]
    if not counts.any():
        cause = "the statistics give no state any frames"
        raise HtkError(2655, cause, remedy="Load those of these models (LS).")
    ((mixtures, means, variances),) = by_width(models, models.state_pdfs[states, stream])
    weights = (mixtures.weights * mixtures.live)[:, :, None]
    centres = (weights * means).sum(axis=1, keepdims=True)
    pooled = (weights * (variances + (means - centres) ** 2)).sum(axis=1)
    return np.asarray(counts @ pooled / counts.sum())


def make_full(models: ModelSet) -> None:
    gaussians = used_rows(models, "m")
    gaussians = gaussians[models.gaussian_variances[gaussians] != NONE]
    old, users = np.unique(models.gaussian_variances[gaussians], return_inverse=True)
    new, sizes = np.empty_like(old), models.variances.lengths[old]
    for size in np.unique(sizes):
        precisions = 1 / models.variances.matrix(old[sizes == size])
        matrices = precisions[:, :, None] * np.eye(size, dtype=np.float32)
        new[sizes == size] = models.inverses.extend(Ragged.from_matrix(matrices, np.float32))
    models.gaussian_inverses[gaussians] = new[users]
    models.gaussian_variances[gaussians] = NONE
    _move_names(models, "v", old, "i", new)
    models.full_covariance = True


def make_diagonal(models: ModelSet) -> None:
    """Keep the diagonal of each inverse covariance, as HTS does."""
    gaussians = used_rows(models, "m")
    gaussians = gaussians[models.gaussian_inverses[gaussians] != NONE]
    old, users = np.unique(models.gaussian_inverses[gaussians], return_inverse=True)
    new, sizes = np.empty_like(old), np.sqrt(models.inverses.lengths[old]).astype(int)
    for size in np.unique(sizes):
        precisions = models.inverses.matrix(old[sizes == size])[:, :: size + 1]
        new[sizes == size] = models.variances.extend(Ragged.from_matrix(1 / precisions, np.float32))
    models.gaussian_variances[gaussians] = new[users]
    models.gaussian_inverses[gaussians] = NONE
    _move_names(models, "i", old, "v", new)
    models.full_covariance = False


def _move_names(models: ModelSet, was: str, old: Indices, letter: str, new: Indices) -> None:
    moved = dict(zip(old.tolist(), new.tolist(), strict=True))
    macros = models.macros[was]
    names = [name for name, macro in macros.items() if macro.row in moved]
    add_macros(models, letter, names, indices([moved[macros[name].row] for name in names]))
    models.macros[was] = {n: m for n, m in macros.items() if m.row not in moved or is_floor(was, n)}
