import struct
from pathlib import Path

import numpy as np
import pytest

from visemic.formats.slf import write_network
from visemic.hmm.network import word_loop

CHAIN = "<TRANSP> 4 0 1 0 0 0 .5 .5 0 0 0 .5 .5 0 0 0 0"
TEE = "<TRANSP> 3 0 .5 .5 0 .5 .5 0 0 0"
FRAME, HALF = -np.log(2 * np.pi) / 2, np.log(0.5)
STEP = FRAME + HALF
ALIGN = ("HVite", "-a", "-H", "mmf", "-i", "out")


def model(name, means, transitions):
    states = "".join(f"<STATE> {i} <MEAN> 1 {x} <VARIANCE> 1 1\n" for i, x in enumerate(means, 2))
    return f"~h {name} <BEGINHMM> <NUMSTATES> {len(means) + 2}\n{states}{transitions} <ENDHMM>\n"


def utterance(name, values, words):
    header = struct.pack(">iihh", len(values), 100000, 4, 9)
    Path(f"{name}.x").write_bytes(header + np.array(values, ">f4").tobytes())
    Path(f"{name}.lab").write_text("\n".join(words.split()))


@pytest.fixture(autouse=True)
def files(cli):
    models = model("a", [0, 10], CHAIN) + model("b", [20, 30], CHAIN) + model("sp", [50], TEE)
    Path("mmf").write_text("~o <VECSIZE> 1 <USER>\n" + models)
    Path("list").write_text("a\nb\nsp\nbee b\n")
    Path("dict").write_text("B [bb] 0.5 bee sp\nA [] a sp\nPAUSE sp\nNONE\n")
    utterance("u", [0, 0, 10, 20, 30, 50], "A B")


def written():
    def field(text):
        return pytest.approx(float(text), abs=1e-4) if "." in text else text

    return [[field(x) for x in line.split()] for line in Path("out").read_text().splitlines()[2:-1]]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-p -3 -r 2", [["300000", "600000", "bb", 3 * STEP + 3 * HALF - 3]]),
        ("-o NC", [["350000", "550000", "bb", STEP + 2 * HALF / 3]]),
        (
            "-m -p -3",
            [
                ["0", "300000", "a", 3 * STEP, "A", -3],
                ["300000", "300000", "sp", HALF],
                ["300000", "500000", "b", 2 * STEP, "B", -3],
                ["500000", "600000", "sp", STEP + HALF],
            ],
        ),
        (
            "-f -o TW",
            [
                ["a[2]", 2 * STEP],
                ["a[3]", STEP + HALF],
                ["b[2]", STEP],
                ["b[3]", STEP + HALF],
                ["sp[2]", STEP],
            ],
        ),
        ("-f -m -o ST", [["s2", "a", "A"], ["s3"], ["s2", "b", "B"], ["s3"], ["s2", "sp"]]),
        ("-f -m -o STM", [["s2", "A"], ["s3"], ["s2", "B"], ["s3"], ["s2"]]),
    ],
)
def test_output_formats(cli, flags, expected):
    result = cli(*ALIGN, *flags.split(), "dict", "list", "u.x")
    assert (result.status, result.out, result.err) == (0, "", "")
    assert written() == expected


def test_the_trace_has_the_line_that_scripts_parse(cli):
    result = cli(*ALIGN, "-T", "1", "dict", "list", "u.x")
    assert f"Aligning File: u.x\nA B  ==  [6 frames] {STEP + HALF / 2:.4f} [Ac=" in result.out


def test_a_pause_may_have_no_length(cli):
    utterance("u", [0, 10, 20, 30], "A PAUSE B")
    cli(*ALIGN, "-m", "-o", "S", "-b", "PAUSE", "dict", "list", "u.x")
    assert [row for row in written() if "PAUSE" in row] == [
        [time, time, "sp", "PAUSE"] for time in ("0", "200000", "400000")
    ]


def test_long_labels_end_where_htks_do(cli):
    utterance("u", [0] * 106 + [10], "A")
    cli(*ALIGN, "-m", "dict", "list", "u.x")
    assert written()[0][:2] == ["0", "10700001"]


