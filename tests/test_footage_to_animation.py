"""The separate steps from GRID's videos to every format."""

import csv
import json
import re
import shutil
import struct

import numpy as np
import pygltflib
import pytest

from visemic.formats.prompts import read_prompts
from visemic.present.exports import FORMATS

av = pytest.importorskip("av")
pytest.importorskip("pocketsphinx")

SECONDS = 2.98
CLIPS, LABELLED = 12, 2


def table(path, delimiter=","):
    return list(csv.reader(path.read_text().splitlines(), delimiter=delimiter))


def video_seconds(path):
    with av.open(str(path)) as container:
        assert container.streams.audio
        return max(frame.time for frame in container.decode(video=0))


def page_seconds(path):
    data = json.loads(re.search(r'application/json">(.*?)</script>', path.read_text())[1])
    assert data["sound"].startswith("data:audio")
    return data["duration"]


def head_seconds(path):
    load = pygltflib.GLTF2.load_json if path.suffix == ".gltf" else pygltflib.GLTF2.load_binary
    head = load(path)
    return head.accessors[head.animations[0].samplers[0].input].max[0]


LENGTHS = {
    "csv": lambda path: float(table(path)[-1][0]),
    "npy": lambda path: len(np.load(path)) / 25,
    "npz": lambda path: dict(np.load(path))["times"][-1],
    "htk": lambda path: np.prod(struct.unpack_from(">2i", path.read_bytes())) / 1e7,
    "html": page_seconds,
    "mp4": video_seconds,
    "rhubarb-tsv": lambda path: float(table(path, "\t")[-1][0]),
    "rhubarb-json": lambda path: json.loads(path.read_text())["mouthCues"][-1]["end"],
    "moho": lambda path: int(table(path, " ")[-1][0]) / 24,
    "oculus": lambda path: float(table(path)[-1][0]),
    "arkit": lambda path: (len(table(path)) - 1) / 60,
    "gltf": head_seconds,
    "glb": head_seconds,
    "vrma": head_seconds,
}
"""Each format's length in seconds, read without visemic."""


def opening(path, times):
    points = np.genfromtxt(path, delimiter=",", names=True)
    return np.interp(times, points["time"], points["inner15_y"] - points["inner05_y"])


def test_videos_and_sentences_become_every_format(cli, shared, tmp_path):
    def run(*words):
        result = cli(*words)
        assert result.status == 0, result.err

    grid = shared / "data/grid-s1"
    *videos, unseen = sorted((grid / "video").iterdir())[::2][: CLIPS + 1]
    labels = [
        word for v in videos[:LABELLED] for word in ("--labels", grid / f"points/{v.stem}.csv")
    ]
    run("track", *videos, *labels, "--audio", "-o", "corpus")
    shutil.copy(grid / "prompts.txt", tmp_path / "corpus")
    run("align", "corpus")
    run("train", "corpus", "-o", "talker", "--method", "triseme")

    text = read_prompts(grid / "prompts.txt")[unseen.stem]
    speech = [grid / f"audio/{unseen.stem}.flac", "--text", text, "--talker", "talker"]
    assert LENGTHS.keys() == FORMATS.keys()
    for name, length in LENGTHS.items():
        path = tmp_path / f"{name}{FORMATS[name].extension}"
        run("animate", *speech, "--format", name, "-o", path)
        assert length(path) == pytest.approx(SECONDS, abs=0.1), name

    cues = json.loads((tmp_path / "rhubarb-json.json").read_text())["mouthCues"]
    assert "A" in {cue["value"] for cue in cues}
    times = np.arange(cues[0]["end"], cues[-1]["start"], 0.04)
    made, tracked = (opening(p, times) for p in ("csv.csv", grid / f"points/{unseen.stem}.csv"))
    assert np.corrcoef(made, tracked)[0, 1] > 0.6
