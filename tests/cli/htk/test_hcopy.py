import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from visemic.formats.files import write_file
from visemic.formats.parameters import encode_parameters, read_parameters, read_with_header
from visemic.signal.features import Features
from visemic.signal.kinds import Kind
from visemic.signal.mel_cepstrum import mel_cepstra

LABELS = """0 250000 sil 0 pause
250000 600000 a 0 word
600000 900000 b
900000 1200000 a 0 other
1200000 2000000 sil
"""
NOISE = np.random.default_rng(0).integers(-9000, 9000, (4000, 2), np.int16)


@pytest.fixture
def hcopy(cli):
    """Frame t of a.fea and b.fea holds t. Keywords become a configuration file."""
    frames = np.arange(20, dtype=np.float32)[:, None]
    for name in "ab":
        write_file(f"{name}.fea", encode_parameters(Features(frames, 100000, Kind("USER"))))
        write_file(f"{name}.lab", LABELS)
    soundfile.write("mono.wav", NOISE[:, 0], 16000)

    def call(line, **settings):
        write_file("config", "".join(f"{name} = {value}\n" for name, value in settings.items()))
        return cli("HCopy", "-C", "config", *line.split())

    return call


def values(path="x.fea"):
    return read_parameters(path).frames[:, 0].tolist()


@pytest.mark.parametrize(
    ("flags", "first", "end", "labels"),
    [
        ("-s 250000 -e 690000", 2, 6, None),
        ("-e -150000", 0, 18, None),
        ("-s 1800000 -e 9e9", 18, 20, None),
        ("-s 200000 -e 1000000 -X lab", 2, 10, ["50000 400000 a word", "400000 700000 b"]),
        ("-x a", 2, 6, ["0 350000 a word"]),
        ("-x a 2 -m 100000", 8, 13, ["100000 400000 a other"]),
        ("-n 3", 6, 9, ["0 300000 b"]),
        ("-n -3 -2", 6, 12, ["0 300000 b", "300000 600000 a other"]),
        ("-a 2 -x word", 2, 9, ["0 350000 a word", "350000 650000 b"]),
    ],
)
def test_cutting(hcopy, flags, first, end, labels):
    result = hcopy(f"{flags} a.fea x.fea")
    assert (result.status, result.out) == (0, "")
    assert values() == list(range(first, end))
    assert (Path("x.lab").read_text().splitlines() if os.path.exists("x.lab") else None) == labels


def test_joined_labels_follow_the_frames_that_were_kept(hcopy):
    result = hcopy("-T 1 -n 2 -i all.mlf -l * a.fea + b.fea x.fea")
    assert result.out == "a.fea + b.fea -> x.fea \n"
    assert values() == [2, 3, 4, 5] * 2
    expected = '#!MLF!#\n"*/x.lab"\n0 350000 a word\n400000 750000 a word\n.\n'
    assert Path("all.mlf").read_text() == expected


def test_a_target_may_be_a_later_source_or_its_own(hcopy):
    assert hcopy("-s 100000 a.fea a.fea a.fea x.fea b.fea y.fea").status == 0
    assert [values(f"{name}.fea")[0] for name in "axy"] == [1, 2, 1]


def test_storage_settings(hcopy):
    hcopy("a.fea x.fea", SAVECOMPRESSED="T", SAVEWITHCRC="F", NATURALWRITEORDER="T")
    header, features = read_with_header("x.fea")
    assert (str(header.kind), header.order) == ("USER_C", "<")
    np.testing.assert_allclose(features.frames[:, 0], range(20), atol=2e-4)


def test_any_number_of_processes_writes_the_same(hcopy, monkeypatch):
    for processes in "13":
        monkeypatch.setenv("VISEMIC_THREADS", processes)
        pairs = " ".join(f"mono.wav[0,{999 + 500 * n}] {processes}-{n}" for n in range(5))
        hcopy(f"-F WAV {pairs}", TARGETKIND="PLP_0_D_A_Z", TARGETRATE=100000, ADDDITHER=1)
    assert [len(values(f"3-{n}")) for n in range(5)] == [4, 7, 10, 14, 17]
    assert all(Path(f"1-{n}").read_bytes() == Path(f"3-{n}").read_bytes() for n in range(5))