def test_a_word_without_phones_gives_word_labels(cli):
    utterance("u", [20, 30], "NONE B")
    assert "labelled by word" in cli(*ALIGN, "-m", "-o", "ST", "dict", "list", "u.x").err
    assert written() == [["NONE"], ["bb"]]


@pytest.mark.parametrize("flags", [["-w", "u.net"], ["-w", "-X", "net"]])
def test_recognition(cli, flags):
    write_network("u.net", word_loop(["A", "B"]))
    cli("HVite", *flags, "-s", "2", "-m", "-H", "mmf", "-y", "phn", "dict", "list", "u.x")
    rows = [line.split() for line in Path("u.phn").read_text().splitlines()]
    assert [row[4:] for row in rows if row[4:]] == [["A", "-1.380000"], ["B", "-1.380000"]]


def test_failures_are_named_and_only_all_of_them_are_an_error(cli):
    utterance("short", [0, 10, 20], "A B")
    result = cli(*ALIGN, "dict", "list", "short.x")
    assert (result.status != 0, Path("out").exists()) == (True, False)
    result = cli(*ALIGN, "dict", "list", "short.x", "u.x")
    assert (result.status, len(written())) == (0, 1)
    assert "short.x: it needs 4 frames and has 3" in result.err


def test_data_may_lack_a_stream_of_no_weight(cli):
    text = Path("mmf").read_text().replace("<VECSIZE> 1", "<STREAMINFO> 2 2 1")
    first = "<SWEIGHTS> 2 0 1 <STREAM> 1 <MEAN> 2 0 0 <VARIANCE> 2 1 1 <STREAM> 2 <MEAN>"
    Path("mmf").write_text(text.replace("<MEAN>", first))
    cli(*ALIGN, "dict", "list", "u.x")
    assert written() == [["300000", "600000", "bb", 3 * STEP + 2 * HALF]]


@pytest.mark.parametrize(
    ("flags", "words", "message"),
    [
        ("", "A C D", "no pronunciation for C, D"),
        ("", "", "[+3233]"),
        ("-n 4 -z lat -q B", "A", "binary lattices"),
        ("-n 4 -z lat -l *", "A", "a real folder"),
        ("-o Q", "A", "unknown letter"),
        ("-t -5", "A", "out of range"),
        ("-w net", "A", "exclude each other"),
    ],
)
def test_errors(cli, flags, words, message):
    utterance("u", [0, 10], words)
    result = cli(*ALIGN, *flags.split(), "dict", "list", "u.x")
    assert (result.status != 0, Path("out").exists()) == (True, False)
    assert message in result.err


def test_only_the_files_with_a_word_without_phones_are_labelled_by_word(cli):
    utterance("v", [20, 30], "NONE B")
    utterance("short", [0], "A")
    cli(*ALIGN, "-m", "-o", "STW", "dict", "list", "u.x", "short.x", "u.x", "v.x", "u.x")
    phones, words = '"u.rec" a sp b sp . ', '"v.rec" NONE bb . '
    assert Path("out").read_text().split() == f"#!MLF!# {2 * phones}{words}{phones}".split()


def test_the_trace_names_each_beam_that_fails(cli):
    utterance("short", [0], "A B")
    out = cli(*ALIGN, "-T", 1, "-t", 250, 150, 700, "dict", "list", "u.x", "short.x").out
    ends = [line.partition("network")[2] for line in out.splitlines() if "No tokens" in line]
    assert ends == [" at beam 250.0", " at beam 400.0", " at beam 550.0", ""]


def test_a_lattice_keeps_its_language_scores_under_a_scale_of_zero(cli):
    write_network("net", word_loop(["A", "B"]))
    cli("HVite", "-n", 2, "-z", "lat", "-s", 0, "-w", "net", "-H", "mmf", "dict", "list", "u.x")
    lattice = Path("u.lat").read_text()
    assert "l=-0.690" in lattice
    assert "would replace" in cli("HLRescore", "-t", 1, "-w", "dict", "u.lat").err
    assert Path("u.lat").read_text() == lattice
