"""A training that reuses stages must give the talker of one that does not."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import visemic
from visemic.errors import VisemicError
from visemic.report import Reporter
from visemic.talker import work
from visemic.talker.deep import training as deep
from visemic.talker.hmm import settings as hmm
from visemic.talker.triseme import settings as triseme

QUICK = {
    "triseme": {"passes": 1},
    "hmm": {"passes": 1, "components": 3, "rate": 100, "audio_mixtures": 2},
    "tmdn": {"components": 3, "hidden": 4, "warm_up": 1, "iterations": 2, "thinning": 20},
    "deep": {"components": 3, "hidden": 4, "dilations": [1], "steps": 2, "phone_networks": 1},
}
TRISEME = (
    "corpus features 1-flat 2-visemes 3-cloned 4-trisemes 5-tied 6-retrained 7-complete".split()
)


class Watcher(Reporter):
    """Interrupts, as Ctrl-C does, when training reports the progress `stop`."""

    def __init__(self, stop=None):
        self.stop, self.notices, self.reused, self.steps = stop, [], [], set()

    def notice(self, text):
        if text.startswith("unchanged"):
            self.reused = text.partition(": ")[2].split(", ")
        else:
            self.notices.append(text)

    def progress(self, step, done, total):
        self.steps.add(step)
        if (step, done) == self.stop:
            raise KeyboardInterrupt


def contents(folder):
    """Archives hold the time at which they were written, so their arrays are compared."""

    def content(path):
        if path.suffix != ".npz":
            return path.read_bytes()
        with np.load(path) as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): content(path) for path in files}


@pytest.fixture
def train(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("few.txt").write_text("".join(f"s{number:03d}\n" for number in range(6)))

    def call(method="triseme", output="anna", stop=None, **changes):
        watcher, choices = Watcher(stop), {"list_file": "few.txt"} | QUICK[method] | changes
        visemic.train(corpus, output, method=method, reporter=watcher, **choices)
        return watcher

    return call


def assert_as_if_fresh(train, *method, **changes):
    """Train again in place, and return the stages that were reused."""
    again, fresh = train(*method, **changes), train(*method, output="new", fresh=True, **changes)
    assert contents("anna") == contents("new")
    assert again.notices == fresh.notices and not fresh.reused
    return again.reused


@pytest.mark.parametrize(
    ("method", "stop", "last"),
    [
        ("triseme", ("Training", 4), "4-trisemes"),
        ("hmm", ("Analysing audio", 3), "corpus"),
        ("hmm", ("Training", 5), "05-audio-tied"),
        ("tmdn", ("Training the network", 1), "sound"),
    ],
)
def test_training_resumes_after_ctrl_c(train, method, stop, last):
    with pytest.raises(KeyboardInterrupt):
        train(method, stop=stop)
    assert not Path("anna").exists()
    assert assert_as_if_fresh(train, method)[-1] == last


def test_a_search_resumes_from_its_last_network(train, monkeypatch):
    grid = {"hidden": (3, 4), "mixtures": (1, 2), "context": (1,)}
    monkeypatch.setattr("visemic.talker.tmdn.training.GRID", grid)
    with pytest.raises(KeyboardInterrupt):
        train("tmdn", search=True, stop=("Training network 3 of 4", 1))
    assert assert_as_if_fresh(train, "tmdn", search=True)[2:] == ["network-3-1-1", "network-3-2-1"]
    assert assert_as_if_fresh(train, "tmdn", hidden=3, context=1)[2:] == ["network-3-1-1"]
    assert assert_as_if_fresh(train, "tmdn", weight_decay=1) == ["corpus", "sound"]
    assert assert_as_if_fresh(train, "tmdn", remove_gain=False) == ["corpus"]


def test_deep_resumes_from_its_finished_networks(train, monkeypatch):
    def failing(apprentices, name, trained=deep._trained):
        if name == "network-3":
            raise MemoryError
        return trained(apprentices, name)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setenv("VISEMIC_THREADS", "1")
        patch.setattr(deep, "_trained", failing)
        train("deep")
    examples = ["corpus", "sound", "phones"]
    assert assert_as_if_fresh(train, "deep") == [*examples, "network-1", "network-2"]
    assert assert_as_if_fresh(train, "deep", dropout=0.5) == examples
    assert assert_as_if_fresh(train, "deep", dropout=0.5, components=2) == ["corpus"]
    assert train("deep", dropout=0.5, seed=1).reused == []


def test_a_kill_within_a_stage_leaves_the_earlier_talker_and_the_finished_stages(train, corpus):
    train(variance_floor=0.5)
    earlier = contents("anna")
    script = """if True:
        import os, signal, sys, visemic
        from visemic.talker.htk import steps
        edit = steps.edit_files
        def killing(script, *others):
            edit(script, *others)
            if script.endswith("tie.hed"):
                os.kill(os.getpid(), signal.SIGKILL)
        steps.edit_files = killing
        visemic.train(sys.argv[1], "anna", method="triseme", list_file="few.txt", passes=1)"""
    assert subprocess.run([sys.executable, "-c", script, corpus]).returncode == -signal.SIGKILL
    assert contents("anna") == earlier
    assert assert_as_if_fresh(train) == TRISEME[:6]


@pytest.mark.parametrize(("method", "last"), [("triseme", "4-trisemes"), ("hmm", "04-triphones")])
def test_an_edited_question_file_repeats_only_the_trees_and_what_follows(train, method, last):
    Path("q.hed").write_text('QS "L" {Z-*,sil-*}\n')
    train(method, questions="q.hed")
    Path("q.hed").write_text('QS "R" {*+Z,*+sil}\n')
    assert assert_as_if_fresh(train, method, questions="q.hed")[-1] == last
    assert train(method, questions="q.hed").steps == {"Training"}  # no clip is read


LATER = {
    "triseme": {
        "accelerations": (True, "features"),
        "alignment_weight": (0.5, "features"),
        "variance_floor": (0.2, "features"),
        "passes": (2, "1-flat"),
        "follow_labels": (False, "3-cloned"),
        "threshold": (5, "4-trisemes"),
        "least_occupancy": (3, "4-trisemes"),
        "smooth": (False, "7-complete"),
        "fill": ("search", "7-complete"),
    },
    "hmm": {
        "lip_weight": (0.5, "features"),
        "variance_floor": (0.2, "features"),
        "passes": (2, "01-flat"),
        "follow_labels": (False, "03-cloned"),
        "least_occupancy": (3, "04-triphones"),
        "audio_penalty": (0.3, "04-triphones"),
        "lip_penalty": (0.1, "05-audio-tied"),
        "lip_mixtures": (2, "07-retrained"),
        "audio_mixtures": (1, "07-retrained"),
        **dict.fromkeys(("keep_features", "grammar_scale", "beam", "gain"), (1, "10-complete")),
    },
}


@pytest.mark.parametrize(("method", "module"), [("triseme", triseme), ("hmm", hmm)])
def test_a_setting_repeats_only_the_stages_that_depend_on_it(train, method, module):
    assert {*LATER[method], "questions", "dictionary"} >= set(module.AFTER_FEATURES)
    train(method)
    changes = {}
    for name, (value, last) in LATER[method].items():
        changes[name] = value
        assert train(method, **changes).reused[-1] == last, name
    assert assert_as_if_fresh(train, method, **changes)
    assert assert_as_if_fresh(train, method, states=2, **changes) == ["corpus"]


def test_a_changed_corpus_list_or_program_repeats_everything(train, corpus, monkeypatch):
    train()
    labels = corpus / "phones/s001.lab"
    before = labels.stat()
    labels.write_text(labels.read_text().replace(" p\n", " f\n").replace(" m\n", " s\n"))
    os.utime(labels, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert assert_as_if_fresh(train) == []
    Path("few.txt").write_text("s001\ns002\ns003\n")
    assert train().reused == []
    assert train(longest_gap=1).reused == []
    assert train(longest_gap=1).reused == TRISEME
    monkeypatch.setattr(work, "_program", lambda: "an upgrade")
    assert train(longest_gap=1).reused == []


def test_a_file_that_a_setting_names_is_an_input(train):
    train()
    table = Path(shutil.copy("anna/visemes.txt", "mine.txt"))
    train(visemes=table)
    table.write_text(table.read_text() + "\n")
    assert assert_as_if_fresh(train, visemes=table) == ["corpus"]


def test_damaged_work_is_done_again(train):
    train()
    Path("anna.work/talker/features/s002.htk").unlink()
    Path("anna.work/talker/2-visemes/models.mmf").write_text("")
    Path("anna.work/records/5-tied.npz").write_text("cut")
    reused = assert_as_if_fresh(train)
    assert set(TRISEME) - set(reused) == {"features", "2-visemes", "5-tied"}


def test_another_method_leaves_nothing_behind(train):
    train("hmm")
    assert assert_as_if_fresh(train) == []


def test_the_work_folder_is_never_shared_or_taken(train, monkeypatch):
    monkeypatch.setattr(work, "_LOCK_TRIES", 2)
    with (
        work.working_in(Path("anna.work"), None, False),
        pytest.raises(VisemicError, match="another training"),
    ):
        train()
    Path("mine.work/talker").mkdir(parents=True)
    with pytest.raises(VisemicError, match="other files have it"):
        train(output="mine")
    assert os.listdir("mine.work") == ["talker"]
