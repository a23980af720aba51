import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dense_mlpg import STANDARD
from synthetic_models import random_models
from visemic.formats.mmf_writer import format_mmf
from visemic.formats.windows import write_window
from visemic.hmm.generation import Output, generate

CONFIG = 'WINFN = "StrVec 3 w0 w1 w2"\nPDFSTREXT = "StrVec 1 lip"\n'
DURATIONS = "~o <STREAMINFO> 2 1 1 <VECSIZE> 2 <USER>\n" + "".join(
    f'~h "{name}" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <STREAM> 1 <MEAN> 1 {first} <VARIANCE> 1 1 '
    "<STREAM> 2 <MEAN> 1 3 <VARIANCE> 1 4 <TRANSP> 3 0 1 0 0 0 1 0 0 0 <ENDHMM>\n"
    for name, first in [("a", 1.5), ("b", 4)]
)


@pytest.fixture
def models(cli):
    made = random_models(np.random.default_rng(0), [("strict", 2)] * 2, (6,), mixtures=2)
    made.transitions.values[:] = np.tile(
        [0, 1, 0, 0, 0, 0.5, 0.5, 0, 0, 0, 0.75, 0.25, 0, 0, 0, 0], 2
    )
    Path("hmm").write_bytes(format_mmf(made, binary=True))
    Path("dur").write_text(DURATIONS)
    Path("list").write_text("a\nb\n")
    for number, taps in enumerate(STANDARD):
        write_window(f"w{number}", taps)
    os.mkdir("out")
    return made


@pytest.fixture
def hmgens(cli, models):
    def call(flags, labels="0 300000 a\n300000 750000 b\n", config="", files=("u.lab",)):
        Path("u.lab").write_text(labels)
        Path("cfg").write_text(CONFIG + config)
        lists = ["list"] * (1 + ("-N" in flags and "-s" not in flags))
        return cli("HMGenS", "-C", "cfg", "-H", "hmm", "-M", "out", *flags.split(), *lists, *files)

    return call


def expected(models, durations):
    return generate(models, [0, 1, 2, 3], durations, Output(STANDARD))


@pytest.mark.parametrize(
    ("flags", "durations"),
    [
        ("", [2, 4, 2, 4]),
        ("-m", [2, 4, 3, 6]),
        ("-m -f 150000", [1, 1, 1, 2]),
        ("-N dur", [2, 3, 4, 3]),
        ("-N dur -r 2", [3, 8, 5, 8]),
        ("-N dur -m", [2, 4, 4, 5]),
    ],
)
def test_durations_from_transitions_models_or_phone_times(hmgens, models, flags, durations):
    result = hmgens(flags)
    assert (result.status, result.out, result.err) == (0, "", "")
    assert_allclose(np.loadtxt("out/u.lip"), expected(models, durations), rtol=1e-6)
    lines = Path("out/u.dur").read_text().splitlines()
    assert lines[1].startswith(f"a.state[3]: duration={durations[1]} (frame), mean=")
    assert (
        lines[5] == f"b: duration={sum(durations[2:])} (frame), mean={7 if 'N' in flags else 6:e}"
    )


@pytest.mark.parametrize("flags", ["-p", "-p -B"])
def test_a_long_utterance_is_written_in_pieces(hmgens, monkeypatch, flags):
    hmgens(flags)
    whole = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr("visemic.jobs.generation_files._VALUES_AT_ONCE", 10)
    assert hmgens(flags).status == 0
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == whole


@pytest.mark.parametrize("flags", ["", "-B"])
def test_a_value_beyond_a_float_is_not_written(hmgens, models, flags):
    models.means.values[:] = 3e38
    Path("hmm").write_bytes(format_mmf(models, binary=True))
    assert "too large" in hmgens(flags).err and not os.listdir("out")


@pytest.mark.parametrize(
    "names",
    [
        ("x[2] a", "x[3]", "x[2] b", "x[3]"),
        ("a[2]", "a[3]", "b[2]", "b[3]"),
        ("a[2] -1.5 word", "a[3] -2.5", "b[2] -3.5", "b[3] -4.5"),
        ("s2 -1.5 a -9.5 word", "s3 -2.5", "s2 -3.5 b", "s3 -4.5"),
    ],
)
def test_state_times_as_each_aligner_writes_them(hmgens, models, names):
    ends = [0, 50_000, 200_000, 200_000, 400_000]
    labels = "".join(f"{ends[i]} {ends[i + 1]} {name}\n" for i, name in enumerate(names))
    assert hmgens("-s -B", labels).status == 0
    assert os.listdir("out") == ["u.lip"]
    assert_array_equal(np.fromfile("out/u.lip", ">f4"), expected(models, [1, 3, 1, 3]).ravel())


def test_one_phone_is_enough_for_state_times(hmgens):
    assert hmgens("-s", "0 100000 a[2] a\n100000 150000 a[3]\n").status == 0
    assert np.loadtxt("out/u.lip").shape == (3, 2)


def test_many_files_each_get_their_own_result(hmgens, models):
    lengths = range(500, 540)
    for frames in lengths:
        Path(f"{frames}.lab").write_text(f"0 100000 a\n100000 {frames * 50_000} b\n")
    assert hmgens("-m -p", files=[f"{frames}.lab" for frames in lengths[::-1]]).status == 0
    for frames in lengths[::13]:
        assert len(np.loadtxt(f"out/{frames}.lip_pdf")) == 2 * frames
        assert f"b: duration={frames - 2} " in Path(f"out/{frames}.dur").read_text()


