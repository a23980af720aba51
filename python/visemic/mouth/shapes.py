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

    def weights(self, shapes: Doubles) -> Doubles:
        """Project shapes on principal components."""
        return (shapes - self.mean) @ self.basis.T

    def shapes(self, weights: Doubles) -> Doubles:
        return self.mean + weights @ self.basis


class Covariance(NamedTuple):
    """The mean and covariance of some frames, in a form that can be joined with others'."""

    frames: int
    mean: Doubles
    scatter: Doubles
    """The sum of the frames' outer products, about the mean."""

    @staticmethod
    def of(values: Doubles) -> Covariance:
        mean = values.mean(axis=0)
        centred = values - mean
        return Covariance(len(values), mean, centred.T @ centred)

    def joined(self, other: Covariance) -> Covariance:
        frames, step = self.frames + other.frames, other.mean - self.mean
        between = np.outer(step, step) * (self.frames * other.frames / frames)
        mean = self.mean + step * (other.frames / frames)
        return Covariance(frames, mean, self.scatter + other.scatter + between)

    @property
    def deviations(self) -> Doubles:
        return np.sqrt(self.scatter.diagonal() / self.frames)

    def principal(self, count: int) -> ShapeModel:
        """Keep the first `count` principal components, as unit rows with a repeatable sign."""
        basis = np.linalg.eigh(self.scatter)[1].T[::-1][:count]
        # The mouth's corners mirror each other, so the largest entry is often a tie.
        is_largest = np.abs(basis) >= (1 - 1e-6) * np.abs(basis).max(axis=1, keepdims=True)
        largest = np.take_along_axis(basis, is_largest.argmax(axis=1)[:, None], axis=1)
        return ShapeModel(self.mean, basis * np.sign(largest))

    def moving(self, count: int, least: float) -> ShapeModel:
        """Keep those of them that vary by over `least` times the first, and beyond rounding."""
        mean, basis = self.principal(count)
        sizes = np.sqrt(np.abs((basis @ self.scatter * basis).sum(axis=1)) / self.frames)
        return ShapeModel(mean, basis[sizes > max(least * sizes[0], 1e-9 * np.abs(mean).max())])

    def regressed(self, count: int) -> ShapeModel:
        """Fit a regression from the first `count` columns, such as distances, to the others."""
        scatter = self.scatter[:count, :count]
        # Without a ridge, tracker noise in near-constant directions gets huge coefficients.
        ridge = (1e-5 * np.trace(scatter) + 1e-12) * np.eye(count)
        basis = np.linalg.solve(scatter + ridge, self.scatter[:count, count:])
        return ShapeModel(self.mean[count:] - self.mean[:count] @ basis, np.asarray(basis, float))
