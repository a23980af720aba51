"""One shape at a time, for drawn animation."""

import numpy as np

from visemic._kernels import curves
from visemic.arrays import Doubles

_CHANGE_COST = 0.25


def held_shapes(scores: Doubles, hold: int, last: int) -> list[tuple[int, int]]:
    """Return the first frame and shape of each run, for the greatest total score.

    `scores` has shape (frames, shapes). Every run lasts at least `hold` frames, unless there are
    fewer in all, and the final one shows the shape `last`.
    """
    if len(scores) < 2 * hold:
        return [(0, last)]
    totals = np.vstack([0 * scores[0], scores.cumsum(axis=0)])
    entries = np.asfortranarray(curves.run_entries(totals, hold, _CHANGE_COST))
    runs, end, shape = [], len(scores), last
    while end:
        end = int(entries[:, shape].searchsorted(entries[end - hold, shape]))
        runs.append((end, shape))
        shape = int((entries[end - hold] + totals[end]).argmax())
    return runs[::-1]