def test_any_number_of_processes_writes_and_traces_the_same(hmgens, monkeypatch):
    for module in "generation", "generation_files":
        monkeypatch.setattr(f"visemic.jobs.{module}.FRAMES_IN_BATCH", 20)
    os.mkdir("again")
    files = [f"{frames}.lab" for frames in range(10, 40)]
    for frames, name in enumerate([*files, "again/10.lab"], 10):
        Path(name).write_text(f"0 {frames * 50_000} b\n")
    for names in files, [*files, "10.lab"]:
        results = []
        for threads in "1", "3":
            monkeypatch.setenv("VISEMIC_THREADS", threads)
            result = hmgens("-m -p -T 1", files=names)
            results.append((result, {path: path.read_bytes() for path in Path("out").iterdir()}))
            for path in Path("out").iterdir():
                path.unlink()
        assert results[0] == results[1] and len(results[0][1]) == 90
    clash = hmgens("-m", files=[*files, "again/10.lab"])
    assert clash.status and "both 10.lab and again/10.lab" in clash.err and not os.listdir("out")


@pytest.mark.parametrize("flags", ["-c 1", "-c 2", "-c 2 -N dur", "-c 2 -N dur -m -e -t 100"])
def test_em_reports_a_rising_likelihood(hmgens, flags):
    result = hmgens(f"-T 1 {flags}", config="MAXEMITER = 3\nEMEPSILON = 0\n")
    scores = [float(line.split("=")[1]) for line in result.out.splitlines() if "LogP" in line]
    assert result.status == 0 and len(scores) == 3 and scores[2] > scores[0]


def test_an_utterance_that_no_path_fits_is_named_and_fails_only_if_alone(hmgens):
    Path("long.lab").write_text("0 90000000 a\n")
    assert "no path" in hmgens("-c 2 -N dur -m", files=["long.lab"]).err
    assert not os.listdir("out")
    result = hmgens("-c 2 -N dur -m", files=["long.lab", "u.lab"])
    assert result.status == 0 and "out/long" in result.err
    assert sorted(os.listdir("out")) == ["u.dur", "u.lip"]


def test_global_variance_by_context_leaves_out_silent_phones(hmgens):
    Path("gv").write_text(
        '~o <VECSIZE> 2 <USER> ~h "a" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 <MEAN> 2 4 9 '
        "<VARIANCE> 2 1 1 <TRANSP> 3 0 1 0 0 0 1 0 0 0 <ENDHMM>\n"
    )
    Path("gvlist").write_text("a\n")
    config = 'USEGV=T\nGVMODELMMF=gv\nGVHMMLIST=gvlist\nMAXGVITER=0\nGVOFFMODEL="StrVec 1 a"\n'
    assert "no model named gv" in hmgens("-m", config=config).err
    assert hmgens("-m", config=config + "CDGV = T").status == 0
    assert_allclose(np.loadtxt("out/u.lip")[6:].var(axis=0), [4, 9], rtol=1e-5)


def test_a_phone_too_short_for_its_states_gets_a_warning(hmgens):
    assert "u.lab, line 1: the phone is too short" in hmgens("-m", "0 1 a\n1 300000 b\n").out
    assert len(np.loadtxt("out/u.lip")) == 6


@pytest.mark.parametrize(
    ("flags", "labels", "config", "message"),
    [
        (
            "",
            "a\nA\nzz\n",
            "",
            "[+9935]  u.lab, line 2, at 'A': there is no model for A (nearest: a), zz",
        ),
        ("", "", "", "there are no labels in u.lab"),
        ("-m", "0 1000000000000 a\n", "", "more than 5000000 frames"),
        ("-s", "0 50000 a\n", "", "not the label of an emitting state"),
        ("-s", "0 50000 a[4] a\n", "", "no such emitting state"),
        ("-s", "a[2] a\n", "", "no end time"),
        ("-s", "0 5 x[2]\n5 9 x[3] a\n", "", "first state must name its model"),
        ("-c 3", "a", "", "[+5022]"),
        ("-r 3.5", "a", "", "[+5022]"),
        ("-a -J x", "a", "", "~a lab is not in x"),
        ("", "a", "RNDFLAGS = tdm", "random generation"),
        ("", "a", "USEGV = T", "GVHMMLIST"),
        ("", "a", "USEGV = T\nOPTKIND = LBFGS", "LBFGS is not supported"),
        ("", "a", "WINDIR = nowhere", "[+2610]  nowhere/w0"),
        ("", "a", 'PDFSTRORDER = "IntVec 1 3"', "its order is 2"),
        ("", "a", 'PDFSTRSIZE = "IntVec 2 1 1"', "the models' 1 streams"),
        ("", "a", 'PDFSTREXT = "StrVec 1 /../x"', "extension of its own"),
        ("", "a", 'WINFN = "StrVec 2 w1 w2"', "undetermined"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(hmgens, flags, labels, config, message):
    result = hmgens(flags, labels, config)
    assert result.status != 0 and message in result.err
    assert not os.listdir("out")
