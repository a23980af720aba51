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
from functools import partial, reduce
from itertools import chain, islice
from threading import Lock
from typing import Any, TypeVar

from visemic import __version__
from visemic.errors import HtkError
from visemic.parallel.passes import even_shards
from visemic.report import Reporter

try:
    import dask.config
    import distributed
except ImportError:
    remedy = "Install it with: pip install 'visemic[cluster]'"
    raise HtkError(19, "a cluster needs Dask", remedy=remedy) from None

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_SHARDS = 400
GROUP = 20
"""Results are merged in order within groups of this many, and then the groups are."""
WAITING_BYTES = 256 << 20
"""For each worker, how much may wait to be merged, unless one result is larger."""
_WORKING_FOLDER = Lock()


class Cluster:
    """Made by `connected`. Results do not depend on the workers, their number or their luck."""

    def __init__(self, client: Any) -> None:
        self._client = client

    @staticmethod
    def shards(items: Sequence[Item]) -> list[Sequence[Item]]:
        """Divide items into consecutive runs. Both their number and their size grow with more."""
        count = min(len(items), math.ceil(2 * math.sqrt(len(items))), MAX_SHARDS)
        return even_shards(items, count)

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Give `map(task, items)`, with a Dask task for each item."""
        pending = deque(map(self._submitter(task), items))
        while pending:
            yield pending.popleft().result()

    def map_small(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Give `map(task, items)`, for items too quick to be worth sending one at a time."""
        return chain.from_iterable(self.map(partial(_each, task), self.shards(items)))

    def merged(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        merge: Callable[[Result, Result], Result],
        result_bytes: int,
    ) -> Result:
        """Merge `map`'s results on the workers, in a fixed order. `merge` must change neither.

        A task is held back until an earlier one is merged, so that results cannot pile up.
        """
        first = partial(self._client.submit, pure=False, priority=1)
        submit, rest, unmerged = self._submitter(task), iter(items), deque[Any]()

        def group(leader: Item) -> Any:
            total = None
            for item in chain([leader], islice(rest, GROUP - 1)):
                self._make_room(unmerged, max(WAITING_BYTES // result_bytes, 1))
                total = submit(item) if total is None else first(merge, total, submit(item))
                unmerged.append(first(id, total))  # holding `total` itself would keep its memory
            return total

        result: Result = reduce(partial(first, merge), map(group, rest)).result()
        return result

    def _make_room(self, unmerged: deque[Any], for_each_worker: int) -> None:
        """Wait until few enough results are unmerged. Workers come and go, so count them."""
        while len(unmerged) > for_each_worker and len(unmerged) > for_each_worker * len(
            self._client.nthreads()
        ):
            unmerged.popleft().result()

    def _submitter(self, task: Callable[[Item], Any]) -> Callable[[Item], Any]:
        """Send the task with its models once. Scattered, it would die with its worker.

        Arguments go as bytes, since Dask would search tuples and lists for tasks of its own.
        """
        sent = self._submit(bytes, pickle.dumps(task))
        return lambda item: self._submit(_run, pickle.dumps(item), sent, os.getcwd(), __version__)

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Any:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return self._client.submit(function, *arguments, pure=False)


@contextmanager
def connected(address: str, reporter: Reporter) -> Iterator[Cluster]:
    """Connect to a scheduler. Tasks that are unfinished at the end of the block are dropped."""
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError):
        remedy = "Give the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786."
        raise HtkError(19, "no scheduler answers", token=address, remedy=remedy) from None
    try:
        if not client.nthreads():
            reporter.notice(f"waiting for a worker to join {address}")
        yield Cluster(client)
    except distributed.KilledWorker:
        remedy = "Give the workers more memory, or look in their logs."
        raise HtkError(5, "one task killed several workers", remedy=remedy) from None
    except (distributed.CancelledError, distributed.comm.CommClosedError):
        remedy = "Start it again, and repeat the command."
        raise HtkError(5, "the scheduler was lost", token=address, remedy=remedy) from None
    finally:
        client.close()


def _run(item: bytes, task: bytes, folder: str, version: str) -> Any:
    """Run a task in the caller's folder. A process has one folder, so its tasks take turns."""
    if version != __version__:
        cause, remedy = f"a worker has visemic {__version__}", f"Install {version} there."
        raise HtkError(5, cause, remedy=remedy)
    if not os.path.isdir(folder):
        remedy = "Work in a folder that every worker has under the same path."
        raise HtkError(5, "a worker cannot see this folder", file=folder, remedy=remedy)
    with _WORKING_FOLDER, chdir(folder):
        return pickle.loads(task)(pickle.loads(item))


def _each(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [task(item) for item in items]
