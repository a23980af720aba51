"""The folder in which a talker is made, which lets the next training skip what has not changed.

    anna.work/talker/    the files of this run so far
    anna.work/cache/     those of earlier runs, until a stage takes them back
    anna.work/records/   for each stage: its key, notices and result, and its files' sizes and times

A stage's key is a digest of its own inputs and of every stage's before it.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from visemic.errors import StrPath, VisemicError
from visemic.formats.files import write_file
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.passes import mapping, reported
from visemic.parallel.spill import Lazy, Spill, spilled
from visemic.report import Reporter
from visemic.talker.folder import npz_bytes, read_arrays
from visemic.talker.settings import Section

if TYPE_CHECKING:
    from visemic.parallel.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
Arrays = Sequence[NDArray[Any]]
Finished = Generator[tuple[str, Arrays], None, None]
Making = Callable[[list[str]], Finished]

LOCK = "visemic.lock"
_LOCK_TRIES = 40
_PARTS = ("talker", "cache", "records")


class Work:
    """Where a method's steps run, and are remembered. Made by `working_in`."""

    def __init__(self, place: Path, cluster: Cluster | None) -> None:
        self.cluster, self._place = cluster, place
        self.private = set[str]()
        """Files and folders that only training needs, which stay out of the talker."""
        self.folder, self._cache, self._records = (place / name for name in _PARTS)
        self.reused: list[str] = []
        self._key = _digest(_program())
        for name in _PARTS:
            (place / name).mkdir(exist_ok=True)
        for name in os.listdir(self.folder):
            _remove(self._cache / name)
            os.rename(self.folder / name, self._cache / name)

    def stage(
        self, name: str, inputs: object, make: Callable[[Reporter], Result], reporter: Reporter
    ) -> Result:
        """Run `make`, unless its files are there from a run with the same `repr(inputs)`.

        It may read what earlier stages wrote, and add new names to the folder but change none.
        Its result is kept as JSON, and returned either way.
        """
        record = self._recall(name, inputs)
        notices, files, stamp, kept = json.loads(str(record[0])) if record else ([], [], "", None)
        if stamp == _digest(_stamps(self._cache, files)):
            result = cast(Result, kept)
            for file in files:
                os.rename(self._cache / file, self.folder / file)
            for notice in notices:
                reporter.notice(notice)
            self.reused.append(name)
        else:
            _remove(self._record(name))
            before, recorder = set(os.listdir(self.folder)), _NoticeRecorder(reporter)
            result = make(recorder)
            files = sorted(set(os.listdir(self.folder)) - before)
            stamp = _digest(_stamps(self.folder, files))
            self._keep(
                name, inputs, [np.array(json.dumps([recorder.notices, files, stamp, result]))]
            )
        self._key = _digest(self._key, name, inputs)
        return result

    def results(self, inputs: Mapping[str, object], make: Making) -> list[Arrays]:
        """Return arrays for each of several independent steps, given their inputs by name.

        `make` is given the names of those that remain, and yields each as it is finished.
        """
        found = {name: kept for name in inputs if (kept := self._recall(name, inputs[name]))}
        self.reused += found
        if remaining := [name for name in inputs if name not in found]:
            with closing(make(remaining)) as made:  # so that a failure here stops its threads
                for name, arrays in made:
                    self._keep(name, inputs[name], arrays)
                    found[name] = arrays
        return [found[name] for name in inputs]

    def analyse(
        self, task: Callable[[Item], Result], items: Sequence[Item], step: str, reporter: Reporter
    ) -> Sequence[Result]:
        """Spill `map(task, items)`, made by the cluster or else on every core, with progress."""
        if self.cluster:
            results = self.cluster.map_small(partial(_on_one_thread, task), items)
            return spilled(reported(results, step, len(items), reporter), self._place)
        spill = Spill(self._place)
        with mapping(lambda item: spill.put(task(item)), items) as places:
            return Lazy(spill.get, list(reported(places, step, len(items), reporter)))

    def _recall(self, name: str, inputs: object) -> Arrays | None:
        try:
            key, count = read_arrays(self._record(name), "key", "count")
            if str(key) != _digest(self._key, inputs):
                return None
            return read_arrays(self._record(name), *(f"arr_{i}" for i in range(int(count))))
        except VisemicError:
            return None

    def _keep(self, name: str, inputs: object, arrays: Arrays) -> None:
        key = _digest(self._key, inputs)
        write_file(self._record(name), npz_bytes(*arrays, key=key, count=len(arrays)))

    def copy_to(self, folder: Path) -> None:
        """Copy the finished talker, and drop the files that no stage took back."""
        _remove(self._cache)
        shutil.copytree(self.folder, folder, ignore=lambda *_: self.private, dirs_exist_ok=True)

    def _record(self, name: str) -> Path:
        return self._records / f"{name}.npz"


class _NoticeRecorder(Reporter):
    """Keeps a stage's notices, to say again whenever it is skipped."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self.notices = reporter, list[str]()

    def notice(self, text: str) -> None:
        self.notices.append(text)
        self._reporter.notice(text)

    def progress(self, step: str, done: int, total: int) -> None:
        self._reporter.progress(step, done, total)


def work_folder(talker: StrPath) -> Path:
    return Path(f"{Path(talker).resolve()}.work")


@contextmanager
def working_in(place: Path, cluster: Cluster | None, fresh: bool) -> Iterator[Work]:
    """Hold the folder against other trainings. With `fresh`, forget what it holds."""
    if place.exists() and not (place / LOCK).is_file() and (place.is_file() or os.listdir(place)):
        cause = "training needs this name for its work, and other files have it"
        raise VisemicError(cause, file=place, remedy="Move them, or rename the talker.")
    place.mkdir(exist_ok=True)
    with open(place / LOCK, "a") as lock:
        if not _acquired(lock):
            cause, remedy = "another training is running", "Wait for it, or rename this talker."
            raise VisemicError(cause, file=place, remedy=remedy)
        for name in _PARTS if fresh else ():
            _remove(place / name)
        yield Work(place, cluster)


def _acquired(lock: IO[str]) -> bool:
    """Try for the lock a while, since a killed training's forks keep it until they report."""
    for _ in range(_LOCK_TRIES):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.05)
    return False


def versions(paths: Iterable[StrPath]) -> list[tuple[str, int, int, int]]:
    """Describe files so that any change to one shows, even if its old time is put back."""
    found = ((os.path.abspath(path), os.stat(path)) for path in paths if os.path.isfile(path))
    return [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in found]


def settings_but(settings: Section, later: Iterable[str] = ()) -> object:
    """Return as a stage's inputs every setting but those named, and any file that one names."""
    values = settings.model_dump(exclude=set(later))
    return values, versions(value for value in values.values() if isinstance(value, str))


def _on_one_thread(task: Callable[[Item], Result], item: Item) -> Result:
    with one_blas_thread():
        return task(item)


def _program() -> object:
    """Describe the program by its own files, so that an edited checkout counts as new."""
    folders = os.walk(Path(__file__).parents[1])
    files = (f"{folder}/{name}" for folder, _, names in folders for name in names)
    own = versions(sorted(file for file in files if "__pycache__" not in file))
    return own, np.__version__, os.environ.get("VISEMIC_SIMD")


def _stamps(folder: Path, names: Iterable[str]) -> list[object]:
    stamps: list[object] = []
    for name in names:
        if (path := folder / name).is_dir():
            stamps += _stamps(path, sorted(os.listdir(path)))
        elif path.exists():
            stamps.append((name, (status := path.stat()).st_size, status.st_mtime_ns))
    return stamps


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
