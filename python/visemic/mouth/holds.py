"""One shape at a time, for drawn animation."""

import numpy as np

from visemic.arrays import Doubles

_CHANGE_COST = 0.25


def held_shapes(scores: Doubles, hold: int, last: int) -> list[tuple[int, int]]:
    """Return the first frame and shape of each run, for the greatest total score.

    `scores` has shape (frames, shapes). Every run lasts at least `hold` frames, unless there are
    fewer in all, and the final one shows the shape `last`.
    """
    frames, count = scores.shape
    if frames < 2 * hold:
        return [(0, last)]
    totals = np.vstack([np.zeros(count), scores.cumsum(axis=0)])
    best = np.full(frames + 1, -np.inf)  # of the ways to end a run just before each frame
    best[0] = 0
    ending = np.zeros(frames + 1, int)
    starts = np.zeros((frames + 1, count), int)
    entry = np.full(count, -np.inf)
    for end in range(hold, frames + 1):
        fresh = best[end - hold] - totals[end - hold] - _CHANGE_COST
        starts[end] = np.where(fresh > entry, end - hold, starts[end - 1])
        entry = np.maximum(entry, fresh)
        reached = entry + totals[end]
        ending[end] = reached.argmax()
        best[end] = reached[ending[end]]
    runs = [(int(starts[frames, last]), last)]
    while end := runs[-1][0]:
        runs.append((int(starts[end, ending[end]]), int(ending[end])))
    return runs[::-1]
