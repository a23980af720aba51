#!/usr/bin/env python3
"""Count how often right and wrong transcripts draw a notice, and time the alignment of one take.

    tools/bench/transcripts.py CORPUS LIST

CORPUS has audio/NAME.flac at 16 kHz and prompts.txt. The take is the listed clips in a row, and
its transcript leaves out every fifth of them.
"""

import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import typer

import visemic
from visemic.formats.prompts import read_prompts

UNRELATED = ["good morning to you all", "the train leaves at noon", "who ate my lunch"]


def noticed(sounds: list[Path], texts: list[str]) -> str:
    found = [visemic.align(s, text=t)[s.stem] for s, t in zip(sounds, cycle(texts), strict=False)]
    return f"{sum(bool(one.misfits) for one in found)} of {len(sounds)}"


def align_take(sounds: list[Path], texts: list[str]) -> str:
    clips = [soundfile.read(sound)[0] for sound in sounds]
    edges = np.cumsum([0, *map(len, clips)]) / 16000
    typed = [number for number in range(len(texts)) if number % 5 != 2]
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(take := Path(folder, "take.wav"), np.concatenate(clips), 16000)
        before = time.process_time()
        found = visemic.align(take, text=". ".join(texts[number] for number in typed))["take"]
        speed = edges[-1] / (time.process_time() - before)
    words = [(w.name, edges.searchsorted(w.end) - 1) for w in found.words if not w.silent]
    known = [(word, number) for number in typed for word in texts[number].lower().split()]
    right = sum(word in known for word in words)
    return f"{right} of {len(known)} words lie in their own sentence; {speed:.0f}x in CPU time"


def main(corpus: Path, clips: Path) -> None:
    names, prompts = clips.read_text().split(), read_prompts(corpus / "prompts.txt")
    sounds, texts = [corpus / f"audio/{n}.flac" for n in names], [prompts[n] for n in names]
    print(f"Right transcripts with a notice: {noticed(sounds, texts)}")
    print(f"Unrelated transcripts with a notice: {noticed(sounds, UNRELATED)}")
    print(f"One take: {align_take(sounds, texts)}")


if __name__ == "__main__":
    typer.run(main)
