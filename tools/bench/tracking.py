#!/usr/bin/env python3
"""Measure both trackers on clips that they were not trained on, and print a table.

    tools/bench/tracking.py CORPUS WORK [--split tuning|report] [--frames N]

CORPUS holds video/ and points/. In order of name, the videos go in turn to training, tuning and
reporting. Times are for the whole `visemic track` process, including the contact sheet.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from visemic.footage.labelled import read_labels, subsampled
from visemic.footage.trackers.tracker import KINDS
from visemic.formats.points import read_points, write_points
from visemic.mouth.contours import LipLayout
from visemic.mouth.pictures import as_points

SPLITS = {"tuning": 1, "report": 2}
HEADER = (
    "| tracker | mean distance | worst frame | opening r | doubtful | training (CPU) "
    "| times real time (CPU) | (wall) |\n" + "| --- " * 8 + "|"
)


def _track(*arguments):
    """Return the CPU and wall seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "visemic", "track", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.perf_counter() - start


def _row(method, corpus, work, training, held_out):
    trained, tracked = work / method, work / f"{method}-held-out"
    learning, _ = _track(*training, "--labels", work / "labels", "--method", method, "-o", trained)
    cpu, wall = _track(*held_out, "--tracker", trained / "tracker.npz", "-o", tracked)
    found, given = (
        [read_points(folder / "points" / f"{video.stem}.csv") for video in held_out]
        for folder in (tracked, corpus)
    )
    layout, seconds = LipLayout.of(found[0].columns), sum(clip.duration for clip in found)
    ours, theirs = (
        np.concatenate([clip.select(layout.columns).values for clip in clips])
        for clips in (found, given)
    )
    distances = np.abs(as_points(ours) - as_points(theirs)).mean(axis=1)
    openings = [layout.opening(layout.without_pose(lips)) for lips in (ours, theirs)]
    doubtful = len((tracked / "doubtful.csv").read_text().splitlines()) - 1
    return (
        f"| {method} | {distances.mean():.2f} px | {distances.max():.2f} px "
        f"| {np.corrcoef(openings)[0, 1]:.3f} | {doubtful} of {len(ours)} | {learning:.1f} s "
        f"| {seconds / cpu:.1f} | {seconds / wall:.1f} |"
    )


def main(
    corpus: Path,
    work: Path,
    split: Annotated[str, typer.Option(metavar="|".join(SPLITS))] = "report",
    frames: int = 200,
):
    videos = sorted((corpus / "video").iterdir())
    training, held_out = videos[::3], videos[SPLITS[split] :: 3]
    (work / "labels").mkdir(parents=True, exist_ok=True)
    labels = read_labels([corpus / "points"], {video.stem: video for video in training})
    for name, lips, _ in subsampled(labels, frames):
        write_points(work / "labels" / f"{name}.csv", lips)
    print(HEADER)
    for method in KINDS:
        print(_row(method, corpus, work, training, held_out), flush=True)


if __name__ == "__main__":
    typer.run(main)
