"""Møller's scaled conjugate gradients."""

from collections.abc import Callable, Iterator

import numpy as np

from visemic.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats]]
"""From weights to the loss over all the data, and its gradient."""

_LARGEST_DAMPING = 1e12


def scaled_conjugate_gradients(objective: Objective, weights: Floats) -> Iterator[Floats]:
    """Yield the weights after each iteration, until no step lowers the loss.

    There is no line search. The curvature along the direction comes from a second gradient close
    by, and a damping term grows whenever the loss falls by less than a parabola predicts.

    >>> steps = scaled_conjugate_gradients(lambda w: (w @ w, 2 * w), np.ones(3, np.float32))
    >>> bool(abs(next(steps)).max() < 0.5)
    True
    """
    probe = float(np.finfo(weights.dtype).eps) ** (1 / 3)
    loss, gradient = objective(weights)
    direction, damping, curvature = -gradient, 1.0, None
    while damping < _LARGEST_DAMPING and gradient.any():
        if _dot(direction, gradient) >= 0:
            direction = -gradient
        slope, length = _dot(direction, gradient), _dot(direction, direction)
        if curvature is None:
            near = probe / length**0.5
            curvature = _dot(direction, objective(weights + near * direction)[1] - gradient) / near
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        step = -slope / (curvature + damping * length)
        trial = weights + step * direction
        new_loss, new_gradient = objective(trial)
        agreement = 2 * (new_loss - loss) / (step * slope)
        if agreement > 0:
            conjugacy = _dot(gradient - new_gradient, new_gradient) / slope
            direction, curvature = conjugacy * direction - new_gradient, None
            weights, loss, gradient = trial, new_loss, new_gradient
        if agreement > 0.75:
            damping = max(damping / 2, 1e-15)
        elif not agreement >= 0.25:  # NaN too
            damping *= 4
        yield weights


def _dot(a: Floats, b: Floats) -> float:
    return float(np.einsum("i,i", a, b, dtype=float))
