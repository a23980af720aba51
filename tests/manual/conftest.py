"""Synthetic files with the names that the manual's examples use."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import visemic
from synthetic_characters import write_mouths
from synthetic_models import random_models, sample
from synthetic_video import filmed, write_video
from utterances import utterance
from visemic.cli.main import run
from visemic.formats.labels import write_labels
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.phones import to_labels
from visemic.formats.points import write_points
from visemic.talker.demo import synthetic
from workshop import write_frames

EXPORT = "time,jawOpen,mouthClose\n0.0,0.1,0.5\n0.04,0.25,0.3\n0.08,0.5,0.125\n"
TRAIN, TEST = ("".join(f"s{n:03d}\n" for n in part) for part in (range(8), range(8, 12)))
TEXTS = {
    "corpus/lists/train.txt": TRAIN,
    "corpus/lists/test.txt": TEST,
    "train.txt": TRAIN,
    "test.txt": TEST,
    "classes.txt": "Bilabial p b m\nRounded w uw ow ao\n",
    "phones": "a\nb\nc\n",
    "dict": "bin b c\nsil a\n",
    "bin.lab": "b\nc\n",
    "mixtures.hed": "MU 2 {*.state[2-3].mix}\n",
    "static.win": "1 1.0\n",
    "delta.win": "3 -0.5 0.0 0.5\n",
    "names.dict": "siobhan sh ih v ao n\n",
    "my-shapes.txt": "jaw_drop 0.8*@open\n",
    "take1.csv": EXPORT,
    "take2.csv": EXPORT,
    "takes/take1.csv": EXPORT,
}


def write_speech():
    random = np.random.default_rng(0)
    phones = synthetic.timed("w ah t ih z s eh d ih n ih t".split(), random)
    write_labels("speech.lab", to_labels(phones))
    for name in ("speech.wav", "speech.flac"):
        soundfile.write(name, synthetic._sound(phones, random).clip(-1, 1), synthetic.SOUND_RATE)


def write_characters():
    visemic.save(utterance(), "hero.glb")
    write_mouths(Path("mouths"))
    Image.new("RGB", (640, 480), "tan").save("body.png")


def write_footage():
    pictures, lips = filmed(0, syllables=5)
    sound, _ = soundfile.read("speech.wav", dtype="int16")
    write_points("labelled/take1.csv", lips)
    write_video("takes/take1.mp4", pictures, sound=sound)
    for name in ("take1.mp4", "take2.mp4"):
        shutil.copy("takes/take1.mp4", name)


def write_models():
    models = random_models(random := np.random.default_rng(0), [("strict", 2)] * 3)
    Path("hmmdefs").write_bytes(format_mmf(models))
    for name in ("bin.fea", "lips.fea"):
        write_frames(name, sample(models, [0, 1, 2, 0], random))


def write_talkers():
    quick = {"steps": 2, "hidden": 8, "audio_networks": 1, "phone_networks": 1}
    visemic.train("corpus", "anna", list_file="train.txt", method="triseme")
    visemic.train("corpus", "anna-hmm", list_file="train.txt", method="hmm")
    visemic.train("corpus", "anna-deep", list_file="train.txt", **quick)
    for stages in Path().glob("*.work"):
        shutil.rmtree(stages)
    assert run("pack corpus --list train.txt -o .".split()) == 0
    np.savetxt("generated/a.lip", np.ones((3, 26)))


@pytest.fixture(scope="session")
def built_desk(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("desk")):
        synthetic.make_corpus(Path("corpus"), count=12, sound=True)
        for name in ("corpus/lists", "takes", "labelled", "generated"):
            os.mkdir(name)
        for name, text in TEXTS.items():
            Path(name).write_text(text)
        write_speech()
        write_characters()
        write_footage()
        write_models()
        write_talkers()
    return folder


@pytest.fixture
def desk(built_desk, tmp_path, monkeypatch):
    """Work in a copy of those files."""
    shutil.copytree(built_desk, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
