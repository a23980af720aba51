"""A whole shell recipe on each toolchain, visemic's under `visemic run`."""

import math
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import soundfile

from harness import Bench, Job, Result

SCRIPT = shlex.quote(str(Path(__file__).resolve().with_name("recipe.sh")))
# Rounding moves a few hard assignments and ties between questions, and the models then drift.
LIKELIHOOD_RELATIVE = 2e-3
ACCURACY_POINTS = 0.5
CALLS = 1000


def _outcome(folder: Path) -> tuple[float, float]:
    log = (folder / "log").read_text()
    likelihood, accuracy = (re.findall(rf"{key}(-?[\d.e+]+)", log) for key in ("frame = ", "Acc="))
    return float(likelihood[-1]), float(accuracy[-1])


def _same_outcome(theirs: Path, ours: Path) -> bool:
    want, got = _outcome(theirs), _outcome(ours)
    return math.isclose(want[0], got[0], rel_tol=LIKELIHOOD_RELATIVE) and (
        abs(want[1] - got[1]) <= ACCURACY_POINTS
    )


def _prepare(bench: Bench) -> None:
    for folder in ("wav", "phones"):
        (bench.work / "recipe" / folder).mkdir(parents=True, exist_ok=True)
    for name in ("train", "valid"):
        for clip in (bench.corpus / f"lists/{name}.txt").read_text().split():
            sound = soundfile.read(bench.corpus / f"audio/{clip}.flac", dtype="int16")
            soundfile.write(bench.work / f"recipe/wav/{clip}.wav", *sound)
            labels = (bench.corpus / f"phones/{clip}.lab").read_bytes()
            (bench.work / f"recipe/phones/{clip}.lab").write_bytes(labels)


def results(bench: Bench) -> Iterator[Result | None]:
    _prepare(bench)
    for name, reach, aim in [("train", 4, 8), ("train-small", 1.5, 3)]:
        lists = [bench.corpus / f"lists/{each}.txt" for each in (name, "valid")]
        title = f"a whole recipe, {len(lists[0].read_text().split())} sentences"
        command = f"{{run}} sh {SCRIPT} recipe {shlex.join(map(str, lists))} {{out}}"
        yield bench.measure(Job(title, command, reach, aim, _same_outcome))
    yield _tiny_calls(bench)


def _tiny_calls(bench: Bench) -> Result | None:
    """The target of 8 ms a call, beside HTK's 2 ms, is a ratio of 0.25."""
    first = (bench.work / "train.scp").read_text().split()[0]
    loop = f"for _ in $(seq {CALLS}); do HList -r -e 0 {first}; done >{{out}}/log"
    title = f"{CALLS:,} calls on a tiny input"
    return bench.measure(Job(title, f"{{run}} sh -c '{loop}'", 2 / 8, 2 / 5, _same_lines))


def _same_lines(theirs: Path, ours: Path) -> bool:
    return (theirs / "log").read_text().split() == (ours / "log").read_text().split()
