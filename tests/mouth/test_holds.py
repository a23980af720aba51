from itertools import groupby, product

import numpy as np
import pytest

from visemic.mouth.holds import held_shapes


@pytest.mark.parametrize("hold", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_of_all_sequences_is_found(hold, seed):
    scores = np.random.default_rng(seed).uniform(0, 2, (8, 3))

    def total(shapes):
        lengths = [len(list(run)) for _, run in groupby(shapes)]
        allowed = min(lengths) >= hold and shapes[-1] == 2
        return scores[range(8), shapes].sum() - 0.25 * len(lengths) if allowed else -np.inf

    best = max(product(range(3), repeat=8), key=total)
    changes = [(i, shape) for i, shape in enumerate(best) if i == 0 or best[i - 1] != shape]
    assert held_shapes(scores, hold, last=2) == changes


def test_too_few_frames_for_a_change():
    assert held_shapes(np.eye(3), hold=5, last=1) == [(0, 1)]
