#!/usr/bin/env python3
"""Record what HTK and HTS write for the scripts in tests/recorded/. Its README has the rules.

tools/record_peers.py --htk DIR --hts DIR [NAME ...]
"""

import re
import shutil
import struct
import sys
import tempfile
import wave
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from recordings import CASES, RECORDED, run_case

PHONES = ["a", "b", "c", "d", "sil"]
WORDS = {"FOUR": "d b", "ONE": "a b", "THREE": "c a d", "TWO": "b c"}
UTTERANCES, STATES, PERIOD, USER = 16, 3, 100_000, 9
UNDEFINED = -1e10


def write_frames(path: Path, frames: np.ndarray) -> None:
    header = struct.pack(">iihh", len(frames), PERIOD, 4 * frames.shape[1], USER)
    path.write_bytes(header + frames.astype(">f4").tobytes())


def write_mlf(path: Path, entries: list[list[str]]) -> None:
    parts = ["\n".join([f'"*/u{n:02}.lab"', *rows, ".\n"]) for n, rows in enumerate(entries)]
    path.write_text("".join(["#!MLF!#\n", *parts]))


def make_frames(ids: np.ndarray, lengths: np.ndarray, means: np.ndarray, rng) -> np.ndarray:
    """Return two values that depend on the state and the phone before, then their deltas."""
    targets = means[ids] + 0.3 * means[np.roll(ids, 1), -1:]
    statics = targets.reshape(-1, 2).repeat(lengths.ravel(), axis=0)
    statics += rng.normal(scale=0.5, size=statics.shape)
    padded = np.pad(statics, ((1, 1), (0, 0)), mode="edge")
    return np.hstack([statics, (padded[2:] - padded[:-2]) / 2])


def make_corpus(folder: Path, rng) -> None:
    means, sentences, timed = rng.normal(scale=2, size=(len(PHONES), STATES, 2)), [], []
    for number in range(UTTERANCES):
        sentences.append(words := rng.choice(list(WORDS), 3).tolist())
        phones = f"sil {' '.join(WORDS[word] for word in words)} sil".split()
        ids = np.array([PHONES.index(phone) for phone in phones])
        lengths = rng.integers(2, 6, (len(ids), STATES))
        bounds = PERIOD * np.r_[0, lengths.sum(axis=1).cumsum()]
        timed.append([f"{bounds[n]} {bounds[n + 1]} {phone}" for n, phone in enumerate(phones)])
        frames = make_frames(ids, lengths, means, rng)
        write_frames(folder / f"u{number:02}.fea", frames)
        voicing = np.where(ids < 2, 0.85, 0.2).repeat(lengths.sum(axis=1))
        pitch = np.where(rng.random(len(frames)) < voicing, 5 + frames[:, 0] / 4, UNDEFINED)
        write_frames(folder / f"u{number:02}.msd", np.column_stack([frames[:, 1], pitch]))
    write_mlf(folder / "words.mlf", sentences)
    write_mlf(folder / "phones.mlf", timed)
    for script, kind in {"train.scp": "fea", "msd.scp": "msd"}.items():
        (folder / script).write_text("".join(f"data/u{n:02}.{kind}\n" for n in range(UTTERANCES)))


def make_data(folder: Path) -> None:
    """Write the synthetic inputs that the scripts share."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    make_corpus(folder, rng)
    (folder / "phones").write_text("\n".join([*PHONES, ""]))
    entries = sorted((WORDS | {"SIL": "sil"}).items())
    (folder / "dict").write_text("".join(f"{word} {phones}\n" for word, phones in entries))
    times = np.arange(3200) / 16000
    samples = 4000 * np.sin(2 * np.pi * (200 + 3000 * times) * times) + rng.normal(0, 300, 3200)
    with wave.open(str(folder / "chirp.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(samples.astype("<i2").tobytes())


def main(
    htk: Annotated[Path, typer.Option(help="The folder of HTK 3.4.1's programs.")],
    hts: Annotated[Path, typer.Option(help="The folder of HTS 2.3's programs.")],
    names: Annotated[list[str] | None, typer.Argument(help="Only these scripts.")] = None,
) -> None:
    if not (RECORDED / "data").exists():
        make_data(RECORDED / "data")
    scripts = {name: (RECORDED / f"{name}.sh").read_text() for name in names or CASES}
    needs = {name: re.findall(r"recorded/([\w-]+)/", text) for name, text in scripts.items()}
    for name in filter(scripts.__contains__, TopologicalSorter(needs).static_order()):
        tools = hts if name.startswith("hts-") else htk
        with tempfile.TemporaryDirectory() as scratch:
            results = run_case(name, tools.resolve(), Path(scratch))
            shutil.rmtree(RECORDED / name, ignore_errors=True)
            shutil.copytree(results, RECORDED / name)
        print(name)


if __name__ == "__main__":
    typer.run(main)
