"""The hmm method: `visemic train` beside the talker's own recipe.sh run by HTS, and animating.

Our time includes reading and cleaning the corpus and analysing its audio. HTS's does not: it starts
from the feature files that we wrote.
"""

import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import visemic
from harness import Bench, Result
from visemic.talker.speech import sound_duration

PRESETS = ("default", "paper")
ONE_THREAD = {"VISEMIC_THREADS": "1"}
SAME_MOTION = 0.98
"""The least correlation: rounding settles ties between questions, so the trees differ a bit."""


def results(bench: Bench) -> Iterator[Result]:
    for preset in PRESETS:
        if bench.only not in (title := f"hmm talker, {preset} preset"):
            continue
        talker = bench.work / f"hmm-{preset}"
        visemic.train(
            bench.corpus,
            talker,
            list_file=bench.corpus / "lists/train.txt",
            method="hmm",
            preset=preset,
            keep_features=True,
        )
        if "hts" in bench.peers:
            yield _training(bench, f"{title}: training", preset, talker)
        yield _animating(bench, f"{title}: animating", talker)


def _training(bench: Bench, title: str, preset: str, talker: Path) -> Result:
    theirs = bench.work / f"hmm-{preset}-hts"
    shutil.rmtree(theirs, ignore_errors=True)
    made = shutil.ignore_patterns("[0-9][0-9]-*", "*.trees", "tied.list", "statistics", "features")
    shutil.copytree(talker, theirs, ignore=made)
    (theirs / "features").symlink_to(talker / "features")
    environment = os.environ | {"PATH": f"{bench.peers['hts']}{os.pathsep}{os.defpath}"}
    with (theirs / "log").open("wb") as log:
        start = time.perf_counter()
        subprocess.run(["sh", "recipe.sh"], cwd=theirs, env=environment, stdout=log, check=True)
        seconds = time.perf_counter() - start
    words = ["visemic", "train", bench.corpus, "--list", bench.corpus / "lists/train.txt"]
    ours = _times(bench, [*words, "--method", "hmm", "--preset", preset])
    return Result(title, "HTS", seconds, *ours, 5, None, _same_motion(bench, theirs, talker))


def _animating(bench: Bench, title: str, talker: Path) -> Result:
    sounds = _sounds(bench, "test")
    ours = _times(bench, ["visemic", "animate", *sounds, "--talker", talker])
    complete = len(list((bench.work / "out/visemic").glob("*.csv"))) == len(sounds)
    return Result(title, "real time", sum(map(sound_duration, sounds)), *ours, 100, None, complete)


def _times(bench: Bench, words: list[str | Path]) -> tuple[float, float]:
    """Return the seconds with all threads, and with one."""
    command = shlex.join(map(str, words)) + " -o {out}"
    return bench.best_time(command, "visemic"), bench.best_time(command, "visemic", env=ONE_THREAD)


def _sounds(bench: Bench, name: str) -> list[Path]:
    names = (bench.corpus / f"lists/{name}.txt").read_text().split()
    return [next((bench.corpus / "audio").glob(f"{name}.*")) for name in names]


def _same_motion(bench: Bench, theirs: Path, ours: Path) -> bool:
    """Animate held-out audio with each toolchain's models."""
    motions = []
    for talker in map(visemic.load, (theirs, ours)):
        values = np.concatenate([talker.animate(s).motion.values for s in _sounds(bench, "valid")])
        motions.append((values - values.mean(axis=0)).ravel())
    return bool(np.corrcoef(motions)[0, 1] >= SAME_MOTION)
