"""recipe.sh, run with the HTK commands, makes every file again just as training did."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import visemic
from visemic.talker.demo.synthetic import make_corpus
from workshop import results

CASES = {
    "triseme": {"method": "triseme", "threshold": 20},
    "triseme, paper": {"method": "triseme", "preset": "paper", "accelerations": True},
    "hmm": {"method": "hmm", "audio_mixtures": 2, "lip_mixtures": 1, "follow_labels": False},
}


def run_recipe(folder):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "capture_output": True}
    return subprocess.run("./recipe.sh", text=True, **options)


@pytest.mark.parametrize("case", CASES)
def test_the_recipe_reproduces_its_talker_byte_for_byte(tmp_path, case):
    make_corpus(tmp_path / "corpus", count=6, sound=case == "hmm")
    folder = visemic.train(tmp_path / "corpus", tmp_path / "a b", passes=2, **CASES[case]).folder
    trained = results(folder)
    for stage in folder.glob("[0-9]*-*"):
        if case != "hmm":  # HTK's own tools cannot read HTS's dialect
            assert b"MSDINFO" not in (stage / "models.mmf").read_bytes()
        shutil.rmtree(stage)
    for made in [*folder.glob("*trees"), folder / "tied.list", folder / "statistics"]:
        made.unlink()
    ran = run_recipe(folder)
    assert ran.returncode == 0, ran.stderr
    assert [name for name, data in results(folder).items() if trained.pop(name) != data] == []
    assert not trained
    if case == "hmm":
        assert not os.path.lexists(folder / "features")
        ran = run_recipe(shutil.copytree(folder, tmp_path / "moved"))
        assert ran.returncode and "keep_features" in ran.stderr
