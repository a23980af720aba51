"""HTK's standard ways of dividing a vector into streams."""

from collections.abc import Sequence

from visemic.errors import HtkError
from visemic.signal.kinds import Kind


def standard_streams(kind: Kind, width: int, count: int) -> list[list[int]]:
    """Return the columns of each of `count` streams, for vectors of `width` values."""
    streams = _standard_streams(kind, width, count)
    if streams is None:
        cause = f"there is no standard way to split {kind} into {count} streams"
        raise HtkError(6372, cause, remedy="Use another number of streams.")
    return streams


def stream_order(kind: Kind, widths: Sequence[int]) -> list[int] | None:
    """Return the order of columns that makes each stream a slice, or None if they already are.

    Columns move only when the widths are those of a standard split that sets energy apart.
    """
    total = sum(widths)
    if not kind.energies or (total + kind.has("N")) % kind.orders:
        return None
    streams = _standard_streams(kind, total, len(widths))
    if streams is None or [len(stream) for stream in streams] != list(widths):
        return None
    order = [column for stream in streams for column in stream]
    return None if order == sorted(order) else order


def _standard_streams(kind: Kind, width: int, count: int) -> list[list[int]] | None:
    if count == 1:
        return [list(range(width))]
    size, missing = kind.block_width(width), kind.has("N")
    ends = [size * (order + 1) - missing for order in range(kind.orders)]
    blocks = [list(range(start, end)) for start, end in zip([0, *ends], ends, strict=False)]
    if count == 3 and kind.has("T"):
        return [blocks[0] + blocks[1], *blocks[2:]]
    if count == kind.orders and (count == 3 or (count == 2 and not kind.energies)):
        return blocks
    if not kind.energies or count not in (2, kind.orders + 1):
        return None
    energy = [block.pop() for block in blocks[missing:]]
    if count == 2:
        blocks = [[column for block in blocks for column in block]]
    return [*blocks, energy]
