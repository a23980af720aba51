import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import visemic
from synthetic_video import distances, filmed, write_video
from visemic.formats.points import read_points, write_points
from visemic.talker.demo.synthetic import LAYOUT

HOSTILE = '=b, "<script>'


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """`a` is labelled in part. The other has twice the resolution, sound and a blank frame."""
    folder = tmp_path_factory.mktemp("studio")
    pictures, lips = filmed(0, syllables=8)
    write_video(folder / "a.mp4", pictures)
    write_points(folder / "a.csv", lips._replace(times=lips.times[::2], values=lips.values[::2]))
    pictures, lips = filmed(1)
    pictures[6] = 128
    other = folder / f"{HOSTILE}.mov"
    write_video(other, pictures.repeat(2, 1).repeat(2, 2), sound=np.ones(20_000, np.int16))
    clips = visemic.track([folder / "a.mp4", other], folder / "out", labels=folder, audio=True)
    return folder, other, 2 * lips.values, clips


def corrections(name, time, values):
    cells = ['"' + name.replace('"', '""') + '"', str(time), *map(str, values)]
    return f"video,time,{','.join(LAYOUT.columns)}\n{','.join(cells)}\n"


def test_the_result_is_the_start_of_a_corpus(studio):
    folder, _, true, clips = studio
    found = read_points(folder / "out/points" / f"{HOSTILE}.csv")
    np.testing.assert_allclose(found.times, np.arange(len(true)) / 30, atol=1e-4)
    np.testing.assert_allclose(found.values, clips[HOSTILE].lips.values)
    assert np.flatnonzero(~found.tracked).tolist() == [6]
    assert np.nanmean(distances(found.values, true)) < 1
    assert '<script>",0.20000,inf' in (folder / "out/doubtful.csv").read_text()
    assert soundfile.info(folder / "out/audio" / f"{HOSTILE}.wav").frames == 20_000
    assert len(visemic.check(folder / "out").cleaned.clips) >= 2


def test_a_stored_tracker_repeats_itself_and_takes_corrections(studio, cli):
    folder, video, true, clips = studio
    Path("fix.csv").write_text(corrections(HOSTILE, 0.2, true[6]))
    stored = folder / "out/tracker.npz"
    result = cli("track", video, "--tracker", stored, "--corrections", "fix.csv", "-o", "again")
    assert result.status == 0 and "of which 0 lost" in result.out
    wanted = clips[HOSTILE].lips.values.copy()
    wanted[6] = true[6]
    np.testing.assert_allclose(read_points(f"again/points/{HOSTILE}.csv").values, wanted, atol=0.01)


def test_corrections_overrule_labels_in_training(studio, cli):
    folder = studio[0]
    labels = read_points(folder / "a.csv")
    write_points("a.csv", labels._replace(values=labels.values[:10], times=labels.times[:10]))
    Path("fix.csv").write_text(corrections("a", 0, [np.nan] * 80))
    arguments = ["track", folder / "a.mp4", "--labels", "a.csv", "--corrections", "fix.csv"]
    assert "only 9 frames" in cli(*arguments, "-o", "out").err
    Path("more.csv").write_text(corrections("a", labels.times[20], labels.values[20]))
    result = cli(*arguments, "--corrections", "more.csv", "--method", "eigenpoints", "-o", "out")
    assert result.status == 0
    found = read_points("out/points/a.csv")
    assert not found.tracked[0] and (found.values[40] == labels.values[20]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method predictors", "nothing to learn the face from"),
        ("--labels a.csv --tracker t.npz", "not trained again"),
        ("--labels a.csv --method magic", "Choose from predictors, eigenpoints"),
        ("--labels .. ", "no labels match a video"),
        ("--labels small", r"is not inside the 192 x 160 picture"),
        ("--labels late", "but the last frame is at"),
        ("--labels out/points", "would replace this input"),
        ("--labels a.csv --corrections fix.csv", "no video is called aa (nearest: a)"),
        ("--tracker a.csv", "the tracker is missing or damaged"),
        ("--tracker bent.npz", "the tracker is missing or damaged"),
        ("--tracker newer.npz", "has format 2"),
        ("b.mp4 c.mp4 --labels a.csv", "there is no b.mp4, c.mp4"),
    ],
)
def test_refusals_write_nothing(studio, cli, arguments, message):
    labels = read_points(studio[0] / "a.csv")
    for folder, changed in {
        ".": labels,
        "out/points": labels,
        "small": labels._replace(values=labels.values / 192),
        "late": labels._replace(times=labels.times + 2),
    }.items():
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_points(f"{folder}/a.csv", changed)
    Path("fix.csv").write_text(corrections("aa", 0, labels.values[0]))
    with np.load(studio[0] / "out/tracker.npz") as arrays:
        np.savez("bent.npz", **{**arrays, "step1_weights": np.zeros((3, 3))})
    np.savez("newer.npz", format=2)
    result = cli("track", studio[0] / "a.mp4", *arguments.split(), "-o", "out")
    assert result.status == 1 and message in result.err
    assert sorted(path.name for path in Path("out").rglob("*")) == ["a.csv", "points"]


def test_tracking_again_keeps_corrected_points_and_substituted_audio(studio, cli):
    folder, video, _, _ = studio
    shutil.copytree(folder / "out", "out")
    mine = [Path("out/points", f"{HOSTILE}.csv"), Path("out/audio", f"{HOSTILE}.wav")]
    for path in mine:
        path.write_text("mine")
    result = cli("track", video, "--tracker", "out/tracker.npz", "--audio", "-o", "out")
    assert result.status == 0 and all(
        f"{path.parent.name}/{path.name}" in result.err for path in mine
    )
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert Path("out/review.html").read_text() != (folder / "out/review.html").read_text()
