"""Training and tracking with the face mesh, on GRID's videos."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import visemic
from synthetic_video import write_video
from visemic.footage.faces.mesh import COLUMNS, LAYOUT
from visemic.footage.takes import observing
from visemic.formats.audio import read_audio
from visemic.formats.points import read_points
from visemic.formats.video import read_frames
from visemic.report import Recorder

QUICK = {"audio_networks": 0, "phone_networks": 0}
FLAGS = [word for name in QUICK for word in ("--set", f"{name}=0")]
NAME = "=take 1"


@pytest.fixture(scope="module")
def grid(shared):
    return sorted((shared / "data/grid-s1/video").iterdir())


@pytest.fixture(scope="module")
def studio(grid, tmp_path_factory):
    """One take of three sentences, whose lips are 200 ms late, and one without sound."""
    folder = tmp_path_factory.mktemp("studio")
    (folder / "takes").mkdir()
    pictures = np.array([frame.picture(288) for video in grid[:3] for frame in read_frames(video)])
    sounds = [np.pad(read_audio(video, 16000), (0, 2000))[:48000] for video in grid[:3]]
    sound, times = np.hstack(sounds).astype(np.int16), np.arange(len(pictures)) / 25 + 0.2
    write_video(folder / "takes" / f"{NAME}.mov", pictures, times, sound)
    write_video(folder / "takes/mute.mp4", pictures[:3])
    visemic.train(folder / "takes", folder / "anna", reporter=(said := Recorder(False)), **QUICK)
    return folder, [text for _, text in said.messages]


@pytest.fixture
def again(studio, cli, monkeypatch):
    """Train in a copy, where no video may be watched again."""
    shutil.copytree(studio[0], ".", dirs_exist_ok=True)
    monkeypatch.setattr(observing, "observe", None)
    return lambda *words: cli("train", f"takes/{NAME}.mov", "-o", "anna", *words)


def test_one_take_becomes_a_corpus_and_a_talker_without_pictures(studio):
    folder, notices = studio
    corpus, talker = folder / "anna.corpus", visemic.load(folder / "anna")
    assert any("mute.mp4" in notice and "no sound" in notice for notice in notices)
    (row,) = csv.DictReader((corpus / "takes.csv").read_text().splitlines())
    assert row["video"] == f"'{NAME}" and abs(int(row["lips_late_ms"]) - 200) <= 40
    assert float(row["kept_seconds"]) > 8.3
    assert {name.partition("~")[0] for name in talker.manifest.clips} == {NAME}
    assert (corpus / "lists/held-out.txt").read_text() == f'"{NAME}-end"\n'
    summary = (corpus / "summary.txt").read_text()
    assert "The built-in talker: opening 0." in summary and str(folder) not in summary
    assert {path.suffix for path in talker.folder.glob("[!.]*")} <= {
        ".json",
        ".npz",
        ".toml",
        ".txt",
    }


def test_training_again_resumes_and_keeps_edits(again):
    assert again(*FLAGS).status == 0
    result = again(*FLAGS)
    assert "unchanged since the last training: corpus" in result.err
    assert result.out.endswith("Watch them in anna.corpus/held-out.html.\n")
    points = Path("anna.corpus/points", f"{NAME}.csv")
    points.write_text(edited := points.read_text() + "\n")
    result = again(*FLAGS)
    assert result.status == 0 and f"points/{NAME}.csv" in result.err
    assert points.read_text() == edited


def test_phones_are_recognised_unless_there_is_a_transcript(again):
    pytest.importorskip("pocketsphinx")
    Path("takes", f"{NAME}.txt").write_text("こんにちは")
    result = again("--method", "triseme")
    assert result.status == 0 and f"transcript of {NAME} is not used" in result.err
    assert Path("anna.corpus/phones", f"{NAME}.lab").exists()
    assert not Path("anna.corpus/words").exists()
    words = "bin blue in l five again, bin blue with g two please, bin blue with g zero now"
    Path("takes", f"{NAME}.txt").write_text(words)
    assert again(*FLAGS).status == 0
    assert "five" in Path("anna.corpus/words", f"{NAME}.lab").read_text()
    assert "now" in Path("anna.corpus/words", f"{NAME}-end.lab").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("blank.mov", "Kept 0.0 s of 0.1 s. Left out: no face 0.1 s. Give videos"),
        ("blank.mov lost.mp4", "there is no lost.mp4"),
        ("blank.mov --list names", "--list and --valid name the clips of a corpus"),
        ("blank.mov --set nonsense=1", "there is no setting nonsense"),
        ("blank.mov --set paths=1", "there is no setting paths"),
        ("empty blank.mov", "there are no videos"),
        ("empty --same-person", "--same-person goes with videos"),
    ],
)
def test_refusals_make_no_talker(cli, words, message):
    Path("empty").mkdir()
    write_video("blank.mov", np.zeros((3, 64, 64, 3), np.uint8), sound=np.zeros(1600, np.int16))
    result = cli("train", *words.split(), "-o", "anna")
    assert result.status == 1 and message in result.err and not Path("anna").exists()


def test_tracking_needs_no_labels_and_takes_corrections(grid, cli):
    wanted = read_points(grid[0].parents[1] / f"points/{grid[0].stem}.csv")
    lips = wanted.values[10, : len(LAYOUT.columns)] + 5
    row = ",".join([grid[0].stem, "0.4", *map(str, lips)])
    Path("fix.csv").write_text(f"video,time,{','.join(LAYOUT.columns)}\n{row}\n")
    result = cli("track", grid[0], "--corrections", "fix.csv", "-o", "out")
    assert "Tracked 75 frames: 0 doubtful" in result.out and not Path("out/tracker.npz").exists()
    found = read_points(f"out/points/{grid[0].stem}.csv")
    wanted.values[10, : len(lips)] = lips
    assert found.columns == COLUMNS and np.abs(found.values - wanted.values).mean(1).max() < 0.5


def test_the_page_plays_the_video_beside_the_mouths(studio, page):
    page.goto((studio[0] / "anna.corpus/held-out.html").as_uri())
    assert page.locator("canvas").count() == 2
    page.click("#play")
    page.wait_for_function("document.querySelector('video').currentTime > 0.2")
    page.click("#play")
    assert float(page.input_value("#scrub")) > 0.1
    assert page.evaluate("document.querySelector('video').videoWidth") > 0
