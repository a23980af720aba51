"""Every writing command is killed, stopped, starved of room and robbed of its folder."""

import hashlib
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import visemic
from visemic.cli.main import COMMANDS, HTK_TOOLS
from visemic.formats.folders import CONTENTS, recover
from visemic.formats.ownership import RECORD
from visemic.present import web
from visemic.talker.demo import recipe as demo
from workshop import WRITERS, forked, is_refusal, results

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

EARLIER = b"an earlier result"
MAIN = [sys.executable, "-m", "visemic"]


READ_ONLY = {"HList", "HResults", "HSGen", "check", "live", "run"}
NEVER_REPLACING = ("study create", "mapping", "questions")
WHOLE_FOLDERS = ("train", "demo")
KEEPING_EDITS = (*WHOLE_FOLDERS, "pack", "import", "track", "align", "evaluate", "study report")


def is_step(event, arguments):
    is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    return bool(is_writing) or event in ("os.rename", "os.link")


def at_step(step, action):
    """Act just before the process opens a file to write, or renames one, for the nth time."""
    steps = count()

    def hook(event, arguments):
        if is_step(event, arguments) and next(steps) == step:
            action()

    sys.addaudithook(hook)


def mark_steps():
    sys.addaudithook(
        lambda *event: is_step(*event) and print(end="\0", file=sys.stderr, flush=True)
    )


def claiming_earlier(record):
    """Return a record of checksums by which the earlier results are the command's own too."""
    lines = record.read_bytes()
    return lines + re.sub(rb"\w{64}", hashlib.sha256(EARLIER).hexdigest().encode(), lines)


class Writer:
    """A command whose outputs exist already with other contents, unless it would refuse that."""

    def __init__(self, command, tool):
        self.command = command
        result = tool(command)
        assert result.status == 0, result.err
        self.new = results()
        self.old = {} if command.startswith(NEVER_REPLACING) else dict.fromkeys(self.new, EARLIER)
        if command.startswith(WHOLE_FOLDERS):
            (listed,) = (path for path in self.new if path.endswith(CONTENTS))
            self.old[listed] = self.new[listed]
            mine = listed.replace(CONTENTS, "notes")
            self.old[mine] = self.new[mine] = b"mine"
        self.records = {path: claiming_earlier(path) for path in Path("out").rglob(RECORD)}
        self.reset()
        status, errors = forked(command, mark_steps)
        assert status == 0 and results() == self.new
        self.count = errors.count("\0")

    def reset(self):
        for path in self.new.keys() - self.old.keys():
            Path(path).unlink(missing_ok=True)
        for path, content in (self.old | self.records).items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(content)

    def steps(self, chance, effort):
        """The last step publishes, so it is always among them."""
        last = self.count - 1
        return [*chance.sample(range(last), min(last, effort)), last]

    def assert_each_file_is_whole(self):
        if not (found := results()) and self.command.startswith(WHOLE_FOLDERS):
            recover(Path(self.command.split()[-1]))  # killed between its two renames
            found = results()
        assert self.old.keys() <= found.keys() <= self.new.keys()
        assert all(found[path] in (self.new[path], self.old.get(path)) for path in found)


def drafts():
    hidden = Path("out").rglob(".*")
    return {path for path in hidden if path.name != RECORD and path.suffix != ".unfinished"}


def test_no_command_is_left_out():
    """`study serve` has a test of its own."""
    assert {command.split()[0] for command in WRITERS} == {*HTK_TOOLS, *COMMANDS} - READ_ONLY


@pytest.mark.parametrize("command", WRITERS)
def test_every_writer_under_every_fault(command, tool, chance, effort):
    """One test, since making the workshop and the first result costs as much as the faults."""
    if "align" in command.split():
        pytest.importorskip("pocketsphinx")
    writer = Writer(command, tool)
    for fault in (full_disk, killed_in_a_write):
        writer.reset()
        fault(writer, chance.randrange(max(map(len, writer.new.values()))))
    for fault in (ctrl_c, killed_between_writes):
        for step in writer.steps(chance, effort):
            writer.reset()
            fault(writer, step)
    writer.reset()
    assert forked(command, lambda: None)[0] == 0 and results() == writer.new
    writer.reset()
    folder_removed(writer, writer.steps(chance, 1)[0])


def full_disk(writer, room):
    status, errors = forked(writer.command, lambda: None, FSIZE=room)
    assert is_refusal(status, errors) and "File too large" in errors, errors
    assert results() == writer.old and not drafts()


def killed_in_a_write(writer, room):
    fatal = partial(signal.signal, signal.SIGXFSZ, signal.SIG_DFL)
    assert forked(writer.command, fatal, FSIZE=room)[0]
    assert results() == writer.old


