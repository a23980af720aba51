#!/usr/bin/env python3
"""Time visemic beside HTK, HTS, SPTK and nnmnkwii, and print a table.

    tools/bench/speed.py CORPUS WORK --hts DIR --htk DIR [--sptk DIR] [--group NAME] [--only TEXT]

Each bench_NAME.py beside this file is a group, whose `results(bench)` yields rows. The exit status
is 1 if a row misses its target or its results differ from the peer's.
"""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

import workload
from harness import Bench, Result

GROUPS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
COLUMNS = "job", "peer", "visemic", "ratio", "one thread", "AVX2", "reach", "aim", "same results"


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"


def _row(result: Result) -> str:
    cells = [
        result.title,
        f"{_time(result.peer_seconds)} ({result.peer})",
        _time(result.seconds),
        f"**{result.ratio:.3g}x**",
        f"{result.peer_seconds / result.one_thread_seconds:.3g}x",
        f"{result.peer_seconds / result.avx2_seconds:.3g}x" if result.avx2_seconds else "",
        f"{result.reach:g}x" if result.reach else "",
        f"{result.aim:.2g}x" if result.aim else "",
        "yes" if result.agrees else "**no**",
    ]
    return f"| {' | '.join(cells)} |"


def main(
    corpus: Annotated[Path, typer.Argument(help="A corpus with lists/train.txt.")],
    work: Annotated[Path, typer.Argument(help="Where the inputs are made and kept.")],
    htk: Annotated[Path | None, typer.Option(help="The folder of HTK's programs.")] = None,
    hts: Annotated[Path | None, typer.Option(help="The folder of HTS's programs.")] = None,
    sptk: Annotated[Path | None, typer.Option(help="The folder of SPTK 3's programs.")] = None,
    group: Annotated[list[str] | None, typer.Option(help=", ".join(GROUPS))] = None,
    only: Annotated[str, typer.Option(help="Run the jobs whose titles hold this.")] = "",
    repeats: Annotated[int, typer.Option(help="Take the best of this many runs.")] = 5,
) -> None:
    folders = {"htk": htk, "hts": hts, "sptk": sptk}
    peers = {name: path.resolve() for name, path in folders.items() if path}
    bench = Bench(corpus.resolve(), work.resolve(), peers, repeats, only)
    workload.prepare(bench.corpus, bench.work)
    print(f"| {' | '.join(COLUMNS)} |\n{'| --- ' * len(COLUMNS)}|")
    passed = True
    for name in group or GROUPS:
        for result in filter(None, import_module(f"bench_{name}").results(bench)):
            print(_row(result), flush=True)
            passed &= result.agrees and result.ratio >= result.reach
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
