"""The levels of a model set by macro letter: finding, naming and copying their rows."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from visemic._kernels import mmf as kernels
from visemic.arrays import Indices, Mask, Ragged, indices, starts_of
from visemic.errors import HtkError
from visemic.hmm.model_set import NONE, Macro, ModelSet
from visemic.hmm.usage import row_counts
from visemic.parallel.threads import thread_count

T = TypeVar("T", bound=np.generic)

POOLS = {"u": "means", "v": "variances", "i": "inverses", "w": "stream_weights", "t": "transitions"}
"""The levels that hold numbers rather than indices."""

_PARTS = {"h": "ts", "s": "wp", "p": "m", "m": "uvi"}
_FROM_THE_TOP = "tswpmuvi"
"""The parts of a model, in the order in which `parts_of` yields them."""


def pool(models: ModelSet, letter: str) -> Ragged[np.float32]:
    numbers: Ragged[np.float32] = getattr(models, POOLS[letter])
    return numbers


def references(models: ModelSet, letter: str) -> Indices:
    """Return a flat, writable view of the table that points to a level's rows."""
    return {
        "s": models.model_states.values,
        "t": models.model_transitions,
        "w": models.state_weights,
        "p": models.state_pdfs.reshape(-1),
        "m": models.pdf_gaussians.values,
        "u": models.gaussian_means,
        "v": models.gaussian_variances,
        "i": models.gaussian_inverses,
    }[letter]


def named_rows(models: ModelSet, letter: str) -> Mask:
    named = np.zeros(row_counts(models)[letter], bool)
    named[[macro.row for macro in models.macros[letter].values()]] = True
    return named


def first_places(values: Indices) -> Indices:
    """Return where each distinct value first occurs, in rising order."""
    if len(values) < 100 and len(set(values.tolist())) == len(values):  # scripts have thousands
        return np.arange(len(values), dtype=np.int32)
    return indices(np.sort(np.unique(values, return_index=True)[1]))


def distinct(values: Indices) -> Indices:
    """Drop repeats, keeping the order."""
    return values[first_places(values)]


def parts_of(models: ModelSet, letter: str, rows: Indices) -> Iterator[tuple[str, Indices]]:
    """Yield this level and each below it, with its distinct rows that make up the given ones."""
    seen = np.zeros(row_counts(models)[letter] + 1, bool)  # the last place is NONE's
    seen[rows] = True
    rows = indices(np.flatnonzero(seen[:-1]))
    yield letter, rows
    for part in _PARTS.get(letter, ""):
        if part == "s":
            below = models.model_states.take(rows).values
        elif part == "m":
            below = models.pdf_gaussians.take(rows).values
        else:
            below = (models.state_pdfs if part == "p" else references(models, part))[rows]
        yield from parts_of(models, part, below)


def used_rows(models: ModelSet, letter: str) -> Indices:
    """Return the rows of a level that some physical model uses."""
    return next(rows for level, rows in _used_parts(models) if level == letter)


def _used_parts(models: ModelSet) -> Iterator[tuple[str, Indices]]:
    return parts_of(models, "h", indices([macro.row for macro in models.macros["h"].values()]))


def is_floor(letter: str, name: str) -> bool:
    return letter == "v" and name.startswith("varFloor")


def idle_macros(models: ModelSet) -> set[tuple[str, str]]:
    """Return the letter and name of each macro, other than a floor, that no model uses."""
    idle, levels = set(), _used_parts(models)  # lazy, so large unnamed levels cost nothing
    for letter in _FROM_THE_TOP:
        macros = models.macros[letter]
        if names := [name for name in macros if not is_floor(letter, name)]:
            used = next(set(rows.tolist()) for level, rows in levels if level == letter)
            idle |= {(letter, name) for name in names if macros[name].row not in used}
    return idle


def drop_macros(models: ModelSet, macros: Iterable[tuple[str, str]]) -> None:
    for letter, name in macros:
        del models.macros[letter][name]


