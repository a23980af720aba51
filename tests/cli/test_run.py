"""Under `visemic run`, a call of an HTK tool behaves as a process of its own would."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import workshop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the server needs Linux")

# With no Python to fall back on, a call succeeds only if the server answers it.
SERVED = "VISEMIC_PYTHON=/missing; "
COPY = "HCopy 0.fea"
BLOCKED = "HLEd -i out.mlf /dev/stdin 0.lab"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    workshop.write_frames(folder / "0.fea", [[0, 1]] * 110)
    (folder / "0.lab").write_text("0 100000 a\n")
    return folder


@pytest.fixture(scope="module")
def served(files):
    """The environment of a command whose server stays up for all these tests."""
    visemic = Path(sys.executable).with_name("visemic")
    command = [visemic, "run", "sh", "-c", "env -0; exec cat >/dev/null"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        entries = process.stdout.read().decode().split("\0")[:-1]
        yield dict(entry.split("=", 1) for entry in entries)


@pytest.fixture
def shell(served, files, tmp_path):
    for path in files.iterdir():
        (tmp_path / path.name).symlink_to(path)

    def start(script, **options):
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = ["bash", "-c", script]
        return subprocess.Popen(command, env=served, cwd=tmp_path, text=True, **streams, **options)

    return start


def outcome(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def eventually(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.01)
    pytest.fail("it never happened")


def processes(test):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(folder.name)] * bool(test(folder))
    return found


def is_server(folder):
    return b"visemic.cli.server" in (folder / "cmdline").read_bytes()


def tools_in(place):
    return processes(lambda folder: is_server(folder) and (folder / "cwd").samefile(place))


def has_taken_its_call(tool):
    """Until a worker leads a process group, its death only makes the tool start normally."""
    return os.getpgid(tool) == tool and state(tool) == "S"


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize(
    "script",
    [
        f"{COPY} copy; cksum copy",
        "HList 'no such' ''; echo $?",
        "HList -r 0.fea | head -n 1",
        "HList -h 0.fea >out 2>&1; HList -h 0.fea >>out; cat out",
        "mkdir -p in; cd in; umask 027; HCopy ../0.fea copy; stat -c %a copy; rm copy",
        "echo 'TARGETKIND = USER_D' >cfg; HCONFIG=cfg HList -r -e 0 0.fea; HList -r -e 0 0.fea",
        "VISEMIC_THREADS=0 HList 0.fea",
        "HList -r -e 0 -S <(echo 0.fea); HList -r -e 0 -S /dev/fd/7 7< <(echo 0.fea)",
        "echo 'RE b a' | HLEd -i /dev/stdout /dev/stdin 0.lab",
        f"(ulimit -f 0; {COPY} big); echo $?; ls big",
        f"for n in 1 2 3 4 5 6; do {COPY} c$n & done; wait; cksum c?",
    ],
)
def test_the_result_is_that_of_a_normal_start(shell, script):
    assert outcome(shell(SERVED + script)) == outcome(shell(f"unset VISEMIC_SERVER; {script}"))


def test_a_tool_that_is_named_by_its_full_path_is_served_too(shell, tmp_path):
    process = shell(f"exec {Path(sys.executable).parent}/{BLOCKED}")
    eventually(lambda: tools_in(tmp_path))
    assert outcome(process)[0] == 0


@pytest.mark.parametrize(
    "change", ["VISEMIC_SERVER=elsewhere", "PYTHONHASHSEED=71", "LC_ALL=POSIX", "exec <&-;"]
)
def test_a_call_that_the_server_cannot_imitate_starts_normally(shell, change):
    assert outcome(shell(f"{change} HCopy -V"))[:2] == outcome(shell("HCopy -V"))[:2]
    assert outcome(shell(f"{SERVED}{change} HCopy -V"))[0] == 127


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_a_signal_ends_the_tool_and_the_caller_sees_it(shell, tmp_path, number):
    with shell(f"{SERVED}exec {BLOCKED}") as process:
        (tool,) = eventually(lambda: tools_in(tmp_path))
        eventually(lambda: has_taken_its_call(tool))
        process.send_signal(number)
        assert process.wait(60) == -number
        eventually(lambda: not tools_in(tmp_path))
    assert not list(tmp_path.glob("*.mlf"))


def test_a_tool_that_the_system_kills_is_seen_to_be_killed(shell, tmp_path):
    with shell(f"{SERVED}exec {BLOCKED}") as process:
        (tool,) = eventually(lambda: tools_in(tmp_path))
        eventually(lambda: has_taken_its_call(tool))
        os.kill(tool, signal.SIGUSR1)
        assert process.wait(60) == -signal.SIGUSR1


def test_ignored_signals_stay_ignored_and_a_tool_can_be_paused(shell, tmp_path):
    process = shell(f"{SERVED}trap '' HUP; exec {BLOCKED}")
    (tool,) = eventually(lambda: tools_in(tmp_path))
    process.send_signal(signal.SIGHUP)
    process.send_signal(signal.SIGTSTP)
    eventually(lambda: state(tool) == state(process.pid) == "T")
    process.send_signal(signal.SIGCONT)
    assert outcome(process)[0] == 0


def test_priority_and_processors_are_the_callers(shell, tmp_path):
    core = min(os.sched_getaffinity(0))
    process = shell(f"{SERVED}exec nice -n 19 taskset -c {core} {BLOCKED}")
    (tool,) = eventually(lambda: tools_in(tmp_path))
    eventually(lambda: os.getpriority(os.PRIO_PROCESS, tool) == 19)
    assert os.sched_getaffinity(tool) == {core}
    assert outcome(process)[0] == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_turned_away(served):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.settimeout(60)
        os.seteuid(65534)
        try:
            client.connect("\0" + served["VISEMIC_SERVER"])
        finally:
            os.seteuid(0)
        assert client.recv(4) == b""


def test_the_command_keeps_its_environment_and_status_and_may_nest(installed, tmp_path):
    inner = f"visemic run sh -c '{SERVED}HCopy -V; exit 7'"
    command = ["sh", "-c", f"env | sort; grep SigIgn /proc/self/status; {inner}"]
    options = {"env": {"PATH": os.environ["PATH"]}, "capture_output": True, "text": True}
    plain, run = (subprocess.run([*w, *command], **options) for w in ([], ["visemic", "run"]))
    own = re.compile(r"^(PATH|VISEMIC_SERVER|VISEMIC_PYTHON)=.*\n", re.M)
    assert (run.returncode, own.sub("", run.stdout)) == (7, own.sub("", plain.stdout))
    assert "HCopy (visemic)" in run.stdout


def test_nothing_is_left_after_sigkill(installed, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}

    def servers():
        mark = f"TMPDIR={tmp_path}\0".encode()
        return processes(lambda p: is_server(p) and mark in (p / "environ").read_bytes())

    command = ["visemic", "run", "sh", "-c", f"{SERVED}HCopy -V; exec sleep 600"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() and servers()
        process.kill()
    eventually(lambda: not servers())
    assert not list(tmp_path.iterdir())


def test_a_missing_command_is_named(installed):
    result = subprocess.run(["visemic", "run", "./absent"], capture_output=True, text=True)
    assert result.returncode == 1 and "./absent: cannot run the command" in result.stderr
