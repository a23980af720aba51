#!/usr/bin/env python3
"""Measure `visemic train VIDEO...`, and print the results.

    tools/bench/from_video.py speed GRID WORK [--seconds 180]
    tools/bench/from_video.py lips GRID WORK
    tools/bench/from_video.py pair FIRST_VIDEO SECOND_VIDEO WORK

GRID holds video/, audio/, points/, phones/ and lists/test.txt. `speed` needs the ffmpeg command.
"""

import os
import shutil
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import typer

import visemic

app = typer.Typer()
CLIP_SECONDS = 3


def _visemic(*arguments):
    """Run a command, and return the resources that it used."""
    child = subprocess.Popen([sys.executable, "-m", "visemic", *map(str, arguments)])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("visemic failed")
    return usage


def _long_take(grid, path, seconds):
    """Join GRID's clips, enlarged to 1280 x 720 at 30 frames a second."""
    clips = list(islice(cycle(sorted((grid / "video").iterdir())), seconds // CLIP_SECONDS))
    graph = "".join(f"[{number}:v][{number}:a]" for number in range(len(clips)))
    graph += f"concat={len(clips)}:1:1[joined][a];[joined]fps=30,scale=900:720,pad=1280:720:190[v]"
    inputs = [word for clip in clips for word in ("-i", clip)]
    options = ["-filter_complex", graph, "-map", "[v]", "-map", "[a]", "-preset", "veryfast"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *options, path], check=True)


@app.command()
def speed(grid: Path, work: Path, seconds: int = 180):
    """Time one take of 720p, from nothing to the held-out page, and then the same again."""
    work.mkdir(parents=True, exist_ok=True)
    if not (take := work / f"take-{seconds}.mp4").exists():
        _long_take(grid, take, seconds)
    for folder in ("timed.corpus", "timed.work"):
        shutil.rmtree(work / folder, ignore_errors=True)
    for run in ("first run", "second run"):
        start = time.perf_counter()
        usage = _visemic("train", take, "-o", work / "timed")
        wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(f"{run}: {wall:.0f} s, {cpu:.0f} s of CPU, {usage.ru_maxrss // 1024} MB at the peak")


@app.command()
def lips(grid: Path, work: Path):
    """Train on GRID's videos alone, and score the talker on its test list."""
    work.mkdir(parents=True, exist_ok=True)
    _visemic("train", grid / "video", "-o", work / "grid")
    found = visemic.evaluate(work / "grid", grid, list_file=grid / "lists/test.txt", inputs="audio")
    _print(found, "open_r", "width_r", "closure", "rmse_px")


@app.command()
def pair(first: Path, second: Path, work: Path):
    """Train on one video, and score that talker and the built-in one on another."""
    work.mkdir(parents=True, exist_ok=True)
    _visemic("train", first, "-o", work / "first")
    _visemic("train", second, "-o", work / "second", "--set", "audio_networks=0")
    talkers = [work / "first", "built-in"]
    _print(visemic.evaluate(talkers, work / "second.corpus", other_faces=True), "open_r", "width_r")


def _print(evaluation, *measures):
    for talker, scores in evaluation.scores.items():
        values = {name: scores[name].value for name in measures if name in scores}
        shown = (f"{name} {value:.3f}" for name, value in values.items() if value is not None)
        print(f"{talker}: {', '.join(shown)}")


if __name__ == "__main__":
    app()
