"""Random synthetic model sets, and a plain scorer to check the kernels against."""

import numpy as np
from scipy.special import logsumexp

from visemic.arrays import Ragged, indices
from visemic.hmm.model_set import NONE, Macro, ModelSet


def topology(kind, states, rng):
    """Return random transitions: "strict", "skip", "ergodic" or "tee"."""
    size = states + 2
    step = np.arange(size) - np.arange(size)[:, None]
    allowed = {
        "strict": (step == 0) | (step == 1),
        "skip": (step >= 0) & (step <= 2),
        "ergodic": step < size,
        "tee": step >= 0,
    }[kind]
    allowed[:, 0] = allowed[-1] = False
    allowed[0, -1] = kind == "tee"
    matrix = allowed * rng.uniform(0.2, 1, (size, size))
    matrix[:-1] /= matrix[:-1].sum(axis=1, keepdims=True)
    return matrix


def _add(table, values):
    return table.extend(Ragged.from_rows([values], np.float32))


def _add_gaussian(models, width, full, rng):
    mean = _add(models.means, rng.normal(0, 1, width))
    if not full:
        return models.add_gaussians(mean, _add(models.variances, rng.uniform(0.5, 2, width)))
    root = rng.normal(0, 0.3, (width, width))
    return models.add_gaussians(mean, inverses=_add(models.inverses, root @ root.T + np.eye(width)))


def _add_state(models, mixtures, full, weights, rng):
    pdfs = []
    for width in models.stream_widths:
        gaussians = [_add_gaussian(models, width, full, rng) for _ in range(mixtures)]
        shares = rng.dirichlet(np.full(mixtures, 5))
        pdfs += [
            models.add_pdfs(
                Ragged.from_rows([gaussians], np.int32), Ragged.from_rows([shares], np.float32)
            )
        ]
    return models.add_states(pdfs, _add(models.stream_weights, weights) if weights else NONE)


def random_models(rng, shapes, widths=(2,), mixtures=1, full=False, weights=None):
    """Make models a, b, c... from (topology, emitting states) pairs."""
    models = ModelSet("USER", indices(widths), indices([0] * len(widths)), full_covariance=full)
    for name, (kind, count) in zip("abcdefghijklmnopqrstuvwxyz", shapes, strict=False):
        states = [_add_state(models, mixtures, full, weights, rng) for _ in range(count)]
        transitions = _add(models.transitions, topology(kind, count, rng))
        (row,) = models.add_models(Ragged.from_rows([states], np.int32), transitions)
        models.macros["h"][name] = Macro(int(row))
        models.logical[name] = int(row)
    return models


def component_scores(models, pdf, values):
    """Return log(weight * density) with shape (components, frames)."""
    rows = []
    for gaussian, weight in zip(models.pdf_gaussians[pdf], models.pdf_weights[pdf], strict=True):
        centred = values.astype(float) - models.means[models.gaussian_means[gaussian]]
        width = centred.shape[1]
        if models.gaussian_variances[gaussian] == NONE:
            inverse = models.inverses[models.gaussian_inverses[gaussian]].reshape(width, width)
        else:
            inverse = np.diag(1 / models.variances[models.gaussian_variances[gaussian]])
        distance = np.einsum("ti,ij,tj->t", centred, inverse, centred)
        constant = np.linalg.slogdet(inverse.astype(float) / (2 * np.pi))[1]
        rows.append(np.log(weight) + (constant - distance) / 2)
    return np.array(rows)


def stream_slices(models, frames):
    return np.split(frames, np.cumsum(models.stream_widths)[:-1], axis=1)


def state_scores(models, state, frames):
    row = models.state_weights[state]
    weights = np.ones(models.streams) if row == NONE else models.stream_weights[row]
    parts = zip(weights, models.state_pdfs[state], stream_slices(models, frames), strict=True)
    return sum(w * logsumexp(component_scores(models, p, x), axis=0) for w, p, x in parts)


def sample(models, transcription, rng, stay=3):
    """Draw frames from every state of a transcription in turn, about `stay` from each."""
    rows = []
    for state in np.concatenate([models.model_states[model] for model in transcription]):
        for _ in range(rng.integers(1, 2 * stay)):
            gaussians = [rng.choice(models.pdf_gaussians[pdf]) for pdf in models.state_pdfs[state]]
            mean = np.concatenate([models.means[models.gaussian_means[g]] for g in gaussians])
            rows.append(rng.normal(mean, 0.7))
    return np.array(rows, np.float32)


def one_state_models(*means, tee=()):
    """Make models a, b, c... of one dimension, that score -(x - mean)^2 and stay or go evenly."""
    models = random_models(np.random.default_rng(0), [("strict", 1)] * len(means), (1,))
    models.means.values[:], models.variances.values[:] = means, 0.5
    for model in range(len(means)):
        skip = 0.5 * (model in tee)
        models.transition_matrix(model)[:2] = [0, 1 - skip, skip], [0, 0.5, 0.5]
    return models


def column(*values):
    return np.array(values, np.float32)[:, None]
