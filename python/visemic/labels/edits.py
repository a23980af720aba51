"""Edits of the first level of every sequence in a table, shared by HLEd and HDMan."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from visemic._kernels import labels as kernel
from visemic.arrays import Doubles, Indices, Mask, Offsets, Ragged, indices, ranges, starts_of
from visemic.labels.table import LabelTable

NO_NAME = -1
_TRANSPARENT = -2

Test = Callable[[str | None], bool]
"""Whether a name will do; None stands for the edge of the sequence."""


class ContextRules(NamedTuple):
    left: bool = True
    right: bool = True
    ends: tuple[str, str] | None = None
    """The contexts beyond the first and last label, which otherwise stay bare."""
    blocking: Collection[str] = ()
    """Names that take no context and give none."""
    transparent: Collection[str] = ()
    """Names that context looks past."""


def with_names(table: LabelTable, names: Iterable[str]) -> tuple[LabelTable, Indices]:
    """Add names to those that the table knows, and return their indices."""
    known = {name: index for index, name in enumerate(table.names)}
    ids = indices([known.setdefault(name, len(known)) for name in names])
    return table._replace(names=list(known)), ids


def with_ids(table: LabelTable, ids: Indices) -> LabelTable:
    return table._replace(ids=[ids, *table.ids[1:]])


def rows_where(table: LabelTable, test: Callable[[str], bool]) -> Mask:
    return kernel.look_up_flags(np.array([test(name) for name in table.names], bool), table.ids[0])


def replaced(table: LabelTable, rename: Callable[[str], str]) -> LabelTable:
    table, new = with_names(table, [rename(name) for name in table.names])
    return with_ids(table, kernel.look_up(new, table.ids[0]))


def assigned(table: LabelTable, rows: Mask | Offsets, name: str) -> LabelTable:
    table, new = with_names(table, [name])
    ids = table.ids[0].copy()
    ids[rows] = new[0]
    return with_ids(table, ids)


def in_context(table: LabelTable, left: Test, centre: Test, right: Test) -> Offsets:
    """Return the rows that pass `centre` and whose neighbours pass the other two tests."""
    ids, edges = table.ids[0], _edges(table)
    rows = np.flatnonzero(rows_where(table, centre))
    for test, step in ((left, -1), (right, 1)):
        passes = np.array([test(name) for name in [*table.names, None]], bool)
        neighbours = ids.take(rows + step, mode="clip")
        rows = rows[passes[np.where(edges[rows + (step > 0)], NO_NAME, neighbours)]]
    return rows


def _edges(table: LabelTable) -> Mask:
    """Tell, for each row and one more, whether a sequence starts or ends just before it."""
    edges = np.zeros(len(table.ids[0]) + 1, bool)
    edges[table.alternative_rows] = True
    return edges


def merged(table: LabelTable, name: str, run: Sequence[str]) -> tuple[LabelTable, Mask | None]:
    """Rename the first row of each such run, and return which rows remain, unless all do."""
    table, wanted = with_names(table, run)
    ids = table.ids[0]
    if not len(rows := np.flatnonzero(ids == wanted[0])):
        return table, None
    edges = _edges(table)
    for offset in range(1, len(run)):
        rows = rows[~edges[rows + offset]]
        rows = rows[ids[rows + offset] == wanted[offset]]
    free_from, taken = 0, np.ones(len(rows), bool)
    close = np.diff(rows) < len(run)
    overlapping = np.flatnonzero(np.hstack([close, False]) | np.hstack([False, close]))
    for index, row in zip(overlapping.tolist(), rows[overlapping].tolist(), strict=True):
        if row < free_from:
            taken[index] = False
        else:
            free_from = row + len(run)
    keep = np.ones(len(ids), bool)
    keep[rows[taken, None] + np.arange(1, len(run))] = False
    return assigned(table, rows[taken], name), keep


def expanded(table: LabelTable, parts: Mapping[str, Sequence[str]]) -> LabelTable:
    """Replace each name in `parts` by its parts, which share its time equally."""
    every = [parts.get(name, (name,)) for name in table.names]
    table, flat = with_names(table, [part for row in every for part in row])
    return expanded_to(table, Ragged(flat, starts_of([len(row) for row in every])))


def expanded_to(table: LabelTable, by_name: Ragged[np.int32]) -> LabelTable:
    """Like `expanded`, given the parts of every name as indices of names."""
    rows = Ragged(*kernel.take_rows(by_name, table.ids[0]))
    counts, firsts = rows.lengths, rows.starts[:-1]

    def on_first_part(column: np.ndarray, absent: int) -> np.ndarray:
        result = np.full(len(rows.values) if len(column) else 0, absent, column.dtype)
        result[firsts[: len(column)]] = column
        return result

    starts, ends = table.starts, table.ends
    if len(starts):
        part = ranges(0, counts)
        first, length = starts.repeat(counts), ((ends - starts) / counts).repeat(counts)
        timed = (ends >= 0).repeat(counts)
        ends = np.where(timed, first + length * (part + 1), -1)
        starts = np.where(timed, first + length * part, on_first_part(starts, -1))
    return table._replace(
        ids=[rows.values, *(on_first_part(level, NO_NAME) for level in table.ids[1:])],
        scores=[on_first_part(level, 0) for level in table.scores],
        starts=starts,
        ends=ends,
        alternative_rows=rows.starts[table.alternative_rows],
    )


def inserted(
    table: LabelTable,
    name: str,
    before: Offsets,
    sequences: Offsets | Indices,
    times: tuple[Doubles, Doubles] | None = None,
) -> LabelTable:
    """Add a label before each of some rows, in rising order, as part of the given sequences."""
    table, new = with_names(table, [name])

    def grown(column: np.ndarray, values: Doubles | int) -> np.ndarray:
        return np.insert(column, before, values) if len(column) else column

    starts, ends = times or (-1, -1)
    added = np.bincount(sequences, minlength=len(table.alternative_rows) - 1)
    return table._replace(
        ids=[
            kernel.insert(ids, before, NO_NAME if level else int(new[0]))
            for level, ids in enumerate(table.ids)
        ],
        scores=[grown(level, 0) for level in table.scores],
        starts=grown(table.starts, starts),
        ends=grown(table.ends, ends),
        alternative_rows=table.alternative_rows + starts_of(added),
    )


def with_contexts(table: LabelTable, rules: ContextRules) -> LabelTable:
    """Rename each `b` between `a` and `c` as `a-b+c`."""
    table, ends = with_names(table, rules.ends or ())
    names = table.names
    blocks = np.array([name in rules.blocking for name in names], bool)
    first, last = np.where(blocks[ends], NO_NAME, ends).tolist() or (NO_NAME, NO_NAME)

    gives = indices(np.where(blocks, NO_NAME, np.arange(len(names))))
    gives[np.array([name in rules.transparent for name in names], bool)] = _TRANSPARENT
    nothing = np.full_like(gives, NO_NAME)
    numbers, triples = kernel.number_contexts(
        table.sequences(),
        gives if rules.left else nothing,
        gives if rules.right else nothing,
        indices(~blocks),
        first if rules.left else NO_NAME,
        last if rules.right else NO_NAME,
        rules.ends is None,
    )
    lefts, rights = [f"{name}-" for name in names] + [""], [f"+{name}" for name in names] + [""]
    columns = zip(*triples.reshape(-1, 3).T.tolist(), strict=True)
    table, new = with_names(table, [lefts[a] + names[b] + rights[c] for a, b, c in columns])
    return with_ids(table, kernel.look_up(new, numbers))
