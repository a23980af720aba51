#!/usr/bin/env python3
"""Score a talker on voices that it never heard, on shouts and on music.

    tools/bench/voices.py CORPUS LIST [--talker TALKER] [--live] [--game-data FOLDER]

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
from visemic.mouth.motion import Animation, Motion
from visemic.talker.speech import Speech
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
LEAST_LIVE, LEAST_TRAINED = 0.62, 0.65
"""A live stream and a user's talker have a target only for open_r."""
RATE, FPS = 16000, 50
SHUT = 0.026
"""Of the mouth's width."""
LOUD = 0.5
"""Of a line's greatest amplitude."""


class Live(Talker):
    """Animates through `Talker.stream`."""

    def animate(self, source: Speech, **_: object) -> Animation:
        stream = self.stream(RATE)
        first, last = stream.feed(source.samples(RATE) / 32768).motion, stream.finish().motion
        times, values = map(np.concatenate, zip(first[1:], last[1:], strict=True))
        return Animation(source.name, Motion(first.columns, times, values))


def openings(talker: Talker, samples: Floats) -> Doubles:
    lips = talker.animate(Speech("", 0).with_samples(samples, RATE), fps=FPS).motion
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
    live: Annotated[bool, typer.Option(help="Score the live stream.")] = False,
    game_data: Annotated[Path | None, typer.Option(exists=True, help="Hedgewars' Data.")] = None,
) -> None:
    loaded = visemic.load(talker)
    loaded = Live(loaded.folder, loaded.manifest, loaded.method) if live else loaded
    report = visemic.evaluate(loaded, corpus, list_file=clips, other_faces=True)
    figures = {name: found.value for name, found in next(iter(report.scores.values())).items()}
    figures |= game_figures(loaded, game_data) if game_data else {}
    print_cells("measure", "found", "target", "")
    print_cells(*["---"] * 4)
    passed = True
    targets = {"open_r": (LEAST_LIVE if live else LEAST_TRAINED, 1)} if live or talker else TARGETS
    for name, value in figures.items():
        cells = ["", ""]
        if name in targets:
            low, high = targets[name]
            passed &= (reached := low <= value <= high)
            cells = [f"{low:g} to {high:g}", "reached" if reached else "**missed**"]
        print_cells(name, f"{value:.3f}", *cells)
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
