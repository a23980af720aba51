"""What people edit in a talker is neither lost nor ignored, and damage is called damage."""

import os
import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

import visemic
from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.mouth.contours import mouth_of
from visemic.talker.corpus import Corpus
from visemic.talker.demo.synthetic import make_corpus
from visemic.talker.triseme.gaps import fill_unseen
from workshop import results

STORED = Path(__file__).parents[1] / "stored"
QUICK = {"method": "triseme", "passes": 1}
QUESTION = 'QS "MINE" {D-*}\n'
SAY = [("sil", 0, 0.3), ("m", 0.3, 0.45), ("aa", 0.45, 0.8), ("sil", 0.8, 1.1)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keeping")
    make_corpus(folder / "corpus", count=3, sound=True)
    visemic.train(folder / "corpus", folder / "anna", **QUICK)
    visemic.train(folder / "corpus", folder / "ben", method="hmm", passes=1, audio_mixtures=1)
    return folder


@pytest.fixture(autouse=True)
def _copies(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, ignore=shutil.ignore_patterns("*.work"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def edit(path, old, new):
    text, count = re.subn(old, new, Path(path).read_text(), count=1, flags=re.M)
    assert count
    Path(path).write_text(text)


def lips(talker):
    return visemic.load(talker).animate(SAY).motion.values


@pytest.mark.parametrize("name", ["settings.toml", "questions.hed", "visemes.txt", "tie.hed"])
def test_training_keeps_an_edited_file_and_says_how_to_go_on(name):
    edit(f"anna/{name}", r"\Z", "\n")
    before = results("anna")
    with pytest.raises(VisemicError, match=f"changed: {name}. Choose another output.*give it as"):
        visemic.train("corpus", "anna", **QUICK)
    assert results("anna") == before and not Path("anna.work").exists()


def test_edits_that_are_given_to_training_are_used_and_stay_protected():
    edit("anna/settings.toml", "^threshold = .*", "threshold = 7.0  # my choice")
    edit("anna/questions.hed", r"\Z", QUESTION)
    given = {"settings": "anna/settings.toml", "questions": "anna/questions.hed"}
    visemic.train("corpus", "anna", **given)
    script = Path("anna/tie.hed").read_text()
    assert QUESTION in script and "TB 7 " in script
    assert "my choice" in Path("anna/settings.toml.edited").read_text()
    with pytest.raises(VisemicError, match=r"changed: questions\.hed\. "):
        visemic.train("corpus", "anna", **QUICK)
    visemic.train("corpus", "anna", settings="anna/settings.toml", threshold=9)
    assert QUESTION in Path("anna/tie.hed").read_text()


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_earlier_releases_talker_is_kept_with_its_edits(release):
    with tarfile.open(STORED / f"{release}.tar.xz") as archive:
        archive.extractall(members=[m for m in archive if m.name[:3] == "hmm"], filter="data")
    edit("hmm/settings.toml", "^gain = .*", "gain = 1.37")
    visemic.train("corpus", "hmm", reporter=(notices := Notices()), **QUICK)
    assert visemic.load("hmm.earlier").method.settings.gain == 1.37
    assert re.search("kept as hmm.earlier.*settings.toml", notices.said[-1])
    assert not Path("hmm/dict").exists()


def test_the_edits_that_the_manual_invites_take_effect():
    before = lips("anna"), lips("ben")
    edit("anna/visemes.txt", r"^(D +p b) m", r"\1")
    edit("anna/visemes.txt", r"^(O +aa)", r"\1 m")
    edit("ben/settings.toml", "^gain = .*", "gain = 1.37")
    for path in (Path("ben/settings.toml"), Path("anna/visemes.list")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert not np.allclose(lips("anna"), before[0]) and not np.allclose(lips("ben"), before[1])


def everything(talker):
    """Use each file that a talker reads."""
    talker = visemic.load(talker)
    if talker.manifest.method == "hmm":
        made = [talker.animate("corpus/audio/s000.wav", voice="own").motion]
    else:
        made = [fill_unseen(talker, Corpus("corpus").read("s000"))[0]]
    return np.concatenate([motion.values for motion in [*made, talker.animate(SAY).motion]])


@pytest.mark.parametrize(
    "name",
    [f"anna/{name}" for name in "visemes.list tied.list seen.list visemes.txt coding.npz".split()]
    + ["anna/settings.toml", "anna/talker.json", "anna/7-complete/models.mmf"]
    + [f"ben/{name}" for name in "tied.list bigram lips.trees audio.trees".split()],
)
def test_a_file_that_was_cut_short_or_lost_is_called_damaged(name):
    whole, talker = Path(name).read_bytes(), name.split("/")[0]
    half = len(whole) // 2
    for end in {half, whole.rfind(b"\n", 0, half) + 1, 0}:
        Path(name).write_bytes(whole[:end])
        with pytest.raises(VisemicError, match="damaged"):
            everything(talker)
    os.remove(name)
    with pytest.raises(VisemicError, match=r"damaged|it has no talker\.json"):
        everything(talker)


def test_a_talker_holds_no_absolute_path_and_its_settings_still_find_their_files(tmp_path):
    Path("corpus/points/s002.csv").write_text("junk")
    Path("mine.hed").write_text(QUESTION)
    table = shutil.copy("anna/visemes.txt", tmp_path / "table")
    files = {"questions": tmp_path / "mine.hed", "visemes": table}
    visemic.train(tmp_path / "corpus", tmp_path / "new", **files, **QUICK)
    paths = [path for path in Path("new").rglob("*") if path.is_file()]
    assert [path for path in paths if bytes(tmp_path) in path.read_bytes()] == []
    assert " points/s002.csv" in Path("new/cleaning.txt").read_text()
    Path("questions.hed").write_text("not these")
    visemic.train("corpus", "again", settings="new/settings.toml")
    assert Path("again/questions.hed").read_text() == QUESTION


def test_an_outlier_is_listed_with_the_other_faults_even_when_stages_are_skipped():
    make_corpus(Path("corpus"), count=9, sound=True)
    points = mouth_of(read_points("corpus/points/s005.csv"))
    write_points("corpus/points/s005.csv", points._replace(values=points.values * 1.5))
    for _ in range(2):
        settings = {"method": "hmm", "passes": 1, "audio_mixtures": 1, "rate": 50}
        talker = visemic.train("corpus", "new", reporter=(notices := Notices()), **settings)
        assert re.search("s005 +outlier +left out", Path("new/cleaning.txt").read_text())
        assert "left out (outlier): s005" in notices.said and "s005" not in talker.manifest.clips
