"""Exports, importing, tracking and evaluating, on synthetic speech and footage, against real time.

Each row is a whole command, so those for exports include loading a talker and animating.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile

import visemic
from harness import ONE_THREAD, Bench, Result
from visemic.footage.tracked_corpus import DOUBTFUL
from visemic.formats.labels import write_labels
from visemic.formats.phones import read_phones, to_labels
from visemic.formats.points import read_points, write_points
from visemic.talker.demo.synthetic import CONSONANTS, FRAME_RATE, VOWELS, make_corpus, timed

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from synthetic_video import filmed, write_video

FOLDER = "exports"
SYLLABLES = {"long": 2250, "minute": 225}
CLIPS, TAKES = 1000, 4

Length = Callable[[Path], float]


class Row(NamedTuple):
    title: str
    command: str
    seconds: float
    """Of speech or footage."""
    made: Length
    """How many seconds the output folder holds; they must be the same."""


def _prepare(folder: Path) -> None:
    make_corpus(folder / "corpus", CLIPS)
    make_corpus(folder / "small", 40, seed=1)
    visemic.train(folder / "small", folder / "talker", method="triseme")
    random = np.random.default_rng(0)
    for name, count in SYLLABLES.items():
        phones = timed([str(random.choice(kind)) for kind in [CONSONANTS, VOWELS] * count], random)
        write_labels(folder / f"{name}.lab", to_labels(phones))
        noise = random.normal(0, 0.05, round(16_000 * phones[-1].end))
        soundfile.write(folder / f"{name}.wav", noise, 16_000)
    visemic.save(
        visemic.load(folder / "talker").animate(folder / "long.lab"), folder / "take.csv", "arkit"
    )
    pictures, lips = filmed(0, syllables=20)
    write_points(folder / "take0.csv", lips)
    for number in range(TAKES):
        write_video(folder / f"take{number}.mp4", np.tile(pictures, (3, 1, 1, 1)))
    visemic.track(folder / "take0.mp4", folder / "tracked", labels=folder / "take0.csv")


def _listed(paths: list[Path]) -> str:
    return " ".join(f"{FOLDER}/corpus/{path.parent.name}/{path.name}" for path in paths)


def _spoken(*paths: Path) -> float:
    return sum(phones[-1].end for path in paths for phones in read_phones(path).values())


def _tables(out: Path) -> float:
    return sum(read_points(path).times[-1] for path in out.rglob("*.csv") if path.name != DOUBTFUL)


def _video(out: Path) -> float:
    with av.open(next(out.iterdir())) as file:
        return file.streams.video[0].frames / FRAME_RATE


def _page(out: Path) -> float:
    return float(next(out.iterdir()).read_text().partition('"duration":')[2].partition(",")[0])


def _cues(out: Path) -> float:
    return float(next(out.iterdir()).read_text().split()[-2])


def _head(out: Path) -> float:
    from pygltflib import GLTF2

    model = GLTF2.load(next(out.iterdir()))
    return model.accessors[model.animations[0].samplers[0].input].max[0]


def _curves(out: Path) -> float:
    return sum(motion.times[-1] for motion in visemic.import_points([*out.iterdir()]).values())


def _rows(folder: Path) -> Iterator[Row]:
    def animate(name: str, format: str) -> str:
        speech = f"{FOLDER}/{name}.wav --labels {FOLDER}/{name}.lab"
        return f"animate {speech} --talker {FOLDER}/talker --format {format}"

    long, labels = _spoken(folder / "long.lab"), sorted(folder.glob("corpus/phones/*"))
    lengths = {"csv": _tables, "html": _page, "rhubarb-tsv": _cues, "arkit": _curves, "glb": _head}
    for name, length in lengths.items():
        yield Row(f"animate, ten minutes as {name}", animate("long", name), long, length)
    minute = _spoken(folder / "minute.lab")
    yield Row("animate, one minute as mp4", animate("minute", "mp4"), minute, _video)
    many = f"animate {_listed(labels)} --talker {FOLDER}/talker --format oculus"
    yield Row(f"animate, {CLIPS:,} sentences as oculus", many, _spoken(*labels), _tables)
    yield Row("import, ten minutes of Live Link Face", f"import {FOLDER}/take.csv", long, _tables)
    tables = _listed(sorted(folder.glob("corpus/points/*")))
    yield Row(f"import, {CLIPS:,} tables", f"import {tables}", _spoken(*labels), _tables)
    takes = " ".join(f"{FOLDER}/take{number}.mp4" for number in range(TAKES))
    track = f"track {takes} --tracker {FOLDER}/tracked/tracker.npz"
    yield Row(f"track, {TAKES} takes", track, TAKES * _tables(folder / "tracked"), _tables)

    def scored(out: Path) -> float:
        names = json.loads((out / "figures.json").read_text())["sentences"]
        return _spoken(*(folder / f"corpus/phones/{name}.lab" for name in names))

    evaluate = f"evaluate {FOLDER}/talker --corpus {FOLDER}/corpus"
    yield Row(f"evaluate, {CLIPS:,} sentences", evaluate, _spoken(*labels), scored)


def results(bench: Bench) -> Iterator[Result]:
    if not (bench.work / FOLDER / "tracked").exists():
        _prepare(bench.work / FOLDER)
    for title, command, seconds, made in _rows(bench.work / FOLDER):
        if bench.only in title:
            line = f"visemic {command} -o {{out}}"
            times = (bench.best_time(line, "visemic", env=env) for env in ({}, ONE_THREAD))
            ours, alone = times
            agrees = abs(made(bench.work / "out/visemic") / seconds - 1) < 0.01
            yield Result(title, "real time", seconds, ours, alone, 0, None, agrees)
