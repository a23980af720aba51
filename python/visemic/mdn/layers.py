"""The steps of a network. Each returns its output and the function that takes a gradient back.

Arrays have shape (time, sequences, channels). Time comes first so that a shift in time is a
contiguous slice, and each tap of a convolution is one matrix product with nothing copied.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from visemic.arrays import Floats

Backward = Callable[[Floats], Floats]
"""From the loss's gradient at a step's output to that at its input. It may change its argument."""

Step = tuple[Floats, Backward]


class Filter(NamedTuple):
    """A convolution's weights, or their gradients."""

    taps: Floats
    """Shape (an odd number of taps, inputs, outputs), earliest frame first."""
    bias: Floats


def convolve(x: Floats, weights: Filter, dilation: int = 1) -> Floats:
    """Filter each sequence, taking it to be zero beyond its ends.

    With a negative dilation the filter is causal: its last tap, not its middle one, is the present.
    """
    return _convolve(x, weights, dilation, _present(weights, dilation))


def _present(weights: Filter, dilation: int) -> int:
    return len(weights.taps) - 1 if dilation < 0 else len(weights.taps) // 2


def _convolve(x: Floats, weights: Filter, dilation: int, present: int) -> Floats:
    rows = x.reshape(-1, x.shape[2])
    y: Floats = rows @ weights.taps[present]
    y += weights.bias
    for tap, source, target in _side_taps(x, len(weights.taps), dilation, present):
        y[target] += rows[source] @ weights.taps[tap]
    return y.reshape(*x.shape[:2], -1)


def filter_gradient(x: Floats, dy: Floats, result: Filter, dilation: int = 1) -> None:
    """Write the gradient of `convolve`'s weights into `result`, which starts as zeros."""
    rows, errors = x.reshape(-1, x.shape[2]), dy.reshape(-1, dy.shape[2])
    present = _present(result, dilation)
    np.matmul(rows.T, errors, out=result.taps[present])
    np.matmul(np.ones(len(errors), errors.dtype), errors, out=result.bias)
    for tap, source, target in _side_taps(x, len(result.taps), dilation, present):
        np.matmul(rows[source].T, errors[target], out=result.taps[tap])


def convolution(x: Floats, weights: Filter, gradient: Filter, dilation: int = 1) -> Step:
    def backward(dy: Floats) -> Floats:
        filter_gradient(x, dy, gradient, dilation)
        mirrored = weights.taps[::-1].transpose(0, 2, 1)
        present = len(mirrored) - 1 - _present(weights, dilation)
        return _convolve(dy, Filter(mirrored, np.zeros(x.shape[2], x.dtype)), dilation, present)

    return convolve(x, weights, dilation), backward


def _side_taps(
    x: Floats, count: int, dilation: int, present: int
) -> list[tuple[int, slice, slice]]:
    """List each tap but the present one, with the rows that it reads and those that it adds to."""
    shifts = [(tap, (tap - present) * abs(dilation) * x.shape[1]) for tap in range(count)]
    return [
        (
            tap,
            slice(max(rows, 0), min(rows, 0) or None),
            slice(max(-rows, 0), min(-rows, 0) or None),
        )
        for tap, rows in shifts
        if rows
    ]


def tanh(x: Floats) -> Step:
    y = np.tanh(x)
    return y, lambda dy: np.multiply(dy, 1 - y * y, out=dy)


def rectify(x: Floats) -> Floats:
    """Scale each frame to unit mean square, and zero what is negative."""
    y = x * _normaliser(x)
    return y.clip(0, np.inf, out=y)


def _normaliser(x: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.einsum("tsc,tsc->ts", x, x)[..., None] / x.shape[2] + 1e-6))


def rectifier(x: Floats, dropout: float, random: np.random.Generator | None) -> Step:
    """Apply `rectify`, and drop units if `random` is given."""
    channels, scale = x.shape[2], _normaliser(x)
    passed, gain = x > 0, scale
    if random and dropout:
        dropped = round(dropout * 256)
        draws = random.bit_generator.random_raw(-(-x.size // 8)).view(np.uint8)
        passed &= draws[: x.size].reshape(x.shape) >= dropped
        gain = scale * (256 / (256 - dropped))
    slopes = passed.astype(x.dtype)
    slopes *= gain

    def backward(dy: Floats) -> Floats:
        dy *= slopes
        dy -= x * (np.einsum("tsc,tsc->ts", dy, x)[..., None] * scale**2 / channels)
        return dy

    return x * slopes, backward
