#!/usr/bin/env python3
"""Score the any-voice path on speakers that the talker never heard, and time it.

    tools/bench/voices.py CORPUS LIST WORK --scorer score_lips.py [--talker TALKER]

CORPUS has audio/, points/, phones/ and prompts.txt. The scorer is that of lips.py. Speeds are those
of whole processes. The exit status is 1 if a row misses a target.
"""

import json
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from lips import print_cells
from visemic.talker.corpus import Corpus
from visemic.talker.speech import sound_duration

TARGETS = {
    "with the transcript": {"open_r": 0.70, "closure": 0.90, "real time": 15},
    "without": {"open_r": 0.62, "closure": 0.80, "real time": 15},
}
STYLES = {"open_r": "{:.3f}", "closure": "{:.3f}", "real time": "{:.0f}x", "in CPU time": "{:.0f}x"}


def clocks() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


def speeds(sounds: list[Path], options: list[object]) -> dict[str, float]:
    command = [sys.executable, "-m", "visemic", "animate", *sounds, "--voice", "any", *options]
    before = clocks()
    subprocess.run(list(map(str, command)), check=True)
    wall, cpu = (after - start for after, start in zip(clocks(), before, strict=True))
    speech = sum(map(sound_duration, sounds))
    return {"real time": speech / wall, "in CPU time": speech / cpu}


def main(
    corpus: Annotated[Path, typer.Argument(help="The speakers to test on.")],
    clips: Annotated[Path, typer.Argument(metavar="LIST", help="The clips to score.")],
    work: Annotated[Path, typer.Argument(help="Where the generated motion is kept.")],
    scorer: Annotated[Path, typer.Option(exists=True, help="The scoring script.")],
    talker: Annotated[Path | None, typer.Option(help="By default the built-in one.")] = None,
) -> None:
    files = Corpus(corpus)
    sounds = [files.paths["audio"][name] for name in files.names(clips)]
    print_cells("input", *STYLES, "targets")
    print_cells(*["---"] * (len(STYLES) + 2))
    passed = True
    for title, targets in TARGETS.items():
        output = work / title.replace(" ", "-")
        shutil.rmtree(output, ignore_errors=True)
        options: list[object] = ["-o", output, *(["--talker", talker] if talker else [])]
        options += [] if title == "without" else ["--prompts", corpus / "prompts.txt"]
        found = speeds(sounds, options)
        found |= json.loads(
            subprocess.check_output([sys.executable, scorer, corpus, clips, output])
        )
        misses = [f"{name} {low:g}" for name, low in targets.items() if not found[name] >= low]
        verdict = f"**missed: {', '.join(misses)}**" if misses else "reached"
        print_cells(title, *(style.format(found[n]) for n, style in STYLES.items()), verdict)
        passed &= not misses
    raise typer.Exit(not passed)


if __name__ == "__main__":
    typer.run(main)