def ctrl_c(writer, step):
    interrupt, before = partial(signal.raise_signal, signal.SIGINT), drafts()
    assert "KeyboardInterrupt" in forked(writer.command, partial(at_step, step, interrupt))[1]
    assert results() in (writer.old, writer.new) and drafts() <= before


def killed_between_writes(writer, step):
    kill = partial(signal.raise_signal, signal.SIGKILL)
    assert forked(writer.command, partial(at_step, step, kill))[0]
    writer.assert_each_file_is_whole()


def folder_removed(writer, step):
    remove = partial(shutil.rmtree, os.path.abspath("out"))
    status, errors = forked(writer.command, partial(at_step, step, remove))
    assert is_refusal(status, errors) and re.search("out|No such file", errors), errors
    assert not results()


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    """HCopy's children would each count steps of their own."""
    monkeypatch.setenv("VISEMIC_THREADS", "1")


@pytest.fixture(autouse=True)
def less_work(monkeypatch, tmp_path_factory):
    """Each command runs ten times, and only its writing matters here."""
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)
    monkeypatch.setattr(demo, "make_corpus", partial(demo.make_corpus, count=13))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("left by kills")))


@pytest.mark.parametrize("handling", [signal.SIG_IGN, signal.SIG_DFL], ids=["full disk", "killed"])
def test_a_studys_answers_outlast_a_server_that_fails_in_a_commit(tool, monkeypatch, handling):
    """The server is replaced by a queue of viewers, who arrive until the file has to grow."""

    def receive(app, **_):
        client = app.test_client()
        while client.post("/viewers").status_code == 303:
            print(end="\0", file=sys.stderr, flush=True)
        raise KeyboardInterrupt

    def prepare():
        signal.signal(signal.SIGXFSZ, handling)

    def count_of(table):
        with closing(sqlite3.connect("lips.study")) as study:
            assert study.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return study.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    monkeypatch.setattr(web, "create_server", receive)
    viewers, report = count_of("viewers"), tool("study report lips.study").out
    status, errors = forked(
        "study serve lips.study --port 0", prepare, FSIZE=os.path.getsize("lips.study")
    )
    assert status and tool("study report lips.study").out == report
    assert viewers < count_of("viewers") == viewers + errors.count("\0")
    assert count_of("showings") == count_of("viewers") * count_of("trials")


@pytest.mark.parametrize("killed", [2, 3])
def test_a_killed_shard_neither_counts_nor_goes_unnoticed(tool, killed):
    def merge():
        return tool("HERest -H hmm -p 0 -M . list " + " ".join(results()))

    shard = "HERest -H hmm -I phones.mlf -M out -p {0} list {0}.fea".format
    assert tool(shard(1)).status == tool(shard(5 - killed)).status == 0
    forked(shard(killed), partial(signal.signal, signal.SIGXFSZ, signal.SIG_DFL), FSIZE=100)
    before, refusal, marker = Path("hmm").read_bytes(), merge(), f"out/.HER{killed}.unfinished"
    assert refusal.status and marker in refusal.err and Path("hmm").read_bytes() == before
    os.rename(marker, "marker")
    result = merge()
    assert result.status == 0 and ("no file was given for shards 2" in result.err) == (killed == 2)
    os.rename("marker", marker), Path("hmm").write_bytes(before)
    assert tool(shard(killed)).status == merge().status == 0 and not os.path.exists(marker)


@pytest.mark.parametrize(
    ("elsewhere", "in_place", "syncs"),
    [
        ("HLEd -l out none 0.lab", "HLEd none 0.lab", 1),
        ("HLEd -i out/mlf none phones.mlf", "HLEd -i ./phones.mlf none phones.mlf", 1),
        ("HDMan out/dict dict", "HDMan dict dict", 1),
        ("HCopy -n 2 0.fea out/0.fea", "HCopy -n 2 0.fea 0.fea", 2),
    ],
)
def test_a_file_that_replaces_its_source_is_synced(tool, monkeypatch, elsewhere, in_place, syncs):
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    assert tool(elsewhere).status == tool(elsewhere).status == 0 and not synced
    assert tool(in_place).status == 0 and len(synced) == syncs


def test_data_is_not_cut_in_place_if_its_labels_cannot_be_written(tool):
    before = Path("0.fea").read_bytes()
    assert tool("HCopy -n 2 -i absent/cut.mlf 0.fea 0.fea").status
    assert Path("0.fea").read_bytes() == before


