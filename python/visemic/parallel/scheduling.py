"""Choosing between this machine and a cluster. Dask is imported only for a cluster."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from visemic.report import Reporter

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster


def cluster_at(address: str | None, reporter: Reporter) -> AbstractContextManager[Cluster | None]:
    if not address:
        return nullcontext()
    from visemic.parallel.cluster import connected

    return connected(address, reporter)
