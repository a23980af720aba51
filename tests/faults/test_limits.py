"""Input past the limits of docs/limits.md is refused under a cap on memory and processor time."""

import io
import os
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from visemic.formats.config import Config
from visemic.jobs.features import FeatureLoader
from workshop import COMMANDS, forked, is_refusal, results

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
    pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="needs Linux"),
]

SPARE_BYTES, SECONDS = 500 << 20, 3


def capped(command):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    return forked(command, lambda: None, AS=used + SPARE_BYTES, CPU=SECONDS)


@pytest.fixture(autouse=True)
def few_threads(monkeypatch):
    monkeypatch.setenv("VISEMIC_THREADS", "2")  # each reserves address space


def swap(old, new):
    def change(data):
        assert old.encode() in data
        return data.replace(old.encode(), new.encode(), 1)

    return change


def text(content):
    return lambda _: content.encode()


def claimed_array(_):
    header, archive = io.BytesIO(), io.BytesIO()
    form = {"descr": "<f8", "fortran_order": False, "shape": (10**11,)}
    np.lib.format.write_array_header_1_0(header, form)
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("columns.npy", header.getvalue())
    return archive.getvalue()


DOUBLING = "$w0 = A B;" + "".join(f"$w{n + 1} = $w{n} $w{n};" for n in range(60)) + "( $w60 )"
PAST_A_LIMIT = {
    "vector size": ("proto", swap("<VecSize> 4", "<VecSize> 32768")),
    "states": ("proto", swap("<NumStates> 4", "<NumStates> 32768")),
    "claimed transitions": ("proto", swap("<TransP> 4", "<TransP> 32767")),
    "claimed covariance": ("proto", swap("<Variance> 4", "<InvCovar> 32767")),
    "components": ("proto", swap("<State> 2", "<State> 2 <NumMixes> 99999")),
    "streams": ("proto", swap("<VecSize>", "<StreamInfo> 99999 <VecSize>")),
    "claimed frames": ("0.fea", lambda data: struct.pack(">i", 2**31 - 1) + data[4:]),
    "claimed samples": ("sound.wav", lambda d: d[:40] + struct.pack("<I", 2**30) + d[44:]),
    "claimed sums": ("HER1.acc", lambda d: d[:20] + struct.pack("<Q", 2**40) + d[28:]),
    "claimed nodes": ("net", text("N=2000000000 L=2000000000\nI=0 W=ONE\n")),
    "claimed bigrams": ("bigram", swap("ngram 2=", "ngram 2=99999999")),
    "claimed intervals": ("say.TextGrid", swap("\n2\n", "\n2000000000\n")),
    "claimed array": ("talker/coding.npz", claimed_array),
    "window size": ("mfcc.cfg", swap("250000.0", "2000000000")),
    "channels": ("mfcc.cfg", swap("NUMCHANS = 20", "NUMCHANS = 99999999")),
    "include depth": ("mfcc.cfg", text('#include "mfcc.cfg"\n')),
    "taps": ("delta.win", text("257" + " 1" * 257)),
    "grammar depth": ("grammar", text("(" * 100_000 + "A" + ")" * 100_000)),
    "grammar size": ("grammar", text(DOUBLING)),
    "settings depth": ("settings.toml", text("a = " + "[" * 100_000)),
    "manifest depth": ("talker/talker.json", text("[" * 100_000)),
    "item list depth": ("mix.hed", text("MU 2 {" + "(" * 100_000 + "a}")),
    "splitting": ("mix.hed", text("MU 2000000000 {*.state[2].mix}")),
    "stream width": ("mix.hed", text("SW 1 2000000000")),
    "label levels": ("0.lab", text("0 100000" + " a" * 33)),
    "generated frames": ("0.lab", text("0 900000000000000 a")),
    "animated seconds": ("say.lab", text("0 900000000000000 aa")),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_refused_quickly(tool, limit):
    name, change = PAST_A_LIMIT[limit]
    Path(name).write_bytes(change(Path(name).read_bytes()))
    command = next(command for command, files in COMMANDS.items() if name in files.split())
    status, errors = capped(command)
    assert is_refusal(status, errors), (status, errors)
    assert not results()


def test_patterns_take_no_exponential_time(tool):
    pattern, name = "*a" * 40 + "*b", "a" * 300
    Path("long").write_text(f"{name}-a+c\n")
    Path("slow.hed").write_text(
        f'CL long\nQS "q" {{{pattern}}}\nMU 2 {{({pattern},*).state[2].mix}}'
    )
    Path("questions").write_text(f'QS "q" {{{pattern},*}}\n')
    Path("slow.mlf").write_text(f'#!MLF!#\n"{pattern}"\nb\n.\n"*"\na\n.\n')
    for command in [
        "HHEd -H hmm -M out slow.hed list",
        "questions questions --models long",
        f"HERest -H hmm -I slow.mlf -M out list {name}=0.fea",
    ]:
        assert capped(command)[0] == 0, command


def test_running_out_of_memory_is_a_message(tool):
    with open("huge", "wb") as file:
        file.truncate(2 * SPARE_BYTES)
    status, errors = capped("HLEd none huge")
    assert status > 0 and "out of memory" in errors and "Traceback" not in errors


ESCAPES = ["../escaped", "*/../../escaped", "{outside}/escaped", "..\\\\escaped", ".."]


@pytest.mark.parametrize("name", ESCAPES)
def test_names_in_files_cannot_lead_out_of_the_folder(tool, tmp_path, name):
    name = name.format(outside=tmp_path)
    Path("bad.mlf").write_text(f'#!MLF!#\n"{name}.lab"\n0 3000000 b\n.\n')
    Path("bad.list").write_text(f'a\n"{name}-a+b"\n')
    Path("bad.hed").write_text("CL bad.list\n")
    Path("bad.scp").write_text(f"{name}=0.fea\n")
    Path("bad.mmf").write_text(Path("proto").read_text().replace("<Beg", f'~h "{name}" <Beg'))
    Path("apart").write_text("KEEPDISTINCT = T\n")
    Path("escape.cfg").write_text(Path("gen.cfg").read_text().replace("1 lip", f"1 /{name}"))
    Path("any.mlf").write_text('#!MLF!#\n"*"\na\n.\n')
    before = {path for path in tmp_path.rglob("*") if "out" not in path.parts}
    for command in [
        "HLEd -l out none bad.mlf",
        "HMGenS -C gen.cfg -H hmm -M out list bad.mlf",
        "HMGenS -C escape.cfg -H hmm -M out list 0.lab",
        "HHEd -C apart -H hmm -M out bad.hed list",
        "HCompV -S train.scp -M out bad.mmf",
        "HVite -H hmm -S bad.scp -w net -l out dict list",
        "HSMMAlign -S bad.scp -I any.mlf -H hmm -N dur -m out list list",
        "animate bad.mlf --talker talker -o out",
    ]:
        tool(command)
        assert {path for path in tmp_path.rglob("*") if "out" not in path.parts} == before, command
    os.chdir("out")
    tool("HLEd ../none ../bad.mlf")
    assert not [path for path in tmp_path.rglob("*escaped*") if "out" not in path.parts]


class Planted:
    def __reduce__(self):
        return os.mkdir, ("executed",)


def test_nothing_in_a_file_is_executed(tool):
    np.savez("talker/coding.npz", columns=np.array([Planted()]))
    assert "coding.npz" in tool("animate say.lab --talker talker -o out").err
    Path("filter").write_text('HPARMFILTER = "mkdir executed"\n')
    FeatureLoader(Config.read(["filter"])).load("0.fea")  # only a tool's -C turns a filter on
    assert not Path("executed").exists()
