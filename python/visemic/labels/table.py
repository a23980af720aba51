"""The labels of many files as columns, so that millions are read and edited at array speed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles, Floats, Indices, Mask, Offsets, Ragged, indices, starts_of
from visemic.errors import HtkError
from visemic.labels.label import Auxiliary, Label, Transcription

_BLOCK = 1 << 15

Column = TypeVar("Column", bound=NDArray[Any])


class LabelTable(NamedTuple):
    """A file holds alternatives, and an alternative holds rows.

    A column of scores or times is empty if no row has one.
    """

    names: list[str]
    """Distinct, though not all need be in use."""
    ids: list[Indices]
    """For each level and row, an index into `names`; above the first level, perhaps -1."""
    scores: list[Floats]
    starts: Doubles
    """In 100 ns; -1 where absent."""
    ends: Doubles
    alternative_rows: Offsets
    """The first row of each alternative, and then the number of rows."""
    file_alternatives: Offsets

    @staticmethod
    def of(files: Sequence[Transcription]) -> LabelTable:
        alternatives = [labels for file in files for labels in file]
        rows = [label for labels in alternatives for label in labels]
        levels = [[(label.name, label.score) for label in rows]] + [
            [r.auxiliary[level] if level < len(r.auxiliary) else (None, 0.0) for r in rows]
            for level in range(max((len(label.auxiliary) for label in rows), default=0))
        ]
        known: dict[str, int] = {}
        ids = [
            indices([-1 if n is None else known.setdefault(n, len(known)) for n, _ in level])
            for level in levels
        ]
        return LabelTable(
            list(known),
            ids,
            [np.array([score for _, score in level], np.float32) for level in levels],
            np.array([-1 if label.start is None else label.start for label in rows], np.float64),
            np.array([-1 if label.end is None else label.end for label in rows], np.float64),
            starts_of([len(labels) for labels in alternatives]),
            starts_of([len(file) for file in files]),
        )

    @staticmethod
    def of_sequences(names: list[str], sequences: Ragged[np.int32]) -> LabelTable:
        """Make a file of untimed labels from each sequence of indices into `names`."""
        return LabelTable.of([])._replace(
            names=names,
            ids=[sequences.values],
            alternative_rows=sequences.starts,
            file_alternatives=np.arange(len(sequences) + 1),
        )

    def transcriptions(self) -> list[Transcription]:
        names, count = self.names, len(self.ids[0])
        scores = [column.tolist() or [0.0] * count for column in self.scores]
        higher: list[tuple[Auxiliary, ...]] = [()] * count
        for ids, level_scores in zip(self.ids[1:], scores[1:], strict=True):
            for row in np.flatnonzero(ids >= 0).tolist():
                higher[row] += (Auxiliary(names[ids[row]], level_scores[row]),)
        starts, ends = (
            [None if time < 0 else round(time) for time in column.tolist()] or [None] * count
            for column in (self.starts, self.ends)
        )
        rows = list(map(Label, self.row_names(), starts, ends, scores[0], higher))
        alternatives = [rows[a:b] for a, b in pairwise(self.alternative_rows.tolist())]
        return [alternatives[a:b] for a, b in pairwise(self.file_alternatives.tolist())]

    def row_names(self) -> list[str]:
        return list(map(self.names.__getitem__, self.ids[0].tolist()))

    def sequences(self) -> Ragged[np.int32]:
        """Return the first level of each alternative."""
        return Ragged(self.ids[0], self.alternative_rows)

    def ids_in_use(self) -> Indices:
        """Return the ids of the first level, in order of first appearance."""
        unseen, found = np.ones(len(self.names), bool), [indices([])]
        for first in range(0, len(self.ids[0]), _BLOCK):
            block = self.ids[0][first : first + _BLOCK]
            new = block[unseen.take(block)]
            found.append(new[np.sort(np.unique(new, return_index=True)[1])])
            unseen[new] = False
        return np.concatenate(found)

    def names_in_use(self) -> list[str]:
        return [self.names[index] for index in self.ids_in_use().tolist()]

    def place_of(self, row: int) -> tuple[int, int]:
        """Return the index of the file that holds a row, and the row's index in that file."""
        firsts = self.alternative_rows[self.file_alternatives]
        file = int(np.searchsorted(firsts, row, "right")) - 1
        return file, row - int(firsts[file])

    def alternative_of_rows(self) -> Indices:
        lengths = np.diff(self.alternative_rows)
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    def gathered(self, take: Callable[[Any], Any], alternative_rows: Offsets) -> LabelTable:
        """Apply `take` to every column that is present."""

        def taken(column: Column) -> Column:
            return take(column) if len(column) else column

        return self._replace(
            ids=[take(column) for column in self.ids],
            scores=[taken(column) for column in self.scores],
            starts=taken(self.starts),
            ends=taken(self.ends),
            alternative_rows=alternative_rows,
        )

    def where(self, keep: Mask) -> LabelTable:
        rows = self.alternative_rows
        dropped_before = np.searchsorted(np.flatnonzero(~keep), rows)
        return self.gathered(lambda column: column[keep], rows - dropped_before)

    def renamed(self, new_names: Sequence[str]) -> LabelTable:
        """Give each of `names` a new name, at every level."""
        known: dict[str, int] = {}
        new = indices([*(known.setdefault(name, len(known)) for name in new_names), -1])
        ids = self.ids if len(known) == len(new_names) else [new[level] for level in self.ids]
        return self._replace(names=list(known), ids=ids)

    def alternative(self, index: int) -> LabelTable:
        """Keep one alternative of each file, counting from 0. A file that lacks it is empty."""
        files = len(self.file_alternatives) - 1
        if index == 0 and files == len(self.alternative_rows) - 1:
            return self
        chosen = self.file_alternatives[:-1] + index
        keep = np.zeros(len(self.alternative_rows) - 1, bool)
        keep[chosen[chosen < self.file_alternatives[1:]]] = True
        table = self.where(keep[self.alternative_of_rows()])
        return table._replace(
            alternative_rows=table.alternative_rows[self.file_alternatives],
            file_alternatives=np.arange(files + 1),
        )

    def level(self, index: int) -> LabelTable:
        """Keep one level, counting from 0. Each of its labels lasts until the next one starts."""
        if index >= len(self.ids):
            remedy = f"Choose a level from 1 to {len(self.ids)}."
            raise HtkError(6570, f"the labels have no level {index + 1}", remedy=remedy)
        table = self._replace(ids=[self.ids[index]], scores=[self.scores[index]])
        return table.absorbing(self.ids[index] >= 0) if index else table

    def absorbing(self, keep: Mask) -> LabelTable:
        """Keep some rows, each extended over the dropped rows that follow it."""
        table = self.where(keep)
        if not len(self.ends):
            return table
        kept = np.flatnonzero(keep)
        limits = self.alternative_rows[1:][table.alternative_of_rows()]
        following = np.minimum(np.hstack([kept[1:], len(keep)]), limits)
        return table._replace(ends=self.ends[following - 1])
