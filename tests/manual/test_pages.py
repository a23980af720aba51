"""The manual's commands and code run as they stand in the Markdown."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import visemic
from manual_pages import PAGES, PROJECT, tokens
from visemic.formats.points import read_points
from visemic.mouth.contours import mouth_of
from visemic.talker.demo.synthetic import LAYOUT

NEEDS_A_CLUSTER = "dask_jobqueue"


def blocks(page, language):
    return [token.content for token in tokens(page) if token.info == language]


def run_python(page):
    """A page's blocks make one program."""
    names = {"visemic": visemic}
    for block in blocks(page, "python"):
        if NEEDS_A_CLUSTER not in block:
            exec(compile(block, page, "exec"), names)


def outline(text):
    """Return lines without their spacing and numbers, which may differ between machines."""
    return [re.sub(r"\d+(\.\d+)?", "0", " ".join(line.split())) for line in text.splitlines()]


def follow(page):
    """Run a page's `sh` blocks in one shell. They must print what its `text` blocks show."""
    Path("tools").symlink_to(PROJECT / "tools")
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks(page, "sh"))], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    printed = outline(done.stdout + done.stderr)
    assert [line for line in outline("".join(blocks(page, "text"))) if line not in printed] == []
    return done.stdout


def opening_r(generated, tracked):
    tracked = mouth_of(read_points(tracked))
    made = read_points(generated).at(tracked.times)
    return np.corrcoef(LAYOUT.opening(made.values), LAYOUT.opening(tracked.values))[0, 1]


def test_the_tutorial(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/tutorial.md")
    monkeypatch.chdir("tutorial")
    run_python("docs/tutorial.md")
    assert opening_r("points/s050.csv", "corpus/points/s050.csv") > 0.8
    assert re.search("A.*F.*G", Path("move.tsv").read_text(), re.S)  # m, uw, v
    assert Path("s050.html").is_file()


def test_the_htk_tutorial(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second, *_ = re.findall(r"per frame = (\S+)", follow("docs/htk-tutorial.md"))
    assert float(first) < float(second)
    monkeypatch.chdir("htk-tutorial")
    assert Path("s050.html").is_file()
    for folder in ("points", "scripted/points"):
        assert opening_r(f"{folder}/s050.csv", "corpus/points/s050.csv") > 0.9


def test_the_guide(installed, shared, tmp_path, monkeypatch):
    """It needs a real face, so its takes are GRID's."""
    monkeypatch.chdir(tmp_path)
    Path("takes").mkdir()
    for number, video in enumerate(sorted((shared / "data/grid-s1/video").iterdir())[:3], 1):
        shutil.copy(video, f"takes/take{number}.mp4")
    shutil.copy(shared / f"data/grid-s1/audio/{video.stem}.flac", "line.wav")
    follow("docs/guide.md")
    assert Path("anna.corpus/lists/held-out.txt").read_text() == "take3\n"
    assert "data:audio" in Path("line.html").read_text() and Path("line.mp4").is_file()


def test_editing_a_question_set(installed, desk):
    follow("docs/questions.md")
    assert "L_Lips" in Path("trial/trees").read_text()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") and page != "docs/tutorial.md"]
)
def test_the_python_examples_run(desk, page):
    run_python(page)
