"""Times a job as a whole process beside the peers, and checks that the results agree."""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SLOW_SECONDS = 3
"""A command that takes longer is run only once."""
ONE_THREAD = {"VISEMIC_THREADS": "1"}
AVX2 = {"VISEMIC_SIMD": "avx2"}


class Job(NamedTuple):
    """A command that runs in the workload's folder.

    In `command`, {out} is an empty folder and {models} the models in the program's own dialect.
    {run} is `visemic run` for visemic, and nothing for a peer.
    """

    title: str
    command: str
    reach: float
    aim: float | None
    agree: Callable[[Path, Path], bool]
    """Compares the peer's {out} with ours."""
    peers: tuple[str, ...] = ("htk", "hts")
    """Those that can do the job and get it right."""


class Result(NamedTuple):
    title: str
    peer: str
    peer_seconds: float
    seconds: float
    one_thread_seconds: float
    reach: float
    aim: float | None
    agrees: bool
    avx2_seconds: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


class Bench(NamedTuple):
    """What a group of benchmarks is given."""

    corpus: Path
    work: Path
    """The workload: see workload.py."""
    peers: dict[str, Path]
    """The folders of the peers' programs, under "htk", "hts" and "sptk"."""
    repeats: int
    only: str
    """Run the jobs whose titles hold this."""

    def measure(self, job: Job) -> Result | None:
        peers = [name for name in job.peers if name in self.peers]
        if not peers or self.only not in job.title:
            return None
        seconds, peer = min((self.best_time(job.command, name), name) for name in peers)
        times, agrees = [], True
        for env in ({}, ONE_THREAD, AVX2):
            times.append(self.best_time(job.command, "visemic", peer, env))
            if env is not ONE_THREAD:  # the number of threads changes no bit
                agrees &= job.agree(self.work / "out" / peer, self.work / "out/visemic")
        ours, alone, avx2 = times
        return Result(
            job.title, peer.upper(), seconds, ours, alone, job.reach, job.aim, agrees, avx2
        )

    def best_time(
        self, command: str, program: str, dialect: str = "", env: dict[str, str] | None = None
    ) -> float:
        out = Path("out", program)
        run = "" if program in self.peers else "visemic run"
        words = shlex.split(command.format(out=out, models=dialect or program, run=run))
        environment = os.environ | (env or {})
        if program in self.peers:
            environment["PATH"] = f"{self.peers[program]}{os.pathsep}{os.defpath}"

        def once() -> float:
            shutil.rmtree(self.work / out, ignore_errors=True)
            (self.work / out).mkdir(parents=True)
            with (self.work / f"{out}.log").open("wb") as log:
                start = time.perf_counter()
                subprocess.run(words, cwd=self.work, env=environment, stdout=log, check=True)
                return time.perf_counter() - start

        return self.best_of(once)

    def best_of(self, timed: Callable[[], float]) -> float:
        times = [timed()]
        while len(times) < self.repeats and min(times) < SLOW_SECONDS:
            times.append(timed())
        return min(times)
