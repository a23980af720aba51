"""From the pretrained networks' measures to one face's points or channels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.talker.folder import damaged, read_arrays
from visemic.talker.pretrained.outputs import MEASURES, Prediction

FILE = "face.npz"
_RIDGE = 0.02
"""The opening, chin and height move together, so a plain regression would set them against each
other."""


class Face(NamedTuple):
    rest: Doubles
    basis: Doubles
    """How each of MEASURES moves each column."""
    weight: float = 0
    """How much this motion counts for the filmed voice. The talker's own networks give the rest."""

    def mouth(self, prediction: Prediction) -> Doubles:
        return np.asarray(self.rest + prediction.measures @ self.basis)

    @staticmethod
    def fitted(
        pairs: Iterable[tuple[Doubles, Doubles]],
        columns: Sequence[str],
        sideways: Sequence[str] = MEASURES,
    ) -> Face:
        """Regress the mouths of (measures, mouths) pairs on the measures.

        Only the measures in `sideways` may move the lips' x coordinates.
        """
        size = len(MEASURES) + 1
        gram, products = np.zeros((size, size)), np.zeros((size, len(columns)))
        for measures, mouths in pairs:
            terms = np.column_stack([np.ones(len(measures)), measures])
            gram += terms.T @ terms
            products += terms.T @ mouths
        solution = _regression(gram, products, MEASURES)
        if layout := LipLayout.of(columns):
            solution[:, ::2] = _regression(gram, products[:, ::2], sideways)
            _leave_the_gap_to_the_opening(solution, gram, layout)
        return Face(solution[0], solution[1:])

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, rest=self.rest, basis=self.basis, weight=float(self.weight))

    @staticmethod
    def load(folder: Path, columns: Sequence[str]) -> Face:
        rest, basis, weight = arrays = read_arrays(folder / FILE, "rest", "basis", "weight")
        shapes = [(len(columns),), (len(MEASURES), len(columns)), ()]
        if [array.shape for array in arrays if array.dtype.kind == "f"] != shapes:
            raise damaged(folder / FILE)
        return Face(rest, basis, float(weight))


def _regression(gram: Doubles, products: Doubles, measures: Sequence[str]) -> Doubles:
    """Solve a ridge regression on a constant and some of the measures. The others get 0."""
    terms, solution = (
        np.array([0, *(1 + MEASURES.index(m) for m in measures)]),
        np.zeros_like(products),
    )
    penalty = _RIDGE * gram[0, 0] * np.diag(terms > 0)
    solution[terms] = np.linalg.solve(gram[np.ix_(terms, terms)] + penalty, products[terms])
    return solution


def _leave_the_gap_to_the_opening(solution: Doubles, gram: Doubles, layout: LipLayout) -> None:
    """Make the lips touch whenever the predicted opening is 0, and only then.

    The first row of `solution` is the rest, and the second goes with the opening.
    """
    _, _, upper, lower = (2 * np.array(arc) + 1 for arc in layout.arcs())
    gaps, middles = (solution[:, lower] + sign * solution[:, upper] for sign in (-1, 1))
    opened = np.zeros_like(gaps)
    opened[1] = (gram[1] @ gaps / max(gram[1, 1], 1e-9)).clip(0)
    solution[:, upper], solution[:, lower] = (middles - opened) / 2, (middles + opened) / 2
