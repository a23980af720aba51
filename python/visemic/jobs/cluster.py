"""Running tasks on the workers of a Dask scheduler.

Dask decides who runs what, and repeats whatever a lost worker held. Workers must see the same
files under the same paths, and have the same version of visemic.
"""

from __future__ import annotations

import math
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import partial
from itertools import chain, pairwise
from threading import Lock
from typing import Any, TypeVar

from visemic import __version__
from visemic.errors import VisemicError
from visemic.report import Reporter

try:
    import dask.config
    import distributed
except ImportError:
    remedy = "Install it with: pip install 'visemic[cluster]'"
    raise VisemicError(19, "--scheduler needs Dask", remedy=remedy) from None

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_SHARDS = 400
_WORKING_FOLDER = Lock()


class Cluster:
    """Made by `connected`. Results do not depend on the workers, their number or their luck."""

    def __init__(self, client: Any) -> None:
        self._client = client

    @staticmethod
    def shards(items: Sequence[Item]) -> list[Sequence[Item]]:
        """Divide items into consecutive runs. Both their number and their size grow with more."""
        count = min(len(items), math.ceil(2 * math.sqrt(len(items))), MAX_SHARDS)
        bounds = [len(items) * shard // (count or 1) for shard in range(count + 1)]
        return [items[start:stop] for start, stop in pairwise(bounds)]

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Give `map(task, items)`, with a Dask task for each item."""
        pending = deque(self._submit(task, items))
        while pending:
            yield pending.popleft().result()

    def map_small(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """The same for items that are too quick to be worth sending one at a time."""
        return chain.from_iterable(self.map(partial(_each, task), self.shards(items)))

    def merged(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        """Merge `map`'s results on the workers, in fixed pairs. `merge` must change neither."""
        # Merging comes first, so that large results do not pile up.
        submit = partial(self._client.submit, merge, pure=False, priority=1)
        level = self._submit(task, items)
        while len(level) > 1:
            level = [*map(submit, level[::2], level[1::2]), *level[len(level) // 2 * 2 :]]
        result: Result = level[0].result()
        return result

    def _submit(self, task: Callable[[Item], Any], items: Iterable[Item]) -> list[Any]:
        """The task holds the models, and goes once. Scattered, it would die with its worker.

        Arguments go as bytes, since Dask would search tuples and lists for tasks of its own.
        """
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            sent = self._client.submit(bytes, pickle.dumps(task), pure=False)
            common = {"task": sent, "folder": os.getcwd(), "version": __version__}
            pickled = [pickle.dumps(item) for item in items]
            return list(self._client.map(_run, pickled, pure=False, **common))


@contextmanager
def connected(address: str, reporter: Reporter) -> Iterator[Cluster]:
    """Connect to a scheduler. Tasks that are unfinished at the end of the block are dropped."""
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError):
        remedy = "Give the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786."
        raise VisemicError(19, "no scheduler answers", token=address, remedy=remedy) from None
    try:
        if not client.nthreads():
            reporter.notice(f"waiting for a worker to join {address}")
        yield Cluster(client)
    except distributed.KilledWorker:
        remedy = "Give the workers more memory, or look in their logs."
        raise VisemicError(5, "one task killed several workers", remedy=remedy) from None
    except (distributed.CancelledError, distributed.comm.CommClosedError):
        remedy = "Start it again, and repeat the command."
        raise VisemicError(5, "the scheduler was lost", token=address, remedy=remedy) from None
    finally:
        client.close()


def _run(item: bytes, task: bytes, folder: str, version: str) -> Any:
    """Paths are relative to the caller's folder. A process has one, so its tasks take turns."""
    if version != __version__:
        cause, remedy = f"a worker has visemic {__version__}", f"Install {version} there."
        raise VisemicError(5, cause, remedy=remedy)
    if not os.path.isdir(folder):
        remedy = "Work in a folder that every worker has under the same path."
        raise VisemicError(5, "a worker cannot see this folder", file=folder, remedy=remedy)
    with _WORKING_FOLDER, chdir(folder):
        return pickle.loads(task)(pickle.loads(item))


def _each(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [task(item) for item in items]
