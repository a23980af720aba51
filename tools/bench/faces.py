#!/usr/bin/env python3
"""Measure what adapting to a new face gains over training on that face alone.

    tools/bench/faces.py TRAINED VOICES WORK CLIP...

TRAINED is a folder that tools/recipes/trisemes.sh wrote. Each CLIP of the corpus VOICES, which
needs no transcripts, is cut into sentences of three seconds and labelled by PocketSphinx. The first
few are the face's training data, and `visemic evaluate`'s measures judge the last eight.
"""

import os
import subprocess
from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
import typer
from pocketsphinx import Decoder

from visemic.formats.audio import read_audio
from visemic.formats.points import read_points
from visemic.mouth.contours import mouth_of
from visemic.talker.corpus import Corpus
from visemic.talker.evaluation.measures import measures, tally, totals
from visemic.talker.evaluation.sentences import Sentence

RECIPES = Path(__file__).resolve().parents[1] / "recipes"
RATE, SECONDS, SENTENCES, TESTED = 16_000, 3, 15, 8
MEASURES = "rmse_px", "open_r", "range", "closure"


def _labels(decoder: Decoder, samples: np.ndarray) -> str:
    """Recognise the words, and then align their phones."""
    decoder.activate_search()
    for is_first in True, False:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        if is_first:
            decoder.set_alignment()
    phones = [(p.start, p.start + p.duration, p.name) for p in decoder.get_alignment().phones()]
    return "".join(
        f"{start * 100_000} {end * 100_000} {name.lower() if name.isalpha() else 'sil'}\n"
        for start, end, name in phones
    )


def _cut(voices: Path, clip: str, corpus: Path) -> None:
    for folder in "audio", "points", "phones":
        (corpus / folder).mkdir(parents=True, exist_ok=True)
    sound = read_audio(next((voices / "audio").glob(f"{clip}.*")), RATE)
    if len(sound) < SENTENCES * SECONDS * RATE:
        raise typer.BadParameter(f"{clip} is shorter than {SENTENCES * SECONDS} seconds")
    samples, decoder = (
        sound.clip(-32768, 32767).astype(np.int16),
        Decoder(bestpath=False, loglevel="FATAL"),
    )
    header, *lines = (voices / f"points/{clip}.csv").read_text().splitlines()
    rows = [(float(time), rest) for time, _, rest in (line.partition(",") for line in lines)]
    for number in range(SENTENCES):
        start = number * SECONDS
        own = samples[start * RATE : (start + SECONDS) * RATE]
        kept = [f"{t - start:.4f},{rest}" for t, rest in rows if 0 <= t - start < SECONDS]
        soundfile.write(corpus / f"audio/{number}.wav", own, RATE)
        (corpus / f"points/{number}.csv").write_text("\n".join([header, *kept, ""]))
        (corpus / f"phones/{number}.lab").write_text(_labels(decoder, own))
    (corpus / "test").write_text("".join(f"{n}\n" for n in range(SENTENCES - TESTED, SENTENCES)))


def _scores(command: list[Path], corpus: Path, count: int) -> list[float]:
    out, listed, test = corpus / command[0].stem, corpus / "train", corpus / "test"
    listed.write_text("".join(f"{number}\n" for number in range(count)))
    lists = {"TRAIN": str(listed), "ADAPT": str(listed), "TEST": str(test)}
    subprocess.run([*command, corpus, out], env=os.environ | lists, check=True, capture_output=True)
    return _measured(Corpus(corpus), test, out / "points")


def _measured(corpus: Corpus, test: Path, points: Path) -> list[float]:
    tallies = []
    for recording in map(corpus.read, corpus.names(test)):
        tracked = mouth_of(recording.points)
        made = mouth_of(read_points(points / f"{recording.name}.csv")).at(tracked.times)
        tallies.append(tally(Sentence(recording, tracked), made))
    found = measures(totals(tallies, np.ones((1, len(tallies)))), tracked.columns)
    return [float(found[measure][0]) for measure in MEASURES]


def main(
    trained: Path,
    voices: Path,
    work: Path,
    clips: list[str],
    sentences: Annotated[list[int], typer.Option(default_factory=lambda: [1, 3, 7])],
) -> None:
    corpora = [work.resolve() / clip for clip in clips]
    for corpus in corpora:
        if not (corpus / "test").exists():
            _cut(voices, corpus.name, corpus)
    methods = {"alone": [RECIPES / "trisemes.sh"], "adapted": [RECIPES / "new_face.sh", trained]}
    print(f"| sentences | models | {' | '.join(MEASURES)} |\n{'| --- ' * (len(MEASURES) + 2)}|")
    for count in sentences:
        for name, command in methods.items():
            means = np.mean([_scores(command, corpus, count) for corpus in corpora], axis=0)
            print(
                f"| {count} | {name} | {' | '.join(f'{mean:.2f}' for mean in means)} |", flush=True
            )


if __name__ == "__main__":
    typer.run(main)
