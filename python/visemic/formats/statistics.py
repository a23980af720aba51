"""Statistics files (HERest -s): how often each physical model occurs, and its states' occupancy."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from visemic.arrays import Offsets, Ragged, starts_of
from visemic.errors import HtkError, StrPath, VisemicError
from visemic.formats.files import read_text
from visemic.formats.strings import quote, split, unquote
from visemic.hmm.names import name_order

_REMEDY = "Write the file again with HERest -s."


class Statistics(NamedTuple):
    names: Sequence[str]
    counts: Offsets
    occupancies: Ragged[np.float64]
    """A row for each model, with a value for each emitting state."""


def read_statistics(path: StrPath) -> Statistics:
    """Return the models in the order of the file."""
    names, counts, lengths, values = [], [], [], list[float]()
    for number, line in enumerate(read_text(path, 7210).split("\n"), 1):
        try:
            if fields := _fields(line):
                count, row = _numbers(fields)
                names.append(fields[1])
                counts.append(count)
                lengths.append(len(row))
                values += row
        except VisemicError as error:
            raise error.located(path, number) from None
    occupancies = Ragged(np.array(values, np.float64), starts_of(lengths))
    return Statistics(names, np.array(counts, np.int64), occupancies)


def _fields(line: str) -> list[str]:
    fields = line.split()
    if len(fields) > 1 and fields[1][0] == fields[1][-1] == '"' and "\\" not in line:
        return [fields[0], unquote(fields[1]), *fields[2:]]
    return split(line)


def _numbers(fields: list[str]) -> tuple[int, list[float]]:
    try:
        count, row = int(fields[2]), list(map(float, fields[3:]))
        if fields[0].isdecimal() and 0 <= count < 2**63 and min(row) >= 0 and sum(row) < np.inf:
            return count, row
    except (ValueError, IndexError):
        pass
    cause = "expected an index, a name, a count and occupancies that are not negative"
    raise HtkError(7250, cause, token=" ".join(fields), remedy=_REMEDY)


def format_statistics(statistics: Statistics) -> str:
    """Return the file's text, with the models in name order."""
    order = name_order(statistics.names)
    occupancies = statistics.occupancies.take(order)
    values, counts = occupancies.values.tolist(), statistics.counts[order].tolist()
    names = [quote(statistics.names[model], '"') for model in order.tolist()]
    return "".join(
        ("%4d %14s %4d " + " %10f" * (end - start) + "\n")
        % (line + 1, names[line], counts[line], *values[start:end])
        for line, (start, end) in enumerate(pairwise(occupancies.starts.tolist()))
    )
