"""Whether two toolchains wrote the same results."""

from pathlib import Path

import numpy as np

from visemic.formats.mmf import read_mmf
from visemic.hmm.model_set import NONE, ModelSet

# The peers keep their sums in single precision, which on this much data costs them digits.
MEAN_SIGMAS = 0.01
VARIANCE_RELATIVE = 0.02
PROBABILITY = 2e-3
OUTLIERS = 1e-3
"""The share of values that may differ by more."""


def same_models(theirs: Path, ours: Path) -> bool:
    """Compare each model file of one folder with its namesake in the other."""
    names = sorted(path.name for path in theirs.glob("*.mmf"))
    return bool(names) and all(_same_set(read_mmf(theirs / n), read_mmf(ours / n)) for n in names)


def _same_set(theirs: ModelSet, ours: ModelSet) -> bool:
    want, got = _values(theirs), _values(ours)
    if theirs.macros["h"].keys() != ours.macros["h"].keys() or want[0].shape != got[0].shape:
        return False
    limits = MEAN_SIGMAS * np.sqrt(want[1]), VARIANCE_RELATIVE * want[1], PROBABILITY, PROBABILITY
    parts = zip(want, got, limits, strict=True)
    return all(np.mean(np.abs(a - b) > limit) <= OUTLIERS for a, b, limit in parts)


def _values(models: ModelSet) -> list[np.ndarray]:
    """Return the means, variances, weights and transitions, model by model in order of name."""
    rows = [macro.row for _, macro in sorted(models.macros["h"].items())]
    pdfs = models.state_pdfs[models.model_states.take(rows).values]
    gaussians = models.pdf_gaussians.take(pdfs).values
    gaussians = gaussians[gaussians != NONE]
    return [
        models.means.take(models.gaussian_means[gaussians]).values,
        models.variances.take(models.gaussian_variances[gaussians]).values,
        models.pdf_weights.take(pdfs).values,
        models.transitions.take(models.model_transitions[rows]).values,
    ]
