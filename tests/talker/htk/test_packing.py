import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from visemic.formats.mlf import read_mlf
from visemic.formats.parameters import read_parameters
from visemic.formats.points import read_points
from visemic.mouth.contours import mouth_of
from visemic.talker.demo.synthetic import LAYOUT

RECIPE = Path(__file__).parents[3] / "tools/recipes/trisemes.sh"


def test_packed_features_unpack_to_the_recorded_lips(synthetic_corpus, cli):
    assert cli("pack", synthetic_corpus, "-o", "work").out == "26\n"
    np.savetxt("s000.lip", read_parameters("work/features/s000.htk").frames)
    assert cli("unpack", "s000.lip", "--coding", "work/coding.npz", "-o", "back").status == 0
    recorded = mouth_of(read_points(synthetic_corpus / "points/s000.csv"))
    back = read_points("back/s000.csv").at(recorded.times)
    assert np.sqrt(np.mean((back.values - recorded.values) ** 2)) < 0.2
    result = cli("unpack", "work/train.scp", "--coding", "work/coding.npz", "-o", "back")
    assert "expected lines of 26 numbers" in result.err


def test_upper_case_phones_are_not_mistaken_for_visemes(corpus, cli):
    for path in (corpus / "phones").iterdir():
        path.write_text(path.read_text().upper())
    cli("pack", corpus, "-o", ".")
    Path("a.lab").write_text("K\nB\nD\nAA1\nS\nsp\n")
    assert cli("HLEd", "-l", "*", "-i", "a.mlf", "visemes.led", "a.lab").status == 0
    assert [label.name for label in read_mlf("a.mlf")["*/a.lab"]] == list("BDCOCZ")


def test_the_recipe_generates_held_out_sentences_and_resumes(corpus, installed, tmp_path):
    (corpus / "lists").mkdir()
    (corpus / "lists/train-small.txt").write_text("".join(f"s{i:03d}\n" for i in range(23)))
    (corpus / "lists/test.txt").write_bytes(b"s023\r\n")
    command = ["sh", RECIPE, corpus, tmp_path / "out here"]

    def skipped_steps(**variables):
        environment = os.environ | variables
        return subprocess.check_output(command, env=environment, text=True).count(": unchanged")

    assert skipped_steps() == 0
    first = (tmp_path / "out here/points/s023.csv").read_bytes()
    (tmp_path / "bad.qs").write_text("QS")
    with pytest.raises(subprocess.CalledProcessError):
        skipped_steps(QUESTIONS=str(tmp_path / "bad.qs"))
    (tmp_path / "out here/points/s023.csv").write_text("cut short")
    assert skipped_steps() == 5  # the trees were never finished, and the result is damaged
    assert (tmp_path / "out here/points/s023.csv").read_bytes() == first
    recorded = mouth_of(read_points(corpus / "points/s023.csv"))
    made = read_points(tmp_path / "out here/points/s023.csv").at(recorded.times)
    assert np.corrcoef(LAYOUT.opening(made.values), LAYOUT.opening(recorded.values))[0, 1] > 0.8


def test_models_adapt_to_a_larger_face_from_two_sentences(corpus, installed, tmp_path):
    lists = {"TRAIN": range(20), "ADAPT": [20, 21], "TEST": [22]}
    for name, numbers in lists.items():
        (tmp_path / name).write_text("".join(f"s{number:03d}\n" for number in numbers))
    environment = os.environ | {name: str(tmp_path / name) for name in lists}
    subprocess.run([RECIPE, corpus, tmp_path / "old"], env=environment, check=True)
    for number in range(20, 23):
        header, *rows = (path := corpus / f"points/s{number:03d}.csv").read_text().splitlines()
        table = np.loadtxt(rows, delimiter=",")
        table[:, 1:] *= 2
        np.savetxt(path, table, "%.4f", ",", header=header, comments="")
    command = [RECIPE.with_name("new_face.sh"), tmp_path / "old", corpus, tmp_path / "new face"]
    subprocess.run(command, env=environment, check=True)
    recorded = mouth_of(read_points(corpus / "points/s022.csv"))
    old, new = (
        np.std(
            read_points(tmp_path / name / "points/s022.csv").at(recorded.times).values
            - recorded.values
        )
        for name in ("old", "new face")
    )
    assert new < old / 4


def test_the_htk_tools_read_a_clip_with_an_equals_sign_in_its_name(corpus, cli):
    for path in list(corpus.glob("*/s000.*")):
        path.rename(path.with_stem("take=1"))
    assert cli("pack", corpus, "-o", ".").status == 0
    assert cli("HList", "-z", "-S", "train.scp").status == 0
    assert Path("features/take%3D1.htk").is_file() and "*/take%3D1.lab" in read_mlf("phones.mlf")
    for path in list(corpus.glob("*/s001.*")):
        path.rename(path.with_stem("take%3D1"))
    assert "two clips need the name take%3D1" in cli("pack", corpus, "-o", ".").err


def test_the_recipe_names_the_lists_that_are_missing(synthetic_corpus, tmp_path):
    command = ["sh", RECIPE, synthetic_corpus, tmp_path / "out"]
    lists = {"TRAIN": "absent one", "TEST": "absent two"}
    result = subprocess.run(command, env=os.environ | lists, capture_output=True, text=True)
    assert "absent one. Set TRAIN" in result.stderr and "absent two. Set TEST" in result.stderr
    assert result.returncode == 1 and not (tmp_path / "out").exists()
