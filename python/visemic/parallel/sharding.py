"""Dividing work in the same way for forked processes and for a cluster."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")


def even_shards(items: Sequence[Item], count: int) -> list[Sequence[Item]]:
    """Return `count` consecutive runs whose lengths differ by at most one."""
    bounds = [len(items) * shard // (count or 1) for shard in range(count + 1)]
    return [items[start:stop] for start, stop in pairwise(bounds)]