def test_only_models_that_replace_their_source_are_synced(tool, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    for flags, syncs in [("-M out", 0), ("-M out", 0), ("", 1), ("-M .", 2)]:
        assert tool(f"HERest -S train.scp -I phones.mlf -H hmm {flags} list").status == 0
        assert len(synced) == syncs


@pytest.mark.parametrize(
    "command",
    [
        "animate say.lab --talker talker -o out/a.csv",
        "train corpus --settings talker/settings.toml -o talker",
    ],
)
def test_a_talker_that_was_killed_between_its_two_renames_comes_back(tool, command):
    def kill(event, arguments):
        if event == "os.rename" and Path(arguments[0]).name == "draft":
            signal.raise_signal(signal.SIGKILL)

    Path("talker/notes").write_text("mine")
    assert forked("train corpus --method triseme -o talker", partial(sys.addaudithook, kill))[0]
    assert not Path("talker").exists()
    assert tool(command).status == 0 and Path("talker/notes").read_text() == "mine"
    shutil.rmtree("talker")
    assert tool(command).status and not Path("talker").exists()


def test_an_error_for_a_later_speaker_publishes_nothing(tool):
    shutil.copy("0.lab", "0.fea.lab"), shutil.copy("0.lab", "1.abc.lab")
    command = "HMGenS -C gen.cfg -H hmm -a -h ?.%%%.lab -J . a -M out list 0.fea.lab"
    assert "abc.a" in tool(f"{command} 1.abc.lab").err and not results()
    assert tool(command).status == 0 and results()


def test_a_name_too_long_publishes_nothing(tool):
    Path("long.mlf").write_text(f'#!MLF!#\n"*/a.lab"\na\n.\n"*/{"b" * 300}.lab"\nb\n.\n')
    assert "too long" in tool("HLEd -l out none long.mlf").err
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "HVite -H hmm -w net -l out dict list 0.fea other/0.fea",
        "HLEd -l out none 0.lab other/0.lab",
        "HMGenS -C gen.cfg -H hmm -M out list 0.lab other/0.lab",
        "unpack 0.lip other/0.lip --coding talker/coding.npz -o out",
    ],
)
def test_one_result_does_not_silently_replace_another(tool, command):
    os.symlink(".", "other")
    result = tool(command)
    assert result.status and "out/0." in result.err and not results()


@pytest.mark.parametrize(
    "command",
    [
        "animate say.json --talker deep -o say.json",
        "animate say.tsv --talker deep --format rhubarb-tsv -o .",
        "animate say.wav --labels say.json --talker deep -o here/say.json",
        "animate say.wav --labels timings --talker deep --format rhubarb-json -o timings",
        "animate say.lab --talker deep --mapping shapes.tsv -o shapes.tsv",
        "import export.csv -o export.csv",
        "mapping moho -o shapes",
        "questions --classes classes questions",
        "tree trees -o trees",
        "pack corpus -o here/corpus",
        "study create deep --corpus heard --sentences 1 -o lips.study",
        "train corpus --method triseme -o corpus",
        "train corpus --method triseme -o clips",
        "demo -o .",
        "animate say.lab --talker talker -o corpus/points/s000.csv",
        "animate say.lab --talker deep -o talker/talker.json",
        "unpack 0.lip --coding talker/coding.npz -o corpus/points/s001.csv",
        "tree trees -o talker/tie.hed",
    ],
)
def test_no_output_replaces_a_users_own_file(tool, command):
    os.symlink(".", "here"), os.mkdir("timings")
    shutil.copy("say.json", "timings"), shutil.copy("shapes", "shapes.tsv")
    before, result = results("."), tool(command)
    assert result.status == 1 and all(part in result.err for part in command.split()[-1].split("/"))
    assert results(".") == before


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


@pytest.mark.parametrize("command", [c for c in WRITERS if c.startswith(KEEPING_EDITS)])
def test_no_command_replaces_its_own_result_once_that_is_edited(tool, command):
    if "align" in command:
        pytest.importorskip("pocketsphinx")
    assert tool(command).status == 0
    for path in results():
        with open(path, "ab") as file:
            file.write(b"\n")
    before, result = results(), tool(command)
    assert results() == before and "move or delete" in result.err


@pytest.mark.parametrize("command", [c for c in WRITERS if c[0] != "H"])
def test_no_result_holds_an_absolute_path(tool, command):
    if "align" in command:
        pytest.importorskip("pocketsphinx")
    words = command.split()
    inputs = [os.path.abspath(w) if n and os.path.exists(w) else w for n, w in enumerate(words)]
    inputs[-1] = os.path.abspath(words[-1]) if words[-1].startswith("out") else inputs[-1]
    assert tool(" ".join(inputs)).status == 0
    leaks = [os.getcwdb(), os.fsencode(Path(visemic.__file__).parent)]
    assert [path for path, data in results().items() if any(x in data for x in leaks)] == []
