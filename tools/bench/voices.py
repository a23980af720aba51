#!/usr/bin/env python3
"""Score a talker on voices that it never heard, on shouts and on music.

    tools/bench/voices.py CORPUS LIST [--talker TALKER] [--game-data FOLDER]

CORPUS has audio/ and points/ of many people. FOLDER is the Data folder of the game Hedgewars, whose
voice packs are shouted lines. Set VISEMIC_ENCODER=none to score the offline network. The exit
status is 1 if a figure misses its target.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import visemic
from lips import print_cells
from visemic.arrays import Doubles, Floats
from visemic.formats.audio import read_audio
from visemic.mouth.contours import LipLayout
from visemic.talker.talker import Talker

TARGETS = {
    "open_r": (0.72, 1),
    "width_r": (0.55, 1),
    "range": (0.85, 1.15),
    "closure": (0.8, 1),
    "false_closure": (0, 0.08),
    "shut in loud frames of shouts": (0, 0.06),
    "open under music": (0, 0.07),
}
RATE, FPS = 16000, 50
SHUT = 0.026
"""Of the mouth's width."""
LOUD = 0.5
"""Of a line's greatest amplitude."""


def openings(talker: Talker, samples: Floats) -> Doubles:
    lips = talker.animate(samples / 32768, rate=RATE, fps=FPS).motion
    layout = LipLayout.of(lips.columns)
    assert layout
    return layout.opening(lips.values) / np.median(layout.width(lips.values))


def loud_openings(talker: Talker, path: Path) -> Doubles:
    samples, size = read_audio(path, RATE), RATE // FPS
    amplitudes = samples[: len(samples) // size * size].reshape(-1, size).std(axis=1)
    return openings(talker, samples)[: len(amplitudes)][amplitudes > LOUD * amplitudes.max()]


def game_figures(talker: Talker, data: Path) -> Iterator[tuple[str, float]]:
    """Take every eighth line, and the first 10 s of each piece of music."""
    lines = sorted(data.glob("Sounds/voices/*/*.ogg"))[::8]
    shouts = np.hstack([loud_openings(talker, path) for path in lines])
    yield "shut in loud frames of shouts", float(np.mean(shouts < SHUT))
    pieces = (read_audio(path, RATE)[: 10 * RATE] for path in sorted(data.glob("Music/*.ogg")))
    music = np.hstack([openings(talker, piece) for piece in pieces])
    yield "open under music", float(np.mean(music >= SHUT))


def main(
    corpus: Annotated[Path, typer.Argument(help="The speakers to test on.")],
    clips: Annotated[Path, typer.Argument(metavar="LIST", help="The clips to score.")],
    talker: Annotated[Path | None, typer.Option(help="By default the built-in one.")] = None,
    game_data: Annotated[Path | None, typer.Option(exists=True, help="Hedgewars' Data.")] = None,
) -> None:
    loaded = visemic.load(talker)
    report = visemic.evaluate(loaded, corpus, list_file=clips, other_faces=True)
    figures = {name: found.value for name, found in next(iter(report.scores.values())).items()}
    figures |= game_figures(loaded, game_data) if game_data else {}
    print_cells("measure", "found", "target", "")
    print_cells(*["---"] * 4)
    passed = True
    for name, (low, high) in TARGETS.items():
        if name in figures:
            passed &= (reached := low <= figures[name] <= high)
            verdict = "reached" if reached else "**missed**"
            print_cells(name, f"{figures[name]:.3f}", f"{low:g} to {high:g}", verdict)
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
