"""The kernels that copy, shift and invert the rows of a pool."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from visemic._kernels import mmf as kernels
from visemic.arrays import Ragged, starts_of


@pytest.mark.parametrize("count", [0, 1, 9000])  # the last makes several tasks
def test_rows_are_copied_and_added(count):
    draw = np.random.default_rng(count)
    starts = starts_of([0, 1, *draw.integers(0, 700, 30)])
    source = Ragged(draw.random(starts[-1], np.float32), starts)
    chosen, scales = draw.integers(0, len(source), count), draw.integers(-3, 4, count)
    want = source.take(chosen)
    out = np.empty_like(want.values)
    kernels.copy_rows(source, chosen, out, 2)
    assert_array_equal(out, want.values)
    kernels.add_rows(source, chosen, scales, out, 2)
    assert_allclose(out, want.values * (1 + scales.repeat(want.lengths)), atol=1e-6)


@pytest.mark.parametrize(
    ("chosen", "scales", "room"),
    [([-1], [1], 2), ([1], [1], 2), ([0], [1], 1), ([0], [1], 3), ([0], [], 2)],
)
def test_arguments_are_checked(chosen, scales, room):
    source = Ragged.from_rows([[1, 2]], np.float32)
    with pytest.raises(ValueError, match="row"):
        kernels.add_rows(source, chosen, scales, np.zeros(room, np.float32), 1)


@pytest.mark.parametrize("size", [1, 2, 5, 39])
def test_the_diagonals_of_inverses(size):
    roots = np.random.default_rng(size).normal(size=(3, size, size + 3))
    matrices = (roots @ roots.transpose(0, 2, 1)).astype(np.float32)
    pool, out = Ragged.from_matrix(matrices, np.float32), np.empty((2, size), np.float32)
    kernels.inverse_diagonals(pool, [2, 0], size, out, 2)
    want = np.linalg.inv(matrices[[2, 0]].astype(float)).diagonal(axis1=1, axis2=2)
    assert_allclose(out, want, rtol=1e-6)
    pool.values *= -1
    with pytest.raises(ValueError, match="positive definite"):
        kernels.inverse_diagonals(pool, [2, 0], size, out, 2)
