"""A whole shell recipe on each toolchain, where every call pays for start-up."""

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
    for name, reach in [("train", 3), ("train-small", 0)]:
        lists = [bench.corpus / f"lists/{each}.txt" for each in (name, "valid")]
        title = f"a whole recipe, {len(lists[0].read_text().split())} sentences"
        command = f"sh {SCRIPT} recipe {shlex.join(map(str, lists))} {{out}}"
        yield bench.measure(Job(title, command, reach, None, _same_outcome))
