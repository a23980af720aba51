"""Every writing command is killed, stopped, starved of room and robbed of its folder."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from workshop import WRITERS, forked, is_refusal, results

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

EARLIER = b"an earlier result"
MAIN = [sys.executable, "-m", "visemic"]


def at_step(step, action):
    """Act just before the process opens a file to write, or renames one, for the nth time."""
    steps = count()

    def hook(event, arguments):
        is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_writing or event == "os.rename") and next(steps) == step:
            action()

    sys.addaudithook(hook)


class Writer:
    """A command whose outputs exist already, with other contents."""

    def __init__(self, command, tool):
        self.command = command
        assert tool(command).status == 0
        self.new = results()
        self.old = dict.fromkeys(self.new, EARLIER)
        self.reset()

    def reset(self):
        for path, content in self.old.items():
            Path(path).write_bytes(content)

    def steps(self, chance):
        """Every file is opened and then renamed, so these steps are all reached."""
        steps = range(2 * len(self.new))
        return chance.sample(steps, min(len(steps), 3))

    def assert_each_file_is_whole(self):
        found = results()
        assert found.keys() == self.new.keys()
        assert all(found[path] in (self.new[path], EARLIER) for path in found)


@pytest.fixture(params=WRITERS)
def writer(request, tool):
    return Writer(request.param, tool)


def drafts():
    return list(Path("out").rglob(".*"))


def test_every_writer_under_every_fault(writer, chance):
    """One test, since making the workshop and the first result costs as much as the faults."""
    for fault in (full_disk, ctrl_c, killed_in_a_write, killed_between_writes, folder_removed):
        writer.reset()
        fault(writer, chance)


def room_short_of(writer, chance):
    return chance.randrange(max(map(len, writer.new.values())))


def full_disk(writer, chance):
    status, errors = forked(writer.command, lambda: None, FSIZE=room_short_of(writer, chance))
    assert is_refusal(status, errors) and "File too large" in errors and "out" in errors, errors
    assert results() == writer.old and not drafts()


def ctrl_c(writer, chance):
    for step in writer.steps(chance):
        writer.reset()
        interrupt = partial(signal.raise_signal, signal.SIGINT)
        assert "KeyboardInterrupt" in forked(writer.command, partial(at_step, step, interrupt))[1]
        assert results() in (writer.old, writer.new) and not drafts()


def killed_in_a_write(writer, chance):
    fatal = partial(signal.signal, signal.SIGXFSZ, signal.SIG_DFL)
    assert forked(writer.command, fatal, FSIZE=room_short_of(writer, chance))[0]
    assert results() == writer.old


def killed_between_writes(writer, chance):
    for step in writer.steps(chance):
        writer.reset()
        kill = partial(signal.raise_signal, signal.SIGKILL)
        assert forked(writer.command, partial(at_step, step, kill))[0]
        writer.assert_each_file_is_whole()
    assert forked(writer.command, lambda: None)[0] == 0
    assert results() == writer.new


def folder_removed(writer, chance):
    remove = partial(shutil.rmtree, "out")
    status, errors = forked(writer.command, partial(at_step, writer.steps(chance)[0], remove))
    assert is_refusal(status, errors) and "out" in errors, errors
    assert not results()


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """HCopy's children would each count steps of their own."""
    monkeypatch.setenv("VISEMIC_THREADS", "1")


def test_a_killed_shard_neither_counts_nor_goes_unnoticed(tool):
    shard = "HERest -H hmm -I phones.mlf -M out -p {0} list {0}.fea".format
    assert tool(shard(1)).status == tool(shard(3)).status == 0
    forked(shard(2), partial(signal.signal, signal.SIGXFSZ, signal.SIG_DFL), FSIZE=100)
    assert drafts()
    merge = "HERest -H hmm -p 0 list " + " ".join(results())
    result = tool(merge)
    assert result.status == 0 and "no file was given for shards 2" in result.err


def test_only_models_that_replace_their_source_are_synced(tool, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    for flags, syncs in [("-M out", 0), ("-M out", 0), ("", 1), ("-M .", 2)]:
        assert tool(f"HERest -S train.scp -I phones.mlf -H hmm {flags} list").status == 0
        assert len(synced) == syncs


def test_a_name_too_long_publishes_nothing(tool):
    Path("long.mlf").write_text(f'#!MLF!#\n"*/a.lab"\na\n.\n"*/{"b" * 300}.lab"\nb\n.\n')
    assert "too long" in tool("HLEd -l out none long.mlf").err
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "HVite -H hmm -w net -l out dict list 0.fea other/0.fea",
        "HLEd -l out none 0.lab other/0.lab",
        "unpack 0.lip other/0.lip --coding talker/coding.npz -o out",
    ],
)
def test_one_result_does_not_silently_replace_another(tool, command):
    os.symlink(".", "other")
    result = tool(command)
    assert result.status and "out/0." in result.err and not results()


def test_training_never_replaces_its_own_corpus(tool):
    shutil.move("corpus", "talker")
    before = results("talker")
    assert "corpus is in the folder" in tool("train talker/corpus -o talker").err
    assert results("talker") == before


def test_files_put_in_the_output_during_training_are_kept(tool):
    note = partial(Path("out/notes").write_text, "mine")
    status, errors = forked("train corpus --method triseme -o out", partial(at_step, 5, note))
    assert status == 1 and "holds other files" in errors
    assert results() == {"out/notes": b"mine"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_removes_drafts_and_kills_the_command(tool, number):
    os.mkfifo("pipe")
    command = [*MAIN, "HCopy", "0.fea", "out/a", "pipe", "out/b"]
    default = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=default) as process:
        with open("pipe", "wb"):
            assert drafts()
            process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", -number)
    assert not list(Path("out").iterdir())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_standard_output(tool):
    with open("/dev/full", "w") as full:
        result = subprocess.run([*MAIN, "HList", "0.fea"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode and b"No space left" in result.stderr
    assert b"Traceback" not in result.stderr
