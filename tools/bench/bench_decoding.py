"""HVite: forced alignment and a phone loop."""

from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Job, Result
from visemic.formats.mlf import read_mlf
from visemic.formats.slf import write_network
from visemic.hmm.network import word_loop

LOOP_SENTENCES = 150
SAME_FILES = 0.99
"""Single precision settles a rare near tie the other way."""


def _same_labels(theirs: Path, ours: Path) -> bool:
    want, got = read_mlf(theirs / "out.mlf"), read_mlf(ours / "out.mlf")
    if want.keys() != got.keys():
        return False
    same = sum([a[:3] for a in want[name]] == [b[:3] for b in got[name]] for name in want)
    return same >= SAME_FILES * len(want) > 0


def _hvite(title: str, flags: str, reach: float, aim: float | None) -> Job:
    command = f"HVite {flags} -H {{models}}/mono8.mmf -i {{out}}/out.mlf phones.dict mono.list"
    return Job(f"HVite, {title}", command, reach, aim, _same_labels)


JOBS = [
    _hvite("forced alignment", "-a -m -I mono.mlf -S train.scp", 10, 25),
    _hvite("state alignment, beam 1000", "-a -f -m -t 1000 -I mono.mlf -S train.scp", 3, None),
    _hvite(f"phone loop, {LOOP_SENTENCES} sentences", "-w loop.net -S loop.scp", 10, 25),
]


def results(bench: Bench) -> Iterator[Result | None]:
    phones = (bench.work / "mono.list").read_text().split()
    files = (bench.work / "train.scp").read_text().splitlines(keepends=True)
    (bench.work / "phones.dict").write_text("".join(f"{phone} {phone}\n" for phone in phones))
    (bench.work / "loop.scp").write_text("".join(files[:LOOP_SENTENCES]))
    write_network(bench.work / "loop.net", word_loop(phones))
    for job in JOBS:
        yield bench.measure(job)
