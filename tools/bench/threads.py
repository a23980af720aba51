#!/usr/bin/env python3
"""Time speed.py's jobs on 1, 2, 4... threads, with no peer, and print a table.

tools/bench/threads.py CORPUS WORK --group NAME [--only TEXT]
"""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import workload
from harness import Bench, Job
from visemic.parallel.threads import thread_count

COUNTS = [2**power for power in range(thread_count().bit_length())]


class Scaling(Bench):
    def measure(self, job: Job) -> None:
        if self.only in job.title:
            one, *more = (
                self.best_time(job.command, "visemic", job.peers[0], {"VISEMIC_THREADS": str(n)})
                for n in COUNTS
            )
            gains = " | ".join(f"{one / seconds:.1f}x" for seconds in more)
            print(f"| {job.title} | {one:.2f} s | {gains} |", flush=True)


def main(
    corpus: Annotated[Path, typer.Argument(help="A corpus with lists/train.txt.")],
    work: Annotated[Path, typer.Argument(help="Where the inputs are made and kept.")],
    group: Annotated[list[str], typer.Option(help="One of speed.py's groups of tools.")],
    only: Annotated[str, typer.Option(help="Run the jobs whose titles hold this.")] = "",
    repeats: Annotated[int, typer.Option(help="Take the best of this many runs.")] = 3,
) -> None:
    bench = Scaling(corpus.resolve(), work.resolve(), {}, repeats, only)
    workload.prepare(bench.corpus, bench.work)
    print(f"| job | {' | '.join(map(str, COUNTS))} |\n{'| --- ' * (len(COUNTS) + 1)}|")
    for name in group:
        list(import_module(f"bench_{name}").results(bench))


if __name__ == "__main__":
    typer.run(main)
