"""Whether two toolchains wrote the same results."""

from pathlib import Path

import numpy as np

from visemic.formats.mlf import read_mlf
from visemic.formats.mmf import read_mmf
from visemic.formats.transforms import Library
from visemic.hmm.model_set import NONE, ModelSet

# The peers keep their sums in single precision, which on this much data costs them digits.
MEAN_SIGMAS = 0.01
VARIANCE_RELATIVE = 0.02
PROBABILITY = 2e-3
MATRIX_RELATIVE = 0.01
OUTLIERS = 1e-3
"""The share of values that may differ by more."""
SAME_FILES = 0.99
"""Single precision settles a rare near tie the other way."""
_MODELS_AT_ONCE = 100
"""So few that the temporaries stay in the cache."""


def same_labels(theirs: Path, ours: Path) -> bool:
    """Compare the names and times in two files named out.mlf."""
    want, got = (
        {Path(name).name: labels for name, labels in read_mlf(folder / "out.mlf").items()}
        for folder in (theirs, ours)
    )
    if want.keys() != got.keys():
        return False
    same = sum([a[:3] for a in want[name]] == [b[:3] for b in got[name]] for name in want)
    return same >= SAME_FILES * len(want) > 0


def same_label_files(theirs: Path, ours: Path) -> bool:
    texts = [
        (path.read_text().split(), (ours / path.name).read_text().split())
        for path in theirs.iterdir()
    ]
    return sum(want == got for want, got in texts) >= SAME_FILES * len(texts) > 0


def same_transforms(theirs: Path, ours: Path) -> bool:
    """Compare the files named *.x, whose classes are in the workload's classes/."""
    library, names = (
        Library({}, [str(theirs.parents[1] / "classes")]),
        [p.name for p in theirs.glob("*.x")],
    )
    for name in names:
        want, got = (library.find("a", name, [str(folder)]) for folder in (theirs, ours))
        if want.choices.tolist() != got.choices.tolist():
            return False
        for a, b in zip(want.affines, got.affines, strict=True):
            if np.linalg.norm(a.matrix - b.matrix) > MATRIX_RELATIVE * np.linalg.norm(a.matrix):
                return False
    return bool(names)


def same_models(theirs: Path, ours: Path) -> bool:
    """Compare each model file of one folder with its namesake in the other."""
    names = sorted(path.name for path in theirs.glob("*.mmf"))
    return bool(names) and all(_same_set(read_mmf(theirs / n), read_mmf(ours / n)) for n in names)


def _same_set(theirs: ModelSet, ours: ModelSet) -> bool:
    if theirs.macros["h"].keys() != ours.macros["h"].keys():
        return False
    names, outliers, totals = sorted(theirs.macros["h"]), np.zeros(4), np.zeros(4)
    for first in range(0, len(names), _MODELS_AT_ONCE):
        want, got = (
            _values(each, names[first : first + _MODELS_AT_ONCE]) for each in (theirs, ours)
        )
        if want[0].shape != got[0].shape:
            return False
        variances = want[1]
        limits = MEAN_SIGMAS * np.sqrt(variances), VARIANCE_RELATIVE * variances, *[PROBABILITY] * 2
        parts = zip(want, got, limits, strict=True)
        outliers += [np.count_nonzero(np.abs(a - b) > limit) for a, b, limit in parts]
        totals += list(map(len, want))
    return bool(names) and bool((outliers <= OUTLIERS * totals).all())


def _values(models: ModelSet, names: list[str]) -> list[np.ndarray]:
    """Return the means, variances, weights and transitions, model by model."""
    rows = [models.macros["h"][name].row for name in names]
    pdfs = models.state_pdfs[models.model_states.take(rows).values]
    gaussians = models.pdf_gaussians.take(pdfs).values
    gaussians = gaussians[gaussians != NONE]
    return [
        models.means.take(models.gaussian_means[gaussians]).values,
        _variances(models, gaussians),
        models.pdf_weights.take(pdfs).values,
        models.transitions.take(models.model_transitions[rows]).values,
    ]


def _variances(models: ModelSet, gaussians: np.ndarray) -> np.ndarray:
    """A full covariance gives the diagonal of its inverse's inverse, on which every term bears."""
    if not models.full_covariance:
        return models.variances.take(models.gaussian_variances[gaussians]).values
    inverses = models.inverses.matrix(models.gaussian_inverses[gaussians])
    matrices = np.linalg.inv(inverses.reshape(len(gaussians), models.vector_size, -1))
    return np.diagonal(matrices, axis1=1, axis2=2).ravel()
