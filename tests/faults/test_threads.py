"""Threads change no result. `tools/sanitize.sh thread` looks here for races."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from dense_mlpg import STANDARD
from visemic._kernels import labels, tree
from visemic.arrays import Ragged
from visemic.hmm.mlpg import mlpg
from visemic.parallel.threads import thread_count
from workshop import COMMANDS, results


def assert_threads_change_nothing(monkeypatch, work):
    outcomes = []
    for threads in "14":
        monkeypatch.setenv("VISEMIC_THREADS", threads)
        outcomes.append(work())
    np.testing.assert_equal(*outcomes)


def outcome(tool, command):
    shutil.rmtree("out")
    os.mkdir("out")
    result = tool(command)
    assert result.status == 0, result.err
    return result.out, results()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_every_tool(tool, monkeypatch):
    for command in (command for command in COMMANDS if command.startswith("H")):
        command += " 0.lab" * 3 * command.startswith("HMGenS")
        assert_threads_change_nothing(monkeypatch, lambda c=command: outcome(tool, c))


def test_a_large_model_set_and_a_long_recording(tool, monkeypatch):
    soundfile.write("sound.wav", np.random.default_rng(0).normal(0, 0.1, 700_000), 8000)
    for command in [
        "HHEd -H hmm -w out/large split.hed list",
        "HERest -S train.scp -I phones.mlf -H large -M out list",
        "HCopy -C plp.cfg sound.wav out/a",
        "HCopy -C mcep.cfg sound.wav[0,40000] out/a",
    ]:
        Path("split.hed").write_text("MU 2000 {*.state[2-3].mix}\n")
        assert_threads_change_nothing(monkeypatch, lambda c=command: outcome(tool, c))
        shutil.copytree("out", ".", dirs_exist_ok=True)


def test_kernels_that_small_inputs_keep_on_one_thread(monkeypatch):
    rng = np.random.default_rng(0)
    means, names = rng.normal(size=(20_000, 6)), rng.integers(0, 5, (2, 1000, 8))
    said, heard = (Ragged.from_matrix(rows, np.int32) for rows in names)
    index = tree.NameIndex(map(str, range(300)))

    def work():
        distances, points = np.zeros((600, 600), np.float32), means[:600].T
        tree.add_gaussian_distances(points, points**2 + 1, 1.0, distances, thread_count())
        matches = index.match([f"*{number}*" for number in range(99)], thread_count())
        alignments = labels.align(said, heard, False, True, thread_count())
        return mlpg(means, np.ones(6), STANDARD), distances, matches, alignments

    assert_threads_change_nothing(monkeypatch, work)


@pytest.mark.parametrize(
    ("name", "value"),
    [("VISEMIC_SIMD", "sse9"), *(("VISEMIC_THREADS", v) for v in ["0", "-1", "two", "9" * 5000])],
    ids=lambda text: text[:16],
)
def test_a_bad_variable_is_named(tool, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    for command in ["HList 0.fea", "check corpus"]:
        result = tool(command)
        assert result.status and name in result.err
