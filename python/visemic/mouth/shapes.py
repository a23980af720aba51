"""Low-dimensional descriptions of one mouth's shapes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles


class ShapeModel(NamedTuple):
    """A shape is `mean + weights @ basis`."""

    mean: Doubles
    basis: Doubles
    """Shape (weights, columns)."""

    @staticmethod
    def principal(shapes: Doubles, count: int) -> ShapeModel:
        """Keep the first `count` principal components, as unit rows with a repeatable sign."""
        mean = shapes.mean(axis=0)
        centred = shapes - mean
        basis = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:count]
        largest = np.take_along_axis(basis, np.abs(basis).argmax(axis=1)[:, None], axis=1)
        return ShapeModel(mean, basis * np.sign(largest))

    @staticmethod
    def regressed(weights: Doubles, shapes: Doubles) -> ShapeModel:
        """Learn the way back to shapes from other measurements of them, such as distances."""
        centre, mean = weights.mean(axis=0), shapes.mean(axis=0)
        centred = weights - centre
        scatter = centred.T @ centred
        # Without a ridge, tracker noise in near-constant directions gets huge coefficients.
        ridge = (1e-5 * np.trace(scatter) + 1e-12) * np.eye(len(scatter))
        basis = np.linalg.solve(scatter + ridge, centred.T @ (shapes - mean))
        return ShapeModel(mean - centre @ basis, np.asarray(basis, float))

    def weights(self, shapes: Doubles) -> Doubles:
        """Project shapes on principal components."""
        return (shapes - self.mean) @ self.basis.T

    def shapes(self, weights: Doubles) -> Doubles:
        return self.mean + weights @ self.basis
