"""A corpus is read in passes, on every core, and only its names and labels stay in memory."""

import os
import tracemalloc
from functools import partial

import numpy as np
import pytest

import visemic
from visemic.errors import VisemicError
from visemic.formats.points import read_points, write_points
from visemic.parallel import passes
from visemic.parallel.spill import Lazy, Spill, spilled
from visemic.talker.corpus import covariance as spread
from visemic.talker.htk import steps
from visemic.talker.htk.packing import pack

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

QUICK = {"passes": 1, "states": 1, "fresh": True}
JOBS = {
    "check": lambda corpus, _: visemic.check(corpus),
    "pack": pack,
    "triseme": partial(visemic.train, method="triseme", **QUICK),
    "hmm": partial(visemic.train, method="hmm", head_movement="pca", mean_reach=2, **QUICK),
}


def repeated(source, folder, copies):
    """Link the first eight clips under several names."""
    for part in ("points", "phones", "audio"):
        (folder / part).mkdir(parents=True)
        for path in sorted((source / part).iterdir())[:8]:
            for copy in range(copies):
                (folder / part / f"{copy}{path.name}").symlink_to(path)
    return folder


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("job", JOBS)
def test_memory_grows_only_by_names_and_labels(synthetic_corpus, tmp_path, monkeypatch, job):
    """One of these clips has over 50 kB of points, and as much again of features."""
    monkeypatch.setenv("VISEMIC_THREADS", "1")
    monkeypatch.setattr(passes, "_CLIPS_IN_A_SHARD", 4)  # so that a few clips fill each store
    monkeypatch.setattr(spread, "_BATCH_FRAMES", 100)
    monkeypatch.setattr(steps, "_KEPT_BYTES", 0)
    monkeypatch.setattr(steps.FeatureLoader.batches, "__defaults__", (1,))
    few, many = (
        partial(JOBS[job], repeated(synthetic_corpus, tmp_path / f"{n}", n), tmp_path / f"out{n}")
        for n in (2, 10)
    )
    few()  # for its imports
    assert (peak_bytes(many) - peak_bytes(few)) / 64 < 8000


@pytest.mark.parametrize("job", ["triseme", "hmm"])
def test_the_number_of_processes_changes_no_byte(corpus, tmp_path, monkeypatch, job):
    monkeypatch.setattr(passes, "_CLIPS_IN_A_SHARD", 3)
    motion = read_points(corpus / "points/s004.csv")
    motion.values[35:45] = np.nan
    write_points(corpus / "points/s004.csv", motion)
    made, forks, fork = [], [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())
    for threads in "13":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        folder = JOBS[job](corpus, tmp_path / threads).folder
        made.append([p.read_bytes() for p in [*sorted(folder.glob("*/*")), folder / "talker.json"]])
        assert bool(forks) == (threads == "3")
    assert made[0] == made[1]


def test_only_methods_that_listen_decode_the_audio(corpus, tmp_path):
    import soundfile

    sound = corpus / "audio/s001.flac"
    soundfile.write(sound, *soundfile.read(sound.with_suffix(".wav")))
    sound.with_suffix(".wav").unlink()
    os.truncate(sound, sound.stat().st_size // 2)
    (corpus / "audio/s002.wav").write_text("not sound")
    unreadable = [f.name for f in visemic.check(corpus).cleaned.findings if f.kind == "unreadable"]
    assert unreadable == ["s001", "s002"]
    for job, kept in ("triseme", ("s000", "s001", "s003")), ("hmm", ("s000", "s003", "s004")):
        assert JOBS[job](corpus, tmp_path / job).manifest.clips[:3] == kept


def test_forks_share_a_spill_that_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("VISEMIC_THREADS", "4")
    spill = Spill(tmp_path / "not/yet/made")
    places = passes.each(lambda size: spill.put(np.full(size * 50, size)), range(300))
    assert [(len(a) // 50, *set(a)) for a in Lazy(spill.get, places)[1:]] == [
        (size, size) for size in range(1, 300)
    ]
    assert not list(tmp_path.iterdir())


def test_a_spill_that_cannot_be_made_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    with pytest.raises(VisemicError, match=r"gone.*temporary file.*TMPDIR"):
        spilled([1], None)


def test_an_item_may_be_longer_than_one_read(monkeypatch):
    pread = os.pread
    monkeypatch.setattr(os, "pread", lambda file, size, start: pread(file, min(size, 100), start))
    monkeypatch.setattr("visemic.parallel.spill._LONGEST_READ", 100)
    items = [list(range(500)), "short", bytes(1000)]
    assert list(spilled(items, None)) == items