def add_macros(models: ModelSet, letter: str, names: Iterable[str], rows: ArrayLike) -> None:
    macros = models.macros[letter]
    for name, row in zip(names, indices(rows).tolist(), strict=True):
        if name in macros:
            cause = f"there is already a ~{letter} macro of this name"
            raise HtkError(7036, cause, token=name, remedy="Choose another name.")
        macros[name] = Macro(row)


def with_rows_replaced(table: Ragged[T], rows: Indices, new: Ragged[T]) -> Ragged[T]:
    """Return a table in which some rows have other contents, of any length."""
    order = np.arange(len(table))
    order[rows] = len(table) + np.arange(len(rows))
    both = Ragged(
        np.concatenate([table.values, new.values]),
        starts_of(np.concatenate([table.lengths, new.lengths])),
    )
    return both.take(order)


def take_numbers(source: Ragged[np.float32], rows: Indices) -> Ragged[np.float32]:
    """Like `source.take(rows)`, on several threads."""
    taken = Ragged.from_rows([], np.float32)
    _append_copies(taken, source, rows)
    return taken


def _append_copies(
    target: Ragged[np.float32], source: Ragged[np.float32], rows: Indices
) -> Indices:
    """Like `target.extend(source.take(rows))`, without holding the copies twice."""
    new, room = target.grow(source.lengths_of(rows))
    kernels.copy_rows(source, rows, room, thread_count())
    return new


class PartCopier:
    """Appends copies of rows and of their parts. Parts that are macros stay shared.

    With `deep`, those are copied too. With `source`, the rows come from another set.

    `shared` has the letters of levels whose unnamed rows are not copied. A file spells such a row
    out wherever it is used, so the set saves as the same bytes, but it is unfit for anything else.
    """

    def __init__(
        self,
        models: ModelSet,
        *,
        deep: bool = False,
        source: ModelSet | None = None,
        shared: str = "",
    ) -> None:
        self._target = models
        self._source = source or models
        self._deep = deep
        self._shared = shared
        self._stand_ins: dict[str, Indices] = {}

    def stand_ins(self, letter: str) -> Indices:
        """Return, for each row, what a copy points to in its place; NONE means a copy of its own.

        The caller may change these.
        """
        if letter not in self._stand_ins:
            count = row_counts(self._source)[letter]
            rows = indices(np.arange(count) if letter in self._shared else np.full(count, NONE))
            named = [macro.row for macro in self._source.macros[letter].values()]
            rows[named] = NONE if self._deep else named
            self._stand_ins[letter] = rows
        return self._stand_ins[letter]

    def parts(self, letter: str, rows: Indices) -> Indices:
        """Return what a new whole should point to in order to have the same parts."""
        if not (present := rows != NONE).any():
            return rows.copy()
        result = np.where(present, self.stand_ins(letter).take(rows), rows)
        if (own := present & (result == NONE)).any():
            result[own] = self.copies(letter, rows[own])
        return result

    def copies(self, letter: str, rows: Indices) -> Indices:
        source, target = self._source, self._target
        if letter in POOLS:
            return _append_copies(pool(target, letter), pool(source, letter), rows)
        if letter == "m":
            return target.add_gaussians(
                *(self.parts(part, references(source, part).take(rows)) for part in "uvi")
            )
        if letter == "p":
            gaussians = self._table("m", source.pdf_gaussians, rows)
            return target.add_pdfs(gaussians, source.pdf_weights.take(rows))
        if letter == "s":
            pdfs = self.parts("p", source.state_pdfs[rows])
            return target.add_states(pdfs, self.parts("w", source.state_weights[rows]))
        states = self._table("s", source.model_states, rows)
        return target.add_models(states, self.parts("t", source.model_transitions[rows]))

    def _table(self, letter: str, table: Ragged[np.int32], rows: Indices) -> Ragged[np.int32]:
        taken = table.take(rows)
        return Ragged(self.parts(letter, taken.values), taken.starts)
