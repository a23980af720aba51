import numpy as np
import pytest
import soundfile

from visemic.formats.files import write_file
from visemic.formats.parameters import Storage, encode_parameters
from visemic.signal.features import Features
from visemic.signal.kinds import Kind


def save(frames, kind, period=100000):
    features = Features(np.float32(frames), period, Kind.parse(kind))
    write_file("a", encode_parameters(features, Storage()))


def test_headers_structure_and_streams(cli):
    save([[1, 2, 30], [2, 4, 60], [3, 6, 90]], "MFCC_0")
    write_file("config", "TARGETKIND = MFCC_0_D_N\nDELTAWINDOW = 1\n")
    result = cli("HList", *"-C config -h -t -o -n 2 -i 7 -s 1 -e 1 a".split())
    assert result.out.splitlines() == [
        "-------------------------- Source: a ---------------------------",
        "  Sample Bytes:  12       Sample Kind:   MFCC_K_0",
        "  Num Comps:     3        Sample Period: 10000.0 us",
        "  Num Samples:   3        File Format:   HTK",
        "---------------------------- Target ----------------------------",
        "  Sample Bytes:  20       Sample Kind:   MFCC_D_N_0",
        "  Num Comps:     5        Sample Period: 10000.0 us",
        "  Num Samples:   3        File Format:   HTK",
        "-------------------- Observation Structure ---------------------",
        "x.1:    MFCC-1  MFCC-2   Del-1   Del-2",
        "x.2:     DelC0",
        "------------------------ Samples: 1->1 -------------------------",
        "1.1:     2.000   4.000   1.000   2.000",
        "1.2:    30.000",
        "----------------------------- END ------------------------------",
    ]


def test_numbers_are_printed_as_printf_does(cli):
    rng = np.random.default_rng(0)
    frames = np.float32(rng.normal(size=(22000, 3)) * 10.0 ** rng.integers(-6, 30, (22000, 3)))
    frames[:3] = [[-0.0, 0.0625, -0.9996], [998.9999, -99.9996, 999.9996], [-100, 10, -3.4e38]]
    save(frames, "USER")
    rows = frames.tolist()
    assert cli("HList", "-r", "a").out.splitlines() == [f"{a:e} {b:e} {c:e} " for a, b, c in rows]
    table = cli("HList", "-i", 2, "a").out.splitlines()[1:-1]
    assert table[::2] == [f"{f'{t}:':6}{a:8.3f}{b:8.3f}" for t, (a, b, _) in enumerate(rows)]
    assert table[1::2] == [f"      {c:8.3f}" for _, _, c in rows]


def test_waveform(cli):
    save([[5], [0], [-32768], [7]], "WAVEFORM", 625)
    assert cli("HList", *"-s 1 -e 99 -i 2 a".split()).out.splitlines() == [
        "--- Samples: 1->3 ---",
        "    1:       0 -32768",
        "    3:       7",
        "-------- END --------",
    ]
    assert cli("HList", "-r", "a").out == "      5      0 -32768      7\n"
    assert cli("HList", "-r", "-s", 9, "a").out == ""


def test_samples_of_every_size(cli):
    samples = [
        sign * size for size in (1, 10, 99, 100, 999, 1000, 10001) for sign in (1, -1)
    ] * 8000
    save(np.c_[samples], "WAVEFORM", 625)
    lines = cli("HList", "-i", 1, "a").out.splitlines()[1:-1]
    assert lines == [f"{t:5}: {sample:7}" for t, sample in enumerate(samples)]


def test_fractional_and_loud_samples_are_rounded(cli):
    soundfile.write("a.wav", np.array([-0.5, -0.6, 2.5, -999.5, 2e6]) / 32768, 8000, "FLOAT")
    assert cli("HList", "-r", "-F", "WAV", "a.wav").out == "      0     -1      2  -10002000000\n"


def test_files_before_a_bad_one_are_listed_in_order(cli):
    save([[1, 2]], "USER")
    write_file("bad", "text")
    result = cli("HList", "-r", "-T", 1, "a", "a", "bad")
    assert result.out == " Listing a\n1.000000e+00 2.000000e+00 \n" * 2 + " Listing bad\n"
    assert "[+6313]" in result.err


@pytest.mark.parametrize(
    ("line", "number"),
    [("-n 3 a", 6372), ("-s 3 -e 1 a", 5022), ("-i 0 a", 5022), ("-p a", 1101), ("a b", 1110)],
)
def test_errors(cli, line, number):
    save([[1, 2]], "USER")
    result = cli("HList", *line.split())
    assert (result.out, f"[+{number}]" in result.err) == ("", True)
