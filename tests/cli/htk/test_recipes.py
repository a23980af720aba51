"""What other people's recipes ask of the tools, on synthetic data."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest

from visemic.formats.mmf import read_mmf

CHAIN = "<TransP> 3 0 1 0 0 .5 .5 0 0 0"


def gaussian(mean=0, variance=1):
    return f"<Mean> 1 {mean} <Variance> 1 {variance}"


def model(name, state):
    return f'~h "{name}" <BeginHMM> <NumStates> 3 <State> 2 {state} {CHAIN} <EndHMM>\n'


def write(**files):
    for name, text in files.items():
        Path(name).write_text(text)


def utterance(name, label, values):
    frames = np.array(values, ">f4").reshape(len(values), -1)
    header = struct.pack(">iihh", len(frames), 50000, frames[0].nbytes, 9)
    Path(name).write_bytes(header + frames.tobytes())
    Path(f"{name}.lab").write_text(f"{label}\n")


def test_unfloored_states_cluster_to_the_variance_of_their_frames(cli):
    names = {"a-x": 1, "b-x": 2, "c-x": 6}
    write(
        mmf="~o <VecSize> 1 <USER>" + "".join(model(name, gaussian(0, 50)) for name in names),
        list="\n".join(names),
        free="APPLYVFLOOR = F\nNATURALWRITEORDER = T",
        hed="RO 0 stats\nQS a {a-*}\nTB 1e6 x_ {*.state[2]}",
    )
    for name, value in names.items():
        utterance(name, name, [value])
    cli("HERest", "-B", "-C", "free", "-m", 1, "-s", "stats", "-H", "mmf", "list", *names)
    assert b":\x05" + struct.pack("=h", 1) in Path("mmf").read_bytes()
    assert "3 variances are zero" in cli("HERest", "-p", 1, "-H", "mmf", "list", *names).out
    assert cli("HHEd", "-H", "mmf", "hed", "list").out == ""
    assert read_mmf("mmf").variances.values.tolist() == pytest.approx([np.var([1, 2, 6])])


def test_clustering_sil_leaves_sp_tied_to_it(cli):
    write(
        mmf=f"~o <VecSize> 1 <USER> ~s silst {gaussian(3)}"
        + model("sil", "~s silst")
        + model("sp", "~s silst"),
        list="sil\nsp",
        stats='1 "sil" 5 50\n2 "sp" 5 50\n',
        hed="RO 1 stats\nQS s {s*}\nTB 10 ST_sil_ {sil.state[2]}",
    )
    assert cli("HHEd", "-H", "mmf", "hed", "list").status == 0
    assert re.findall(r'<STATE> 2\n~s "(.*)"', Path("mmf").read_text()) == ["ST_sil_1"] * 2


def test_floor_factors_for_more_streams_serve_a_model_with_fewer(cli):
    state = f"<Stream> 1 {gaussian()} <Stream> 2 {gaussian()}"
    write(
        p="~o <StreamInfo> 2 1 1 <VecSize> 2 <USER>" + model("p", state),
        cfg='VFLOORSCALESTR = "Vector 3 0.1 0.2 0.3"',
    )
    utterance("u", "p", [[0, 0], [2, 4]])
    assert cli("HCompV", "-C", "cfg", "p", "u").status == 0
    floors = [float(line) for line in Path("vFloors").read_text().split("\n")[2::3]]
    assert floors == pytest.approx([0.1, 0.8])


def test_hrest_does_not_move_a_component_that_only_the_weight_floor_keeps(cli):
    state = f"<NumMixes> 2 <Mixture> 1 .5 {gaussian()} <Mixture> 2 .5 {gaussian(7)}"
    write(p="~o <VecSize> 1 <USER>" + model("p", state))
    utterance("u", "p", [-1, 0, 1, 0.5])
    assert cli("HRest", "-i", 1, "-m", 1, "-w", 5000, "p", "u").status == 0
    trained = read_mmf("p")
    assert trained.pdf_weights.values.tolist() == pytest.approx([0.95, 0.05])
    assert trained.means.values.tolist() == pytest.approx([0.125, 7])


def test_annealing_raises_each_weighted_density_to_a_power(cli):
    state = f"<NumMixes> 2 <Mixture> 1 .2 {gaussian(0, 2)} <Mixture> 2 .8 {gaussian(2)}"
    write(mmf="~o <VecSize> 1 <USER>" + model("p", state), list="p")
    frames = np.array([[-1], [0.5], [1], [3]])
    utterance("u", "p", frames)
    out = cli("HERest", "-T", 1, "-k", 0.3, "-m", 1, "-H", "mmf", "list", "u").out
    variances = np.array([2, 1])
    densities = np.exp(-0.5 * (frames - [0, 2]) ** 2 / variances) / np.sqrt(2 * np.pi * variances)
    terms = (densities * [0.2, 0.8]) ** 0.3
    shares = terms / terms.sum(axis=1, keepdims=True)
    assert read_mmf("mmf").pdf_weights.values == pytest.approx(shares.mean(axis=0), abs=1e-5)
    average = np.log(terms.sum(axis=1)).mean() + 0.3 * np.log(0.5)
    assert float(re.search(r"log prob per frame = (\S+)", out)[1]) == pytest.approx(average, 1e-5)


@pytest.mark.parametrize(
    ("setting", "fails", "message"),
    [
        ("USESMAP = T", False, "USESMAP has no effect"),
        ("EXTENDFILENAMES = FALSE", True, "line 1: EXTENDFILENAMES"),
        ("MAXTRYOPEN = 3", False, "MAXTRYOPEN has no effect"),
        ("EXTENDFILENAMES = TRUE", False, ""),
        ("MAXCLUSTITER = 5", False, ""),
        ("HPARM2: TARGETKIND = USER_D", False, ""),
    ],
)
def test_no_documented_variable_is_ignored_in_silence(cli, setting, fails, message):
    write(mmf="~o <VecSize> 1 <USER>" + model("p", gaussian()), list="p", cfg=setting)
    utterance("u", "p", [0, 1, 3])
    result = cli("HERest", "-C", "cfg", "-m", 1, "-H", "mmf", "list", "u")
    assert (result.status != 0, result.err != "") == (fails, message != "")
    assert message in result.err


def test_hlstats_needs_no_hash_size(cli):
    Path("list").write_text("a\n")
    Path("u.lab").write_text("0 100000 a\n")
    usual = cli("HLStats", "-d", "list", "u.lab")
    assert usual.out and cli("HLStats", "-h", 1, "-d", "list", "u.lab") == usual


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"dict": "A 0,5 a"}, "dict, line 1, at '0,5': a probability has a decimal comma"),
        ({"u": "0\xa0100\xa0A"}, "no-break space"),
    ],
)
def test_retyped_numbers_are_not_taken_for_names(cli, files, message):
    write(**{"dict": "A a", "led": "EX", "u": "A"} | files)
    assert message in cli("HLEd", "-d", "dict", "-i", "out", "led", "u").err


@pytest.mark.parametrize("patterns", ["\u201cp*\u201d", "a*,\xa0p*"])
def test_questions_from_a_word_processor_are_refused(cli, patterns):
    write(
        mmf="~o <VecSize> 1 <USER>" + model("p", gaussian()), list="p", hed=f"QS q {{{patterns}}}"
    )
    assert "curly quote or a no-break space" in cli("HHEd", "-H", "mmf", "hed", "list").err


def test_files_with_byte_order_marks_can_be_joined(cli):
    write(dict="\ufeffA a\n\ufeffB b\n")
    assert cli("HDMan", "out", "dict").status == 0
    assert Path("out").read_text().split() == ["A", "a", "B", "b"]
