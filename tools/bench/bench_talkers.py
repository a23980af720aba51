"""The HMM talkers: each one's training beside its own recipe.sh run by HTS, and animating.

HTS starts from the feature files that we wrote. The row for the same steps times just those, which
the talker runs in-process; the row for the whole command adds start-up, reading and cleaning the
corpus, and analysing the audio, none of which HTS is charged for.
"""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

import visemic
from harness import ONE_THREAD, Bench, Result
from visemic.report import Reporter
from visemic.talker.speech import sound_duration

METHODS, PRESETS = ("triseme", "hmm"), ("default", "paper")
SAME_MOTION = 0.98
"""The least correlation: rounding settles ties between questions, so the trees differ a bit."""


class _Stopwatch(Reporter):
    """Times the stages by their reports of progress."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def progress(self, step: str, done: int, total: int) -> None:
        if step == "Training":
            self.times.append(time.perf_counter())


def results(bench: Bench) -> Iterator[Result]:
    for method, preset in product(METHODS, PRESETS):
        if bench.only not in (title := f"{method} talker, {preset} preset"):
            continue
        talker, clips = bench.work / f"{method}-{preset}", bench.corpus / "lists/train.txt"
        train = partial(_train, bench.corpus, clips, method, preset, talker)
        with patch.dict(os.environ, ONE_THREAD):
            alone = bench.best_of(train)
        ours = bench.best_of(train)
        if "hts" in bench.peers:
            copy = bench.work / f"{method}-{preset}-hts"
            theirs = bench.best_of(partial(_run_recipe, talker, copy, bench.peers["hts"]))
            agrees = _same_motion(_inputs(bench, "valid", method), copy, talker)
            yield Result(f"{title}: same steps", "HTS", theirs, ours, alone, 5, None, agrees)
            flags = ["--list", clips, "--method", method, "--preset", preset, "--fresh"]
            whole = _times(bench, ["visemic", "train", bench.corpus, *flags])
            yield Result(f"{title}: all of visemic train", "HTS", theirs, *whole, 0, None, agrees)
        yield _animating(bench, f"{title}: animating", method, talker)


def _train(corpus: Path, clips: Path, method: str, preset: str, talker: Path) -> float:
    watch = _Stopwatch()
    settings = {"method": method, "preset": preset} | (
        {"keep_features": True} if method == "hmm" else {}
    )
    visemic.train(corpus, talker, list_file=clips, fresh=True, reporter=watch, **settings)
    return watch.times[-1] - watch.times[0]


def _run_recipe(talker: Path, copy: Path, programs: Path) -> float:
    shutil.rmtree(copy, ignore_errors=True)
    made = shutil.ignore_patterns("[0-9]*-*", "*.trees", "tied.list", "statistics", "features")
    shutil.copytree(talker, copy, ignore=made)
    (copy / "features").symlink_to(talker / "features")
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.defpath}"}
    with (copy / "log").open("wb") as log:
        start = time.perf_counter()
        subprocess.run(["sh", "recipe.sh"], cwd=copy, env=environment, stdout=log, check=True)
        return time.perf_counter() - start


def _animating(bench: Bench, title: str, method: str, talker: Path) -> Result:
    sounds, inputs = _inputs(bench, "test"), _inputs(bench, "test", method)
    ours = _times(bench, ["visemic", "animate", *inputs, "--talker", talker])
    complete = len(list((bench.work / "out/visemic").glob("*.csv"))) == len(sounds)
    return Result(title, "real time", sum(map(sound_duration, sounds)), *ours, 100, None, complete)


def _times(bench: Bench, words: list[str | Path]) -> tuple[float, float]:
    """Return the seconds with all threads, and with one."""
    command = shlex.join(map(str, words)) + " -o {out}"
    return bench.best_time(command, "visemic"), bench.best_time(command, "visemic", env=ONE_THREAD)


def _inputs(bench: Bench, name: str, method: str = "hmm") -> list[Path]:
    names = (bench.corpus / f"lists/{name}.txt").read_text().split()
    folder = "phones" if method == "triseme" else "audio"
    return [next((bench.corpus / folder).glob(f"{name}.*")) for name in names]


def _same_motion(inputs: list[Path], theirs: Path, ours: Path) -> bool:
    """Animate held-out speech with each toolchain's models."""
    motions = []
    for talker in map(visemic.load, (theirs, ours)):
        values = np.concatenate([talker.animate(s).motion.values for s in inputs])
        motions.append((values - values.mean(axis=0)).ravel())
    return bool(np.corrcoef(motions)[0, 1] >= SAME_MOTION)
