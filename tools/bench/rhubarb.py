#!/usr/bin/env python3
"""Compare the built-in talker with Rhubarb Lip Sync, for accuracy and for speed.

    tools/bench/rhubarb.py CORPUS LIST WORK --rhubarb FOLDER [--only accuracy|speed] [--quick]

CORPUS has audio/ and points/ of several people, and FOLDER has Rhubarb's program and its res/.
Rhubarb is slow, so its cues stay in WORK and are used again. The exit status is 1 if the built-in
talker misses a target.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soundfile
import typer
from scipy.ndimage import gaussian_filter1d

import visemic
from lips import print_cells
from visemic.arrays import Doubles
from visemic.formats.audio import read_audio
from visemic.parallel.threads import thread_count
from visemic.talker.corpus import Corpus
from visemic.talker.evaluation import sizes
from visemic.talker.evaluation.measures import totals
from visemic.talker.evaluation.sentences import BUILT_IN, Sentence

RECOGNISERS = ("phonetic", "pocketSphinx")
SHAPES = "ABCDEFGHX"
SMOOTHINGS = (0.5, 1, 1.5, 2, 3, 4)
"""The deviations of the Gaussian windows that are tried on Rhubarb's shapes, in frames."""
TARGETS = {
    "open_r": (0.72, 1),
    "width_r": (0.55, 1),
    "range": (0.85, 1.15),
    "closure": (0.8, 1),
    "false_closure": (0, 0.08),
}
LINES, LINE_SECONDS, LEAST_SPEEDUP = 30, 3, 5
RATE = 16_000


def write_wav(path: Path, samples: Doubles) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples / 32768, RATE, "PCM_16")
    return path


def run_rhubarb(program: Path, recogniser: str, sounds: Sequence[Path], folder: Path) -> None:
    """Write each sound's cues, with one process on each core."""

    def run(sound: Path) -> None:
        command = [str(program), "--quiet", "--recognizer", recogniser, str(sound)]
        cues = subprocess.check_output(command)
        (folder / f"{sound.stem}.tsv").write_bytes(cues)

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(run, sounds))


def shapes_shown(cues: Path, times: Doubles) -> Doubles:
    """Return a row for each time, with 1 in the column of the shape that is shown."""
    starts, names = np.loadtxt(cues, str, ndmin=2).T
    numbers = np.array([SHAPES.index(name) for name in names])
    shown = (starts.astype(float).searchsorted(times, "right") - 1).clip(0)
    return np.asarray(np.eye(len(SHAPES))[numbers[shown]])


def fitted_scores(
    sentences: Sequence[Sentence], shown: Sequence[Doubles], smoothing: float
) -> dict[str, float]:
    """Score smoothed shapes, each with the size that fits the tracked lips best."""
    smooth = [gaussian_filter1d(shapes, smoothing, axis=0) for shapes in shown]
    inputs = np.vstack([shapes[s.scored] for shapes, s in zip(smooth, sentences, strict=True)])
    tracked = np.vstack([sentence.tracked.values[sentence.scored] for sentence in sentences])
    size = np.linalg.lstsq(inputs, tracked)[0]
    tallies = [
        sizes.tally(sentence, sentence.tracked._replace(values=shapes @ size))
        for sentence, shapes in zip(sentences, smooth, strict=True)
    ]
    found = sizes.measures(totals(tallies, np.ones((1, len(tallies)))))
    # Sizes that are fitted by least squares say nothing of the range or the closures.
    return {name: float(found[name][0]) for name in ("open_r", "width_r")}


