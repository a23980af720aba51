"""HERest, and the other training tools."""

from collections.abc import Iterator

from agreement import same_models
from harness import Bench, Job, Result

# HTK 3.4.1 gets two streams wrong wherever a model recurs in an utterance.
HTS = ("hts",)


def _herest(
    title: str, models: str, labels: str, reach: float, aim: float | None, flags: str = ""
) -> Job:
    listed = {"tri": "tied"}.get(labels, labels)
    command = (
        f"HERest -C floor.cfg -m 1 -w 3 {flags} -I {labels}.mlf -S train.scp"
        f" -H {{models}}/{models}.mmf -M {{out}} {listed}.list"
    )
    return Job(f"HERest, {title}", command, reach, aim, same_models, HTS)


def _hsmm(title: str, flags: str) -> Job:
    durations = "-u tmvwdmv -N {models}/mono1-dur.mmf -R {out}"
    job = _herest(title, "mono1", "mono", 3, None, f"{flags} {durations}")
    return job._replace(command=f"{job.command} mono.list")


def _one_model(tool: str, title: str, source: str, flags: str) -> Job:
    command = f"{tool} {flags} -I mono.mlf -S train.scp -H {{models}}/{source}.mmf -M {{out}} sil"
    return Job(f"{tool}, {title}", command, 3, None, same_models, HTS)


JOBS = [
    _herest("8-mixture monophones", "mono8", "mono", 10, 25),
    _herest("4-mixture tied triphones", "tied4", "tri", 10, 20),
    _herest("1-mixture monophones", "mono1", "mono", 5, 12),
    _herest("untied models", "full", "full", 4, 6, "-B"),
    _herest("8-mixture monophones, beam 250", "mono8", "mono", 3, None, "-t 250 150 1000"),
    _hsmm("HSMM monophones", ""),
    _hsmm("HSMM monophones, beam 1500", "-t 1500 100 5000"),
    _one_model("HInit", "silence, 4 mixtures", "mono4", "-i 10 -v 1e-6 -l sil"),
    _one_model("HRest", "silence, 4 mixtures", "mono4", "-i 10 -l sil"),
]


def results(bench: Bench) -> Iterator[Result | None]:
    (bench.work / "floor.cfg").write_text("APPLYVFLOOR = T\n")
    for job in JOBS:
        yield bench.measure(job)
