"""What HTK's transform macros hold. A `name` of None marks one that is defined where it is used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from visemic.arrays import Doubles, Indices

if TYPE_CHECKING:
    from visemic.hmm.editing.items import ItemList

TransformKind = Literal["MLLRMEAN", "MLLRVAR", "MLLRCOV", "CMLLR", "SEMIT"]

FEATURE_KINDS = ("MLLRCOV", "CMLLR", "SEMIT")
"""These act on the features, so their determinant counts in the likelihood."""


class Affine(NamedTuple):
    """~f: y = A x + b, where A is block-diagonal."""

    blocks: Sequence[Doubles]
    bias: Doubles | None = None
    log_determinant: float | None = None
    """As stored. Only an input transform's is used, since a projection's matrix cannot give it."""
    floor: Doubles | None = None
    """The variance floor in the space of a semi-tied transform."""

    @property
    def width(self) -> int:
        return sum(block.shape[1] for block in self.blocks)

    @property
    def matrix(self) -> Doubles:
        matrix = np.zeros((sum(map(len, self.blocks)), self.width))
        row = column = 0
        for block in self.blocks:
            matrix[row : row + len(block), column : column + block.shape[1]] = block
            row, column = row + len(block), column + block.shape[1]
        return matrix

    @property
    def offset(self) -> Doubles:
        return np.zeros(sum(map(len, self.blocks))) if self.bias is None else self.bias

    def measured(self) -> Affine:
        """Return a copy that has its log determinant."""
        total = sum(np.linalg.slogdet(block)[1] for block in self.blocks)
        return self._replace(log_determinant=float(total))


class Components(NamedTuple):
    """Mixture components named one by one, as in the base classes that RC and DR write."""

    models: Sequence[str]
    places: Indices
    """For each, HTK's numbers for the state, the stream (0 if it is left out) and the component."""


@dataclass(frozen=True, eq=False)
class BaseClasses:
    """~b: groups of Gaussians that always share a transform."""

    name: str | None
    members: Sequence[Components | ItemList]
    mask: str = "*"
    """The pattern that a model set's identifier must match."""
    stream_widths: Sequence[int] = ()


class RegressionTree(NamedTuple):
    """~r: nodes by HTK's numbers. The root is node 1, and classes count from 0."""

    name: str | None
    base: BaseClasses
    children: dict[int, list[int]]
    classes: dict[int, list[int]]
    """Those of each terminal node."""


class Transform(NamedTuple):
    """~a: a linear transform for each base class, which is applied after the parent."""

    name: str | None
    kind: TransformKind
    base: BaseClasses
    affines: Sequence[Affine]
    choices: Indices
    """Each class's index in `affines`, or NONE if it stays as it is."""
    parent: Transform | None = None
    from_tree: bool = False

    def chain(self) -> list[Transform]:
        """Return this and its ancestors, in the order in which they are applied."""
        return [*self.parent.chain(), self] if self.parent else [self]


class InputTransform(NamedTuple):
    """~j: a transform of every frame, which belongs to the model set."""

    name: str | None
    kind: str
    """The parameter kind of the frames that it takes."""
    affine: Affine
    mask: str = "*"
    before_qualifiers: bool = False
    """<PREQUAL>: whether it acts on the statics, before differences are added."""
