"""HMGenS."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from harness import Bench, Job, Result
from visemic.formats.parameters import read_parameters
from visemic.formats.windows import write_window

WINDOWS = {"static.win": [1.0], "delta.win": [-0.5, 0, 0.5], "accel.win": [0.25, 0, -0.5, 0, 0.25]}
OUTPUTS = {"mcp": slice(0, 25), "lip": slice(75, 79)}
CONFIG = f"""
PDFSTRSIZE = "IntVec 2 1 1"
PDFSTRORDER = "IntVec 2 25 4"
PDFSTREXT = "StrVec 2 {" ".join(OUTPUTS)}"
WINFN = "StrVec 3 {" ".join(WINDOWS)} StrVec 3 {" ".join(WINDOWS)}"
"""
GV_CONFIG = 'USEGV = T\nGVMODELMMF = gv.mmf\nGVHMMLIST = gv.list\nGVOFFMODEL = "StrVec 1 sil"\n'
FEW = 60
OUTLIERS = 1e-3


def same_trajectories(is_text: bool, tolerance: float) -> Callable[[Path, Path], bool]:
    def values(path: Path) -> np.ndarray:
        return np.fromfile(path, sep=" ") if is_text else np.fromfile(path, ">f4")

    def agree(theirs: Path, ours: Path) -> bool:
        names = [path.name for path in theirs.iterdir() if path.suffix != ".dur"]
        want, got = (
            np.concatenate([values(folder / n) for n in names]) for folder in (theirs, ours)
        )
        return want.shape == got.shape and np.mean(np.abs(want - got) > tolerance) <= OUTLIERS

    return agree


def _hmgens(title: str, models: str, flags: str, reach: float, aim: float | None = None) -> Job:
    command = (
        f"HMGenS -C generate.cfg -m {flags} -H {{models}}/{models}.mmf"
        " -N {models}/mono1-dur.mmf -M {out} mono.list mono.list"
    )
    agree = same_trajectories("-B" not in flags, 1e-4 if "-c 0" in flags else 2e-3)
    return Job(f"HMGenS, {title}", command, reach, aim, agree, ("hts",))


JOBS = [
    _hmgens("all sentences, -c 0", "mono1", "-c 0 -B -S all-labels.scp", 5, 10),
    _hmgens("all sentences, -c 0, text", "mono1", "-c 0 -S all-labels.scp", 5, 10),
    _hmgens("all sentences, global variance", "mono1", "-C gv.cfg -B -S all-labels.scp", 3),
    _hmgens(f"{FEW} sentences, -c 1", "mono4", "-c 1 -B -S few-labels.scp", 5, 10),
    _hmgens(f"{FEW} sentences, -c 2", "mono4", "-c 2 -e -B -S few-labels.scp", 3),
]


def _variance_model(work: Path) -> str:
    files = sorted(work.glob("features/*"))[:FEW]
    spread = np.array([read_parameters(path).frames.var(axis=0) for path in files])
    streams = "".join(
        f"<STREAM> {number} <MEAN> {own.shape[1]} {' '.join(map(str, own.mean(axis=0)))}\n"
        f"<VARIANCE> {own.shape[1]} {' '.join(map(str, own.var(axis=0)))}\n"
        for number, own in enumerate((spread[:, columns] for columns in OUTPUTS.values()), 1)
    )
    return (
        '~o <STREAMINFO> 2 25 4 <VECSIZE> 29 <USER>\n~h "gv" <BEGINHMM> <NUMSTATES> 3 <STATE> 2\n'
        f"{streams}<TRANSP> 3 0 1 0 0 0 1 0 0 0 <ENDHMM>\n"
    )


def results(bench: Bench) -> Iterator[Result | None]:
    for name, taps in WINDOWS.items():
        write_window(bench.work / name, taps)
    labels = [f"labels/{path.name}\n" for path in sorted(bench.work.glob("labels/*.lab"))]
    texts = {
        "all-labels.scp": "".join(labels),
        "few-labels.scp": "".join(labels[:FEW]),
        "generate.cfg": CONFIG,
        "gv.cfg": GV_CONFIG,
        "gv.list": "gv\n",
        "gv.mmf": _variance_model(bench.work),
    }
    for name, text in texts.items():
        (bench.work / name).write_text(text)
    for job in JOBS:
        yield bench.measure(job)
