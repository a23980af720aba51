"""Telling `HERest -p 0` about shards that left no sums.

A shard puts an empty hidden file beside its sums when it starts, and removes it when it succeeds.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from glob import glob

from visemic.errors import HtkError, listing
from visemic.formats.files import write_file
from visemic.report import Reporter

_SUMS = re.compile(r"HER(\d{1,6})(\.hmm|\.dur)?\.acc")
_MARKER = ".HER{}.unfinished"


@contextmanager
def running_shard(shard: int, folder: str | None) -> Iterator[None]:
    """Mark the shard as unfinished unless the block succeeds."""
    marker = os.path.join(folder or "", _MARKER.format(shard))
    write_file(marker, b"", 7111)
    yield
    with suppress(FileNotFoundError):  # a second run of the same shard finished first
        os.remove(marker)


def check_shards(paths: Sequence[str], reporter: Reporter) -> None:
    """Refuse to merge without a shard that started. Point out a gap in the numbers too."""
    named = (os.path.split(path) for path in paths)
    given = {(place, int(found[1])) for place, name in named if (found := _SUMS.fullmatch(name))}
    expected = {os.path.join(place, _MARKER.format(shard)) for place, shard in given}
    if unfinished := sorted(set(_markers({place for place, _ in given})) - expected):
        cause = f"some shards started, but have not finished: {listing(unfinished)}"
        remedy = "Wait for them or run them again. To merge without them, delete those files."
        raise HtkError(7150, cause, remedy=remedy)
    numbers = {shard for _, shard in given}
    if absent := [str(n) for n in range(1, max(numbers, default=0)) if n not in numbers]:
        reporter.notice(f"no file was given for shards {listing(absent)}. Did they finish?")


def _markers(folders: Iterable[str]) -> Iterator[str]:
    for folder in folders:
        for name in glob(_MARKER.format("*"), root_dir=folder or None):
            yield os.path.join(folder, name)
