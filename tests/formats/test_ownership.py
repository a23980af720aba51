import os
from pathlib import Path

import pytest

from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.files import shareable
from visemic.formats.ownership import RECORD, OwnOutputs, animation_outputs


@pytest.fixture(autouse=True)
def _corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("c/points")


def write(text, names="ab", command="track", reporter=None):
    with OwnOutputs("c", command, reporter) as outputs:
        for name in names:
            outputs.write(f"c/points/{name}", text)


def held():
    return {path.name: path.read_text() for path in Path("c/points").iterdir()}


def animate(path, text):
    with animation_outputs(Path(path).parent) as outputs:
        outputs.write(path, text)


def test_a_command_replaces_what_it_wrote_even_in_a_folder_that_was_moved():
    write("1")
    os.rename("c", "d")
    with OwnOutputs("d", "track") as outputs:
        outputs.write("d/points/a", "2")
    assert Path("d/points/a").read_text() == "2"


def test_a_changed_file_is_kept_and_named_every_time():
    write("1")
    Path("c/points/a").write_text("9")
    for text in "23":
        write(text, reporter=(notices := Notices()))
        assert held() == {"a": "9", "b": text}
        assert "points/a. Choose another output" in notices.said[0]


@pytest.mark.parametrize(("names", "reporter"), [("ab", None), ("a", Notices())])
def test_a_refusal_writes_nothing(names, reporter):
    Path("c/points/a").write_text("mine")
    with pytest.raises(VisemicError, match="points/a"):
        write("1", names, reporter=reporter)
    assert held() == {"a": "mine"} and os.listdir("c") == ["points"]


def test_another_commands_file_is_kept():
    write("1")
    with pytest.raises(VisemicError, match="visemic import replaces only"):
        OwnOutputs("c", "import").check(["c/points/a", "c/points/new"])


def test_an_unrecorded_file_is_adopted_only_if_it_is_what_would_be_written():
    write("1")
    Path("c", RECORD).write_bytes(b'["points/a", \xff\n7\n')
    with pytest.raises(VisemicError):
        write("2")
    write("1")
    write("2")
    assert held() == {"a": "2", "b": "2"}


def test_a_link_to_the_users_file_is_not_written_through():
    write("1")
    Path("better").write_text("mine")
    os.remove("c/points/a")
    os.symlink("../../better", "c/points/a")
    write("2", reporter=Notices())
    assert held() == {"a": "mine", "b": "2"}


@pytest.mark.parametrize("path", ["c/points/a", "link/a", "anna/talker.json", "anna/1-flat/a"])
def test_an_animation_replaces_only_animations_in_a_corpus_or_talker(path):
    os.makedirs("anna/1-flat")
    os.mkdir("c/audio")
    os.symlink("c/points", "link")
    for name in ("anna/talker.json", path):
        Path(name).write_text("mine")
    with pytest.raises(VisemicError, match="kept"):
        animate(path, "1")
    for text in "12":
        animate(path + ".csv", text)
    assert (Path(path).read_text(), Path(path + ".csv").read_text()) == ("mine", "2")


def test_elsewhere_an_animation_replaces_anything_and_leaves_no_record():
    Path("a.csv").write_text("mine")
    animate("a.csv", "1")
    assert Path("a.csv").read_text() == "1" and not Path(RECORD).exists()


def test_a_shareable_name_tells_nothing_above_the_working_folder(tmp_path):
    paths = [tmp_path / "c/a.wav", "c/a.wav", "../x/a.wav", "/home/anna/a.wav", tmp_path]
    assert list(map(shareable, paths)) == ["c/a.wav", "c/a.wav", "a.wav", "a.wav", tmp_path.name]