def test_each_of_many_tiny_targets_gets_its_own_sources(hcopy, monkeypatch):
    monkeypatch.setenv("VISEMIC_THREADS", "2")
    sources = [[(n * 7 + k) % 20 for k in range(1 + n % 3)] for n in range(400)]
    joins = [" + ".join(f"a.fea[{t},{t}]" for t in frames) for frames in sources]
    hcopy(" ".join(f"{join} x{n}" for n, join in enumerate(joins)))
    assert [values(f"x{n}") for n in range(400)] == sources


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("LEFT", NOISE[:, 0]), ("right", NOISE[:, 1]), (None, np.trunc(NOISE.mean(axis=1)))],
)
def test_stereo(hcopy, mode, expected):
    soundfile.write("stereo.flac", NOISE, 11025)
    hcopy("-F FLAC stereo.flac x.fea", **({"STEREOMODE": mode} if mode else {}))
    assert (values(), read_parameters("x.fea").period) == (expected.tolist(), 907)


def test_headerless_samples(hcopy):
    hcopy("-F WAVE -O NOHEAD mono.wav big.raw")
    assert Path("big.raw").read_bytes() == NOISE[:, 0].astype(">i2").tobytes()
    hcopy("-F NOHEAD big.raw x.fea", SOURCERATE=625, BYTEORDER="NONVAX")
    hcopy("-F ALIEN mono.wav y.fea", SOURCERATE=625, HEADERSIZE=44)
    assert values("x.fea") == values("y.fea") == NOISE[:, 0].tolist()


def test_mel_cepstra(hcopy):
    settings = {"TARGETKIND": "USER_D", "MCEPORDER": 24, "TARGETRATE": 50000, "WINDOWSIZE": 250000}
    assert hcopy("-F WAV mono.wav x.fea", **settings).err == ""
    frames, period, _ = read_parameters("x.fea")
    assert (frames.shape, period) == ((50, 50), 50000)
    assert (frames[:, :25] == mel_cepstra(NOISE[:, 0].astype(np.float32))).all()


@pytest.mark.parametrize(
    ("name", "kind", "shape"),
    [("ossian_mfcc.cfg", "MFCC_E_C_K", (121, 13)), ("pyhtk_hcopy.conf", "MFCC_D_A_0", (23, 39))],
)
def test_users_configurations(cli, shared, name, kind, shape):
    soundfile.write(
        "in", NOISE[:, 0], 16000, "PCM_16", format="NIST" if "ossian" in name else "RAW"
    )
    assert cli("HCopy", "-C", shared / "data/user-files/config" / name, "in", "out").err == ""
    header, features = read_with_header("out")
    assert (str(header.kind), features.frames.shape) == (kind, shape)


@pytest.mark.parametrize(
    ("line", "settings", "message"),
    [
        ("a.fea x.fea b.fea", {}, "1019]  b.fea has no target"),
        ("a.fea + + b.fea x.fea", {}, "1019"),
        ("no.fea x.fea nor.fea y.fea", {}, "1011]  cannot find no.fea, nor.fea"),
        ("a.fea x.fea b.fea absent/y.fea", {}, "1014]  absent/y.fea"),
        ("-l . a.fea x.fea b.fea y.fea a.lab z.fea", {}, "6313]  a.lab"),
        ("-s 3000000 a.fea x.fea", {}, "1030]  a.fea: no frame"),
        ("-n 6 a.fea x.fea", {}, "1030"),
        ("-x SIL a.fea x.fea", {}, "6571]  a.fea: there is no occurrence 1 of the label SIL (near"),
        ("-x a -s 5 a.fea x.fea", {}, "1019"),
        ("-O WAV a.fea x.fea", {}, "6270"),
        ("-O NOHEAD a.fea x.fea", {}, "6270"),
        ("-F TIMIT a.fea x.fea", {}, "6270"),
        ("-F NOHEAD a.fea x.fea", {}, "6230"),
        ("mono.wav x.fea", {}, "Set SOURCEFORMAT = WAV"),
        ("-F WAV mono.wav x.fea", {"TARGETKIND": "MFCC"}, "needs TARGETRATE"),
        ("-F WAV mono.wav x.fea", {"TARGETKIND": "MFCC_E_D_N", "TARGETRATE": 1e5}, "1019"),
        ("-F WAV mono.wav x.fea", {"TARGETKIND": "MFCC", "NUMCHANS": 1e9}, "config, line 2"),
    ],
)
def test_a_failure_writes_nothing(hcopy, line, settings, message):
    before = {*os.listdir(), "config"}
    result = hcopy(line, **settings)
    assert result.status != 0
    assert message in result.err
    assert set(os.listdir()) == before


def test_unlike_files_are_not_joined(hcopy):
    hcopy("a.fea wide.fea", TARGETKIND="USER_D")
    assert "1032]  wide.fea: cannot join USER_D" in hcopy("a.fea + wide.fea x.fea").err