def compare_accuracy(
    corpus: Path, clips: Path, work: Path, program: Path, recognisers: Sequence[str]
) -> bool:
    evaluation = visemic.evaluate(BUILT_IN, corpus, list_file=clips, other_faces=True)
    ours = {name: float(draws[0]) for name, draws in evaluation.results[0].draws.items()}
    rows, sentences = {"visemic, built-in": ours}, evaluation.sentences
    sounds = Corpus(corpus).paths["audio"]
    for recogniser in recognisers:
        cues = {s.name: work / recogniser / f"{s.name}.tsv" for s in sentences}
        missing = [name for name, path in cues.items() if not path.exists()]
        waves = [write_wav(work / f"clips/{n}.wav", read_audio(sounds[n], RATE)) for n in missing]
        run_rhubarb(program, recogniser, waves, work / recogniser)
        shown = [shapes_shown(cues[s.name], s.tracked.times) for s in sentences]
        trials = (fitted_scores(sentences, shown, smoothing) for smoothing in SMOOTHINGS)
        rows[f"Rhubarb, {recogniser}"] = max(trials, key=lambda scores: scores["open_r"])
    print_cells("program", *TARGETS)
    print_cells(*["---"] * (len(TARGETS) + 1))
    for title, scores in rows.items():
        print_cells(title, *(f"{scores[name]:.3f}" if name in scores else "" for name in TARGETS))
    misses = [name for name, (low, high) in TARGETS.items() if not low <= ours[name] <= high]
    print(f"\nMissed: {', '.join(misses)}.\n" if misses else "\nEvery target is reached.\n")
    return not misses


def short_lines(corpus: Path, clips: Path, folder: Path) -> list[Path]:
    """Cut lines from the clips in turn, so that they are by as many people as can be."""
    files, size = Corpus(corpus), LINE_SECONDS * RATE
    sounds = [read_audio(files.paths["audio"][name], RATE) for name in files.names(clips)]
    starts = range(0, max(map(len, sounds)), size)
    lines = [sound[at : at + size] for at in starts for sound in sounds if len(sound) >= at + size]
    return [write_wav(folder / f"{n:02d}.wav", line) for n, line in enumerate(lines[:LINES])]


def clocks() -> Doubles:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime])


def compare_speed(
    corpus: Path, clips: Path, work: Path, program: Path, recognisers: Sequence[str]
) -> bool:
    lines = short_lines(corpus, clips, work / "lines")
    command = [sys.executable, "-m", "visemic", "animate", *map(str, lines)]
    start = clocks()
    subprocess.run([*command, "--format", "rhubarb-tsv", "-o", work / "lines-visemic"], check=True)
    ours, speedups = clocks() - start, []
    print_cells(
        f"{len(lines)} lines of {LINE_SECONDS} s", "wall", "processor", "visemic is faster by"
    )
    print_cells(*["---"] * 4)
    print_cells("visemic, built-in", *(f"{seconds:.2f} s" for seconds in ours), "")
    for recogniser in recognisers:
        start = clocks()
        run_rhubarb(program, recogniser, lines, work / f"lines-{recogniser}")
        theirs = clocks() - start
        speedups.append(theirs[0] / ours[0])
        times = (f"{seconds:.2f} s" for seconds in theirs)
        print_cells(f"Rhubarb, {recogniser}", *times, f"{speedups[-1]:.1f}x")
    return bool(min(speedups) >= LEAST_SPEEDUP)


def main(
    corpus: Annotated[Path, typer.Argument(help="The people to test on.")],
    clips: Annotated[Path, typer.Argument(metavar="LIST", help="The clips to score.")],
    work: Annotated[Path, typer.Argument(help="Where the cues are kept.")],
    rhubarb: Annotated[Path, typer.Option(exists=True, file_okay=False, help="Rhubarb's folder.")],
    only: Annotated[Literal["accuracy", "speed"] | None, typer.Option(help="One table.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only its faster recogniser.")] = False,
) -> None:
    recognisers = RECOGNISERS[:1] if quick else RECOGNISERS
    tables = {"accuracy": compare_accuracy, "speed": compare_speed}
    chosen = [compare for name, compare in tables.items() if only in (None, name)]
    passed = [compare(corpus, clips, work, rhubarb / "rhubarb", recognisers) for compare in chosen]
    raise typer.Exit(not all(passed))


if __name__ == "__main__":
    typer.run(main)
