"""A real Dask scheduler and two worker processes, all on 127.0.0.1, against local runs."""

import json
import operator
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import numpy as np
import pytest

import visemic
from manual_pages import PROJECT
from visemic.errors import VisemicError
from visemic.report import SILENT
from visemic.talker.demo.synthetic import make_corpus

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PRELOAD = """
import os, signal
from pathlib import Path
from visemic.jobs.herest import Pass

HERE, add_up = Path(os.environ["CLUSTER_FOLDER"]), Pass._add_up

def watched(self, data):
    failures = add_up(self, data)
    with open(HERE / "shards", "a") as log:
        print(os.getpid(), file=log)
    if (HERE / "shards").read_text().split().count(str(os.getpid())) == 3:
        try:
            os.remove(HERE / "kill one")
            os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
    return failures

def dask_setup(worker):
    Pass._add_up = watched
"""
QUICK = {"method": "hmm", "passes": 1, "components": 3, "rate": 100, "audio_mixtures": 1}


@contextmanager
def dask(folder, *arguments):
    environment = os.environ | {"CLUSTER_FOLDER": str(folder), "VISEMIC_THREADS": "1"}
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        deadline = Timer(300, process.kill)  # so that a fault fails the tests, and cannot hang them
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "watch.py").write_text(PRELOAD)
    found = ["--scheduler-file", "scheduler.json"]
    worker = [*found, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    with ExitStack() as running:
        scheduler = running.enter_context(dask(folder, "scheduler", "--port", "0", *found))
        workers = [
            running.enter_context(dask(folder, "worker", *worker, "--preload", "watch.py"))
            for _ in range(2)
        ]
        file = folder / "scheduler.json"
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, folder=folder, workers=workers, pid=scheduler.pid)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    make_corpus(folder / "corpus", count=10, sound=True)
    visemic.train(folder / "corpus", folder / "talker", keep_features=True, **QUICK)
    return folder


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".npz")
    return {path.relative_to(folder): path.read_bytes() for path in found}


@pytest.fixture
def both_ways(cli, cluster, local, tmp_path, monkeypatch):
    """Run a tool in the talker's folder, alone and on the cluster, and expect the same of both."""
    monkeypatch.chdir(local / "talker")

    def run(tool, *arguments):
        outcomes = []
        for flags in ([], ["--scheduler", cluster.address]):
            (out := tmp_path / "out").mkdir()
            result = cli(tool, *flags, "-T", 1, *(str(a).format(out=out) for a in arguments))
            outcomes.append((result, files_in(out)))
            shutil.rmtree(out)
        assert outcomes[0] == outcomes[1]
        return outcomes[0]

    return run


GLOBAL_CLASS = "~b global <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 2\n" + "".join(
    f"<CLASS> {n} {{*.state[2-9].stream[{n}].mix[1-99]}}\n" for n in (1, 2)
)
DATA = ["-S", "train.scp", "-I", "phones.mlf", "-H", "02-phones/models.mmf"]


def test_the_tools_give_the_same_files_and_messages(both_ways, cli, tmp_path):
    durations, words, loop = (tmp_path / name for name in ("dur.mmf", "dict", "loop"))
    words.write_text("".join(f"{p} {p}\n" for p in Path("phones.list").read_text().split()))
    assert cli("HERest", *DATA, "-g", durations, "-M", tmp_path, "phones.list").status == 0
    assert cli("HBuild", "phones.list", loop).status == 0
    hsmm = [*DATA, "-N", durations, "-e", "phones.list", "phones.list"]
    short = "s000.htk=features/s000.htk[0,3]"  # too short to align
    pairs = [word for n in range(10) for word in (f"features/s00{n}.htk", f"{{out}}/{n}")]
    (tmp_path / "cfg").write_text("TRANSKIND = CMLLR\nSPLITTHRESH = 10\n")
    (tmp_path / "global").write_text(GLOBAL_CLASS)
    speakers = ["-C", tmp_path / "cfg", "-h", "*/s00%.htk", "-J", tmp_path, "x"]
    assert (
        cli("HERest", *speakers, "-u", "a", "-K", tmp_path, "x", *DATA, "phones.list").status == 0
    )
    adapting = [*speakers, "-a"]
    for command, count in [
        (
            [
                "HERest",
                "-u",
                "tmvwdmv",
                "-s",
                "{out}/s",
                "-M",
                "{out}",
                "-R",
                "{out}",
                *hsmm,
                short,
            ],
            3,
        ),
        (["HERest", *adapting, "-u", "a", "-K", "{out}", "y", *DATA, "phones.list"], 10),
        (["HERest", *adapting, "-E", tmp_path, "x", "-M", "{out}", *DATA, "phones.list"], 1),
        (["HVite", "-k", *speakers, "-w", loop, *DATA, "-l", "{out}", words, "phones.list"], 10),
        (["HSMMAlign", "-f", "-m", "{out}", *hsmm, short], 10),
        (["HVite", "-a", "-f", *DATA, "-i", "{out}/a.mlf", words, "phones.list", short], 1),
        (["HVite", "-w", loop, *DATA, "-l", "{out}", words, "phones.list"], 10),
        (["HCopy", "-s", 1e6, *pairs], 10),
    ]:
        result, files = both_ways(*command)
        assert (result.status, len(files)) == (0, count)
        assert ("s000.htk" in result.err) == (short in command)


