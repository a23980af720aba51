"""Which rows of a model set's tables its wholes are made of."""

from collections.abc import Iterator

import numpy as np

from visemic.arrays import Indices, Ragged
from visemic.hmm.model_set import NONE, ModelSet


def row_counts(models: ModelSet) -> dict[str, int]:
    """Return the size of each table, by macro letter."""
    return {
        "u": len(models.means),
        "v": len(models.variances),
        "i": len(models.inverses),
        "w": len(models.stream_weights),
        "t": len(models.transitions),
        "m": len(models.gaussian_means),
        "p": len(models.pdf_gaussians),
        "s": len(models.state_weights),
        "h": len(models.model_transitions),
    }


def uses(models: ModelSet, letter: str) -> Iterator[tuple[str, Indices, Indices]]:
    """For each sort of part that a level has, yield its letter, and pairs of whole and part."""
    links: dict[str, dict[str, Indices | Ragged[np.int32]]] = {
        "h": {"s": models.model_states, "t": models.model_transitions},
        "s": {"p": models.state_pdfs, "w": models.state_weights},
        "p": {"m": models.pdf_gaussians},
        "m": {
            "u": models.gaussian_means,
            "v": models.gaussian_variances,
            "i": models.gaussian_inverses,
        },
    }
    rows = np.arange(row_counts(models)[letter], dtype=np.int32)
    for part_letter, table in links.get(letter, {}).items():
        if isinstance(table, Ragged):
            wholes, parts = np.repeat(rows, table.lengths), table.values
        else:
            wholes, parts = np.repeat(rows, table.size // max(len(rows), 1)), table.ravel()
        present = parts != NONE
        if not present.all():
            wholes, parts = wholes[present], parts[present]
        yield part_letter, wholes, parts
