"""Writing model files (MMFs): which macro goes in which file, in what order, and as what bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from visemic._kernels import mmf as kernels
from visemic.arrays import Doubles, Floats, Indices, indices
from visemic.errors import HtkError
from visemic.hmm.model_set import MACRO_TYPES, NONE, ModelSet
from visemic.hmm.names import name_order
from visemic.hmm.usage import row_counts, uses
from visemic.parallel.threads import thread_count

_NOWHERE = np.iinfo(np.int32).max
_GAUSSIAN = MACRO_TYPES.index("m")


class Style(NamedTuple):
    binary: bool = False
    hts: bool = False
    """Write HTS's dialect even if the models were not read in it."""
    octal: bool = True
    """Write the bytes of names that are not ASCII as escapes."""
    natural_order: bool = False
    """Write binary numbers in this machine's byte order, not big-endian."""
    embeds_input_transform: bool = True
    """SAVEINPUTXFORM: whether the input transform is saved with the models."""

    def for_models(self, models: ModelSet) -> Style:
        """Switch to HTS's dialect if the models need it. Their transforms must be in it too."""
        return self._replace(hts=self.hts or models.hts_dialect or bool(models.multi_space.any()))


def _place(
    models: ModelSet, rows: dict[str, Indices], sources: Sequence[str]
) -> dict[str, Indices]:
    """Return the file that each macro, and each Gaussian, must be written in, by letter and row.

    A macro returns to its source, or to the first file that uses it if that comes earlier. A new
    one joins the first file that holds its own level or a higher one, or else the last file.
    """
    if len(sources) <= 1 and not len(models.inverses):  # no choice of file, or of covariance kind
        return {key: np.zeros(size, np.int32) for key, size in row_counts(models).items()}
    numbers = {source: number for number, source in enumerate(sources)}
    files = {key: np.full(size, _NOWHERE, np.int32) for key, size in row_counts(models).items()}
    home = max(len(sources) - 1, 0)
    for letter in reversed(MACRO_TYPES):
        macros = models.macros[letter].values()
        own = indices([numbers.get(macro.source or "", _NOWHERE) for macro in macros])
        if MACRO_TYPES.index(letter) >= _GAUSSIAN:
            home = int(own.min(initial=home))
        np.minimum.at(files[letter], rows[letter], np.where(own == _NOWHERE, home, own))
        for part, wholes, parts in uses(models, letter):
            if models.macros[part] or MACRO_TYPES.index(part) >= _GAUSSIAN:
                np.minimum.at(files[part], parts, files[letter][wholes])
    return files


class MmfWriter:
    """Formats a set as one file for each of `sources`, or as one file if there are none.

    Macros are numbered in the order in which they are written.
    """

    def __init__(self, models: ModelSet, style: Style, sources: Sequence[str] = ()) -> None:
        tables = [models.macros[letter] for letter in MACRO_TYPES]
        names = list(chain.from_iterable(tables))
        rows = {key: indices([m.row for m in models.macros[key].values()]) for key in MACRO_TYPES}
        files = _place(models, rows, sources)
        levels = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        placed = np.concatenate([files[key][row] for key, row in rows.items()])
        order = name_order(names)
        order = order[placed[order] != _NOWHERE]
        # Vectors and matrices are mixed together; the higher levels follow one by one.
        order = order[np.maximum(levels[order], _GAUSSIAN - 1).argsort(kind="stable")]
        self.names = [names[macro] for macro in order.tolist()]
        self.files = placed[order]
        self.is_model = levels[order] == MACRO_TYPES.index("h")
        hts = style.for_models(models).hts or bool((levels[order] == MACRO_TYPES.index("p")).any())
        self._named = kernels.NamedSet(
            models,
            self.names,
            indices(levels[order]),
            np.concatenate([*rows.values()])[order],
            style.binary,
            hts,
            style.octal,
            style.natural_order,
        )
        kinds = f"<{models.kind}>{_covariance_kind(models, files['m'])}"
        self.options = self._named.options(models.set_id, models.nuisance_size, kinds)
        """The ~o macro."""
        if models.parent_transform or models.input_transform:
            from visemic.formats.transform_writer import format_set_transforms

            own = models.parent_transform, models.input_transform
            self.options += format_set_transforms(*own, style._replace(hts=hts))

    def definitions(self, macros: list[int]) -> Iterator[memoryview]:
        """Yield pieces of the file. Each is released before the next, which takes its memory."""
        pieces = kernels.Pieces(self._named, macros, thread_count())
        try:
            while piece := pieces.next():
                with piece:
                    yield piece
        except kernels.FaultError as fault:
            remedy = "Check the training data and the variance floors."
            cause = f"the models cannot be saved: {fault.args[1]}"
            raise HtkError(fault.args[0], cause, remedy=remedy) from None

    def file(self, number: int = 0) -> Iterator[bytes | memoryview]:
        yield self.options
        yield from self.definitions(np.flatnonzero(self.files == number).tolist())

    def whole(self, number: int = 0) -> bytes:
        return b"".join(map(bytes, self.file(number)))


def _covariance_kind(models: ModelSet, gaussian_files: Indices) -> str:
    full = models.gaussian_variances[gaussian_files != _NOWHERE] == NONE
    if full.all() if full.size else models.full_covariance:
        return "<FULLC>"
    return "" if full.any() else "<DIAGC>"


def format_mmf(models: ModelSet, *, binary: bool = False) -> bytes:
    """Return a whole set as the bytes of one file.

    >>> from visemic.formats.mmf import read_mmf
    >>> format_mmf(read_mmf("hmmdefs"))[:2]
    b'~o'
    """
    return MmfWriter(models, Style(binary)).whole()


def format_floors(floors: Sequence[Floats | Doubles]) -> str:
    """Return HCompV's vFloors file, given each stream's floor. Scripts append it to a ~o."""
    return "".join(
        f"~v varFloor{stream}\n<Variance> {len(floor)}\n{''.join(f' {x:e}' for x in floor)}\n"
        for stream, floor in enumerate(floors, 1)
    )