def test_a_workers_error_is_the_tools_own(both_ways):
    result, files = both_ways("HERest", *DATA, "-M", "{out}", "phones.list", "s000.htk=absent")
    assert result.status and "absent" in result.err and not files


def test_large_results_are_merged_in_order_and_do_not_pile_up(cluster):
    from visemic.parallel.cluster import connected

    held = []

    def items(client):
        for number in range(45):
            held.append(
                sum(key.startswith("_run") for keys in client.has_what().values() for key in keys)
            )
            yield number

    with (
        connected(cluster.address, SILENT) as workers,
        distributed.Client(cluster.address) as client,
    ):
        merged = workers.merged(hex, items(client), operator.add, 1 << 30)
    assert merged == "".join(map(hex, range(45)))
    assert max(held) <= 5


@pytest.mark.parametrize(
    "choices",
    [
        {"method": "tmdn", "search": True, "warm_up": 1, "iterations": 1, "thinning": 20},
        {"method": "deep", "hidden": 4, "dilations": [1], "steps": 2},
    ],
)
def test_networks_are_the_same(cluster, local, tmp_path, monkeypatch, choices):
    grid = {"hidden": (3, 5), "mixtures": (1, 2), "context": (1,)}
    monkeypatch.setattr("visemic.talker.tmdn.training.GRID", grid)
    for name, address in [("alone", None), ("shared", cluster.address)]:
        visemic.train(local / "corpus", tmp_path / name, scheduler=address, **choices)
    assert files_in(tmp_path / "alone") == files_in(tmp_path / "shared")
    sound = local / "corpus/audio/s000.wav"
    alone, shared = (visemic.load(tmp_path / name).animate(sound) for name in ("alone", "shared"))
    np.testing.assert_array_equal(alone.motion.values, shared.motion.values)


def test_a_talker_is_the_same_though_a_worker_is_killed_mid_pass(cluster, local, tmp_path):
    (cluster.folder / "shards").write_text("")
    (cluster.folder / "kill one").touch()
    choices = {"scheduler": cluster.address, "keep_features": True, **QUICK}
    visemic.train(local / "corpus", tmp_path / "talker", **choices)
    assert files_in(tmp_path / "talker") == files_in(local / "talker")
    assert {worker.poll() for worker in cluster.workers} == {None, -9}
    shards = (cluster.folder / "shards").read_text().split()
    assert set(shards) == {str(worker.pid) for worker in cluster.workers}


def test_an_address_that_is_no_schedulers():
    from visemic.parallel.cluster import connected

    with pytest.raises(VisemicError, match="no scheduler answers"), connected("x://y", SILENT):
        pass


def test_a_missing_extra_gives_the_line_that_installs_it(cli, local, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "visemic.parallel.cluster", raising=False)
    result = cli("train", local / "corpus", "-o", "t", "--scheduler", "127.0.0.1:1")
    assert "pip install 'visemic[cluster]'" in result.err


def test_the_manuals_dask_commands_listen_only_on_the_loopback(cluster):
    import psutil

    text = (PROJECT / "docs/batch.md").read_text().replace("\\\n", "")
    commands = re.findall(r"^    .*\bdask (?:scheduler|worker).*", text, re.M)
    assert len(commands) == 2 and all(" ".join(LOOPBACK) in command for command in commands)
    living = [cluster.pid, *(worker.pid for worker in cluster.workers if worker.poll() is None)]
    sockets = [one for pid in living for one in psutil.Process(pid).net_connections("inet")]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
