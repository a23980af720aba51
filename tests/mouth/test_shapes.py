import numpy as np
import pytest

from visemic.mouth.shapes import Covariance


@pytest.mark.parametrize("rounding", [-1e-12, 0, 1e-12])
def test_rounding_does_not_flip_a_component_of_mirrored_corners(rounding):
    shapes = np.outer(np.arange(9.0), [0.3, -1, 1 + rounding])
    assert np.sign(Covariance.of(shapes).principal(1).basis).tolist() == [[-1, 1, -1]]
