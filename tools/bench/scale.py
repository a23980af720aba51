#!/usr/bin/env python3
"""Time and peak memory as the data, the models and one utterance grow.

    tools/bench/scale.py CORPUS WORKLOAD SCRATCH [--only TEXT...] [--sizes one ten long]

WORKLOAD is the folder that speed.py uses; it is made if need be, and otherwise only read.
The exit status is 1 if a job fails or misses a target.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import scale_data
import workload

MOST_TIME_FOR_TEN_TIMES = 12
MOST_MEGABYTES_FOR_TEN_MINUTES = 1000
MOST_MEMORY_FOR_TEN_TIMES = 1.5
"""The names and labels of all the files are held, which is a few kilobytes for each."""

# A process inherits its parent's peak memory, so a small one stands between.
_METER = """
import os, sys
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
unit = 1 if sys.platform == "darwin" else 1024
print(used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e6)
sys.exit(status != 0)
"""

_DATA = "-I {size}/mono.mlf -S {size}/train.scp"
_HSMM = f"{_DATA} -H hts/mono1.mmf -N hts/mono1-dur.mmf"
_HEREST = "HERest -m 1 -w 3 -M out"
_TRAIN = "visemic train {size}/corpus -o out/talker --fresh --method"
UNTIED = f"{_HEREST} -B -I untied.mlf -S {{size}}/train.scp -H untied.mmf untied.list"
JOBS = {
    "HERest, 8-mixture monophones": f"{_HEREST} {_DATA} -H hts/mono8.mmf mono.list",
    "HERest, 8-mixture monophones, `-t 250 150 1000`": (
        f"{_HEREST} -t 250 150 1000 {_DATA} -H hts/mono8.mmf mono.list"
    ),
    "HERest, HSMMs": f"{_HEREST} -u tmvwdmv -R out {_HSMM} mono.list mono.list",
    "HERest, HSMMs, `-t 1500 100 5000`": (
        f"{_HEREST} -t 1500 100 5000 -u tmvwdmv -R out {_HSMM} mono.list mono.list"
    ),
    "HVite `-a -m`": f"HVite -a -m {_DATA} -H hts/mono8.mmf -i out/mlf phones.dict mono.list",
    "HVite `-a -f -t 1000`": (
        f"HVite -a -f -t 1000 {_DATA} -H hts/mono8.mmf -i out/mlf phones.dict mono.list"
    ),
    "HSMMAlign": f"HSMMAlign -f -m out {_HSMM} mono.list mono.list",
    "HSMMAlign `-t 100`": f"HSMMAlign -t 100 -f -m out {_HSMM} mono.list mono.list",
    "HERest, 50,000 untied models": UNTIED,
    "`visemic check`": "visemic check {size}/corpus",
    "`visemic pack`": "visemic pack {size}/corpus -o out",
    "`visemic train`, triseme": f"{_TRAIN} triseme",
    "`visemic train`, hmm": f"{_TRAIN} hmm",
    "`visemic train`, tmdn, 1 pass and 2 iterations": (
        f"{_TRAIN} tmdn --set warm_up=1 --set iterations=2"
    ),
    "`visemic train`, deep, 10 steps": f"{_TRAIN} deep --set steps=10",
    "`visemic animate`, 200 and 2,000 mixed lines": (
        "visemic animate {size}/dialogue -o out --format rhubarb-json"
    ),
}


class Usage(NamedTuple):
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.1f} s, {self.megabytes:.0f} MB"


def measure(command: str, size: str, scratch: Path) -> Usage | None:
    shutil.rmtree(scratch / "out", ignore_errors=True)
    (scratch / "out").mkdir()
    words = [sys.executable, "-S", "-c", _METER, *shlex.split(command.format(size=size))]
    done = subprocess.run(words, cwd=scratch, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr[-500:], file=sys.stderr)
        return None
    return Usage(*map(float, done.stdout.split()[-2:]))


def misses(usages: dict[str, Usage | None]) -> list[str]:
    found = [f"{size} failed" for size, usage in usages.items() if not usage]
    if (one := usages.get("one")) and (ten := usages.get("ten")):
        found += ["time grows too fast"] * (ten.cpu > MOST_TIME_FOR_TEN_TIMES * one.cpu)
        found += ["memory grows"] * (ten.megabytes > MOST_MEMORY_FOR_TEN_TIMES * one.megabytes)
    if long := usages.get("long"):
        found += ["over 1 GB"] * (long.megabytes > MOST_MEGABYTES_FOR_TEN_MINUTES)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "workload", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="+", default=[""], help="run the titles that hold any")
    parser.add_argument("--sizes", nargs="+", default=scale_data.SIZES, choices=scale_data.SIZES)
    given = parser.parse_args()
    workload.prepare(given.corpus, given.workload)
    scale_data.prepare(given.corpus, given.workload, given.scratch)
    print(f"| job | {' | '.join(given.sizes)} | misses |\n{'| --- ' * (len(given.sizes) + 2)}|")
    missed = False
    for title, command in JOBS.items():
        if not any(text in title for text in given.only):
            continue
        sizes = [size for size in given.sizes if (command, size) != (UNTIED, "long")]
        usages = {size: measure(command, size, given.scratch) for size in sizes}
        cells = [str(usages.get(size) or "") for size in given.sizes]
        print(f"| {title} | {' | '.join(cells)} | {', '.join(misses(usages))} |", flush=True)
        missed |= bool(misses(usages))
    return missed


if __name__ == "__main__":
    sys.exit(main())
