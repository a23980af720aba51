from collections.abc import Callable
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles, Floats, Indices, Mask, Offsets, Ragged

class FaultError(Exception):
    args: tuple[int, str, tuple[int, int] | None]  # number, cause, (file's index, byte offset)

def name_keys(names: list[str]) -> Offsets: ...
def copy_rows(source: Ragged[np.float32], chosen: ArrayLike, out: Floats, threads: int) -> None:
    """Write the chosen rows end to end in `out`, which they must fill."""

def halve_components(
    gaussians: Indices, weights: Doubles, penalties: Doubles, wanted: ArrayLike
) -> tuple[Floats, Mask]:
    """Halve each row's components in place, until it has as many live ones as are wanted.

    A dead one has an infinite penalty. Returns each mean's steps, and which components are halves.
    """

def add_rows(
    source: Ragged[np.float32], chosen: ArrayLike, scales: ArrayLike, out: Floats, threads: int
) -> None:
    """Add each chosen row, times its own scale, to what `copy_rows` would overwrite."""

def inverse_diagonals(
    matrices: Ragged[np.float32], chosen: ArrayLike, size: int, out: Floats, threads: int
) -> None:
    """Write the diagonal of each chosen positive definite matrix's inverse as a row of `out`."""

class Reader:
    def read(
        self, data: bytes | mmap, default_name: str, read_transform: Callable[[int], int]
    ) -> list[tuple[list[str], list[int]]]: ...
    def kinds(self) -> list[tuple[str, tuple[int, int]]]: ...
    def finish(self, threads: int) -> dict[str, Any]: ...

class NamedSet:
    def __init__(
        self,
        models: object,
        names: list[str],
        levels: Indices,
        rows: Indices,
        binary: bool,
        hts: bool,
        octal: bool,
        natural_order: bool,
    ) -> None: ...
    def options(self, set_id: str | None, nuisance_size: int, kinds: str) -> bytes: ...

class Pieces:
    def __init__(self, named: NamedSet, macros: list[int], threads: int) -> None: ...
    def next(self) -> memoryview: ...
