"""HHEd."""

from collections.abc import Iterator

from agreement import same_models
from harness import Bench, Job, Result
from workload import STATES


def _hhed(title: str, script: str, flags: str, reach: float = 3, aim: float | None = None) -> Job:
    command = f"HHEd -B {flags} -H {{models}}/full.mmf -M {{out}} {script} full.list"
    # HTK 3.4.1 clusters by the first stream alone.
    peers = ("hts",) if flags else ("htk", "hts")
    return Job(f"HHEd, {title}", command, reach, aim, same_models, peers)


JOBS = [
    _hhed("TB, 10 trees, 1,005 questions", "cluster.hed", "-p -i -m", 20, 60),
    _hhed("TB, a tree for each phone and state", "phone-trees.hed", "-i -m"),
    _hhed("TI, a state for each pair of phones", "pair-ties.hed", ""),
]


def results(bench: Bench) -> Iterator[Result | None]:
    phones = (bench.work / "mono.list").read_text().split()
    questions = (bench.work / "questions.hed").read_text()
    trees = [f"TB 0 {p}_{s}_ {{*-{p}+*.state[{s}]}}\n" for p in phones for s in STATES]
    ties = [f"TI {a}_{b} {{*^{a}-{b}+*.state[2]}}\n" for a in phones for b in phones]
    (bench.work / "phone-trees.hed").write_text(f"RO 0 full.stats\n{questions}{''.join(trees)}")
    (bench.work / "pair-ties.hed").write_text("".join(ties))
    for job in JOBS:
        yield bench.measure(job)
