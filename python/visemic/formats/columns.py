"""Writing long tables of text by the column, formatting each distinct value once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles


def looked_up(texts: Sequence[str], ids: ArrayLike) -> list[str]:
    result: list[str] = np.array(texts, object).take(np.asarray(ids, np.intp)).tolist()
    return result


def printed(values: Doubles, decimals: int, template: str) -> list[str]:
    distinct, ids = np.unique(values.round(decimals) + 0.0, return_inverse=True)
    return looked_up([template % value for value in distinct.tolist()], ids)


def joined(*columns: list[str]) -> str:
    cells = [""] * (len(columns) * len(columns[0]))
    for place, column in enumerate(columns):
        cells[place :: len(columns)] = column
    return "".join(cells)
