"""The two lip contours: their columns, head pose, and simple measures."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles, Offsets
from visemic.errors import VisemicError
from visemic.mouth.channels import unrelated_to_speech
from visemic.mouth.motion import Motion

TEETH = ("teeth_upper", "teeth_lower")

_RING_COLUMN = re.compile(r"(outer|inner)\d\d_[xy]")


class LipLayout(NamedTuple):
    """How many points each ring has.

    A ring starts at the image-left corner, runs over the top, and reaches the other corner half
    way round; y points down. Arrays of lips have shape (frames, 2 x points): x and y of the outer
    ring, then of the inner ring, then of the edges of the upper and lower teeth if there are any.
    """

    outer: int
    inner: int
    teeth: bool = False

    @staticmethod
    def of(columns: Sequence[str]) -> LipLayout | None:
        """Return the layout among some columns, or None if they are channels of another sort."""
        return _layout_of(tuple(columns))

    @property
    def columns(self) -> tuple[str, ...]:
        return _columns_of(self)

    def arcs(self) -> list[list[int]]:
        """List the points of the outer upper, outer lower, inner upper and inner lower arcs.

        Each runs from the left corner to the right, and includes both.
        """
        arcs = []
        for first, count in ((0, self.outer), (self.outer, self.inner)):
            steps = range(count // 2 + 1)
            arcs += [[first + i for i in steps], [first + -i % count for i in steps]]
        return arcs

    def without_pose(self, lips: Doubles) -> Doubles:
        """Put the origin midway between the outer corners, and turn the corner line level."""
        points = lips[:, 0::2] + 1j * lips[:, 1::2]
        left, right = points[:, [0]], points[:, [self.outer // 2]]
        with np.errstate(invalid="ignore"):  # coinciding corners mean a lost frame: NaN
            level = (points - (left + right) / 2) * np.conj(right - left) / np.abs(right - left)
        return np.stack([level.real, level.imag], axis=-1).reshape(lips.shape)

    def opening(self, lips: Doubles) -> Doubles:
        """Return the gap between the middles of the inner arcs of pose-free lips."""
        upper, lower = _inner_heights(self)
        first, last = (len(upper) - 1) // 2, len(upper) // 2
        gap = lips[:, lower[first]] - lips[:, upper[first]]
        return gap if first == last else (gap + (lips[:, lower[last]] - lips[:, upper[last]])) / 2

    def width(self, lips: Doubles) -> Doubles:
        """Return the distance between the outer corners of pose-free lips."""
        return lips[:, self.outer] - lips[:, 0]

    def size(self, lips: Doubles) -> Doubles:
        """Return the opening and the width of pose-free lips, with shape (frames, 2)."""
        return np.column_stack([self.opening(lips), self.width(lips)])

    def kept_apart(self, lips: Doubles) -> Doubles:
        """Where pose-free lips have passed through each other, make them meet half way."""
        upper, lower = _inner_heights(self)
        result, above, below = lips.copy(), lips[:, upper], lips[:, lower]
        meeting = (above + below) / 2
        result[:, upper], result[:, lower] = np.minimum(above, meeting), np.maximum(below, meeting)
        return result

    def pressed(self, lips: Doubles, nearest: float) -> Doubles:
        """Close pose-free lips whose opening is under `nearest` times their width.

        So that nothing jumps, wider openings are narrowed too, less and less up to six times that.
        """
        upper, lower = _inner_heights(self)
        opening = np.maximum(self.opening(lips), 1e-9)
        kept = (1.2 * (1 - nearest * self.width(lips) / opening)).clip(0, 1)[:, None]
        result, above, below = lips.copy(), lips[:, upper], lips[:, lower]
        moves = (below - above) / 2 * (1 - kept)
        result[:, upper], result[:, lower] = above + moves, below - moves
        return result


@lru_cache
def _inner_heights(layout: LipLayout) -> tuple[Offsets, Offsets]:
    """Return the columns of y along the inner upper arc, and along the inner lower one."""
    upper, lower = layout.arcs()[2:]
    return 2 * np.array(upper) + 1, 2 * np.array(lower) + 1


@lru_cache
def _columns_of(layout: LipLayout) -> tuple[str, ...]:
    points = [f"outer{i:02d}" for i in range(layout.outer)]
    points += [f"inner{i:02d}" for i in range(layout.inner)]
    points += TEETH if layout.teeth else ()
    return tuple(f"{point}_{axis}" for point in points for axis in "xy")


@lru_cache
def _layout_of(columns: tuple[str, ...]) -> LipLayout | None:
    rings = [name[:5] for name in columns if _RING_COLUMN.fullmatch(name)]
    if not rings:
        return None
    outer, inner = (max(4, -(-rings.count(ring) // 4) * 2) for ring in ("outer", "inner"))
    layout = LipLayout(outer, inner, any(name.startswith(TEETH) for name in columns))
    if missing := [name for name in layout.columns if name not in columns]:
        remedy = "Each ring needs x and y of an even number of points, from 00 up to at least 03."
        raise VisemicError(f"the column {missing[0]} is missing", remedy=remedy)
    return layout


def mouth_of(motion: Motion) -> Motion:
    """Return the lips alone, without head pose.

    Without lips, return all the channels, but with the eyes, brows and head at 0: a blink or a nod
    is larger than most of speech, and would swamp it.
    """
    layout = LipLayout.of(motion.columns)
    if layout is None:
        resting = np.isin(motion.columns, unrelated_to_speech(motion.columns))
        return motion._replace(values=np.where(resting, 0.0, motion.values))
    lips = motion.select(layout.columns)
    return lips._replace(values=layout.without_pose(lips.values))


def mouth_size(motion: Motion) -> Doubles:
    """Return the opening and the width of lip contours, with shape (frames, 2)."""
    layout = LipLayout.of(motion.columns)
    assert layout is not None
    return layout.size(mouth_of(motion).values)
