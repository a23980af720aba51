"""AT and RT."""

import numpy as np

from visemic.arrays import Indices
from visemic.errors import HtkError
from visemic.hmm.model_set import ModelSet


def set_transition(
    models: ModelSet, matrices: Indices, source: int, target: int, probability: float
) -> None:
    """Set one probability, between states counted from 1, and rescale the rest of its row."""
    values, starts = models.transitions.values, models.transitions.starts
    lengths = models.transitions.lengths_of(matrices)
    for length in set(lengths.tolist()):
        chosen, size = matrices[lengths == length], round(length**0.5)
        if not (1 <= source < size and 1 < target <= size):
            cause = f"a model with {size} states has no transition from {source} to {target}"
            remedy = f"Transitions leave states 1 to {size - 1} and enter states 2 to {size}."
            raise HtkError(2651, cause, remedy=remedy)
        places = starts[chosen, None] + np.arange((source - 1) * size, source * size)
        rows = values[places]
        rows[:, target - 1] = 0
        rest = rows.sum(axis=1, keepdims=True, dtype=np.float64)
        if not rest.all():
            cause = f"state {source} has no other transition to take the remaining probability"
            raise HtkError(2632, cause, remedy="Add one first (AT).")
        rows *= (1 - probability) / rest
        rows[:, target - 1] = probability
        values[places] = rows
