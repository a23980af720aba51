"""Every command's help has an example, and each runs as it is printed."""

import glob
import os
import re
import shlex
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

import workshop
from manual_pages import PROJECT
from visemic.cli.main import COMMANDS, HTK_TOOLS, run
from visemic.present.study import store

DOCS = PROJECT / "docs"
STEPS = ["study create", "study report"]
OWN_COMMANDS = [*(name for name in COMMANDS if name not in ("study", "run", "live")), *STEPS]
# The workshop's files, and the names that the tools' examples give them.
NAMES = {
    "list": "phones phones.list",
    "edged": "words.list",
    "hmm": "hmmdefs hmm.mmf hmm0/hmmdefs",
    "dur": "dur.mmf",
    "cloned": "hmm9/hmmdefs",
    "tie.hed": "tree.hed",
    "proto": "hmm0/aa",
    "dict": "main.dict extra.dict",
    "edit.led": "expand.led",
    "0.lab": "hello.lab",
    "net": "words.net",
    "0.lat": "bin.lat",
}


@pytest.fixture(scope="module")
def htk_files(tmp_path_factory):
    workshop.build(folder := tmp_path_factory.mktemp("htk"))
    with chdir(folder):
        for name in ("hmm0", "hmm1", "hmm9", "hmm10"):
            os.mkdir(name)
        for source, names in NAMES.items():
            for name in names.split():
                shutil.copy(source, name)
        Path("timed.mlf").write_text(Path("phones.mlf").read_text().replace(" a\n", " aa\n"))
        Path("recognised.mlf").write_text(Path("words.mlf").read_text().replace(".lab", ".rec"))
        Path("dict").write_text(Path("dict").read_text() + "sil c\n")
        workshop.write_frames("speech.mfc", [[0, 1]] * 110)
        shutil.copy("sound.wav", "speech.wav")
    return folder


def examples(cli, command):
    """Return the words of each example, as a shell would pass them on."""
    lines = re.findall(r"^ *Example: (.*)", cli(*command.split(), "--help").out, re.M)
    assert lines
    assert all(line.removeprefix("visemic ").startswith(command) for line in lines)
    return [
        [path for word in shlex.split(line) for path in expanded(word, line)]
        for line in (line.removeprefix("visemic ") for line in lines)
    ]


def expanded(word, line):
    return sorted(glob.glob(word)) if "*" in word and f"'{word}'" not in line else [word]


def files():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def run_examples(cli, command):
    for words in examples(cli, command):
        before, result = files(), cli(*words)
        assert result.status == 0, result.err
        assert result.out or files() != before


@pytest.mark.parametrize("command", OWN_COMMANDS)
def test_a_commands_examples_run(cli, desk, command):
    if command == "study report":
        run_examples(cli, "study create")
        with store.opened("lips.study", writing=True) as study:  # one synthetic answer
            showing = study.showing(study.add_viewer())
            showing.watched = {"left": True, "right": True}
            showing.choose("left")
    run_examples(cli, command)


@pytest.mark.parametrize("tool", HTK_TOOLS)
def test_a_tools_examples_run(cli, htk_files, tool):
    shutil.copytree(htk_files, ".", dirs_exist_ok=True)
    run_examples(cli, tool)


def test_the_example_of_run_runs(cli, installed):
    (words,) = examples(cli, "run")  # it replaces its process, so it needs one of its own
    assert b"HERest (visemic)" in subprocess.check_output(["visemic", *words])


def test_the_live_example_prints(cli, installed):
    _, words = examples(cli, "live")
    assert subprocess.check_output(["visemic", *words], input=bytes(3200)).count(b"\n") == 6


@pytest.mark.parametrize("name", ["study serve", "live"])
def test_a_servers_example_serves(cli, desk, installed, name):
    if name == "study serve":
        run_examples(cli, "study create")
    words = examples(cli, name)[0]
    command = ["visemic", *words, "--port", "0"]  # the usual port may be taken
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            with build_opener(ProxyHandler({})).open(address, timeout=30) as reply:
                assert b"<html" in reply.read()
        finally:
            server.kill()


def test_the_overview_of_study_shows_each_steps_example(cli):
    steps = [*STEPS, "study serve"]
    assert sorted(examples(cli, "study")) == sorted(e for s in steps for e in examples(cli, s))


@pytest.mark.parametrize("command", [*OWN_COMMANDS, "study serve", "live"])
def test_the_reference_leads_to_every_option(capsys, command):
    row = re.search(rf"^\| `{command}\b.*", (DOCS / "commands.md").read_text(), re.M)[0]
    pages = "".join((DOCS / page).read_text() for page in re.findall(r"\]\(([\w./-]+)", row))
    run([*command.split(), "--help"])
    options = re.findall(r"^  (?!-h,)(-[\w-]+)", capsys.readouterr().out, re.M)
    assert [o for o in options if not re.search(rf"(?<![\w-]){o}(?![\w-])", row + pages)] == []
