"""One shape at a time, for drawn animation."""

import numpy as np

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
    entries = _entries(totals, hold)
    runs, end, shape = [], len(scores), last
    while end:
        end = int(entries[:, shape].searchsorted(entries[end - hold, shape]))
        runs.append((end, shape))
        shape = int((entries[end - hold] + totals[end]).argmax())
    return runs[::-1]


def _entries(totals: Doubles, hold: int) -> Doubles:
    """Return, by frame and shape, the best score of the runs begun, less the shape's total.

    No run can begin and end within `hold` frames, so that many are worked at once.
    """
    entries = np.empty_like(totals, order="F")
    entries[:hold] = -_CHANGE_COST
    for first in range(hold, len(totals), hold):
        block = totals[first : first + hold]
        ended = (entries[first - hold :][: len(block)] + block).max(axis=1, keepdims=True)
        fresh = np.maximum(ended - block - _CHANGE_COST, entries[first - 1])
        entries[first : first + hold] = np.maximum.accumulate(fresh)
    return entries
