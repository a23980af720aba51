import struct

import numpy as np
import pytest

from visemic.errors import VisemicError
from visemic.formats.files import write_file
from visemic.formats.parameters import Storage, encode_parameters, read_parameters
from visemic.signal.features import Features
from visemic.signal.kinds import Kind


def sample(count=40, width=3):
    frames = np.random.default_rng(1).normal(2, 5, (count, width)).astype(np.float32)
    return Features(frames, 50000, Kind("USER"))


def encoded(features, **storage):
    return b"".join(encode_parameters(features, Storage(**storage)))


@pytest.fixture
def read(tmp_path):
    def call(data, *arguments):
        write_file(tmp_path / "a.fea", data)
        return read_parameters(tmp_path / "a.fea", *arguments)

    return call


@pytest.mark.parametrize("order", "><")
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("shape", [(0, 2), (1, 1), (175, 3), (611, 7), (1400, 101)])
def test_round_trip_and_checksum(read, shape, compressed, order, instruction_set):
    features = sample(*shape)
    data = encoded(features, compressed=compressed, order=order)
    *words, stored = np.frombuffer(data[12:], f"{order}u2").tolist()
    checksum = 0
    for word in words:
        checksum = (checksum * 65536 + word) % 36897
    assert stored == checksum
    result = read(data)
    assert result[1:] == features[1:]
    assert result.frames.flags.c_contiguous
    np.testing.assert_allclose(result.frames, features.frames, rtol=0, atol=4e-4 * compressed)


@pytest.mark.parametrize("place", [0, 70, -1])
def test_a_nan_anywhere_is_not_written(place, instruction_set):
    features = sample()
    features.frames.flat[place] = np.nan
    with pytest.raises(VisemicError, match="is nan"):
        encoded(features)


def test_layout():
    features = Features(np.float32([[1, 7], [3, 7]]), 100000, Kind.parse("MFCC_0"))
    assert encoded(features, checksummed=False) == struct.pack(
        ">iihH4f", 2, 100000, 8, 0x2006, 1, 7, 3, 7
    )
    assert encoded(features, checksummed=False, compressed=True) == struct.pack(
        ">iihH4f4h", 6, 100000, 4, 0x2406, 32767, 1, 65534, 7, -32767, 0, 32767, 0
    )


@pytest.mark.parametrize("compressed", [False, True])
def test_part_of_a_file(read, compressed):
    data = encoded(sample(), compressed=compressed)
    assert (read(data, (5, 9)).frames == read(data).frames[5:10]).all()
    with pytest.raises(VisemicError, match="frames 5 to 40 are not within the file's 40"):
        read(data, (5, 40))


@pytest.mark.parametrize(
    ("damage", "number", "cause"),
    [
        (lambda data: data[:5], 6313, "too short"),
        (lambda data: data[:100], 6313, "cut short at frame 7"),
        (lambda data: data + b"abc", 6313, "3 bytes too many"),
        (lambda data: b"\x7f\xff\xff\xff" + data[4:], 6313, "cut short at frame 40"),
        (lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:], 6350, "checksum"),
        (lambda data: b"some words in a text file", 6313, "HTK header"),
        (lambda data: b"RIFF" + data, 6313, "SOURCEFORMAT = WAV"),
    ],
)
def test_damaged_files_are_refused(read, damage, number, cause):
    with pytest.raises(VisemicError, match=rf"a\.fea: .*{cause}") as caught:
        read(damage(encoded(sample())))
    assert caught.value.number == number


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("order", "><")
def test_non_finite_values_are_refused(read, value, order, instruction_set):
    features = sample(400)
    features.frames[317, 1] = value
    header = struct.pack(f"{order}iihH", 400, 50000, 12, 9)
    with pytest.raises(VisemicError, match=r"a\.fea: value 2 of frame 317"):
        read(header + features.frames.astype(f"{order}f4").tobytes(), (300, 399))
    with pytest.raises(VisemicError, match="frame 317"):
        encoded(features)


def test_integer_reflection_coefficients(read):
    result = read(struct.pack(">iihH2h", 1, 100000, 4, 5, 32767, -32767))
    assert (result.frames.tolist(), str(result.kind)) == ([[1, -1]], "LPREFC")


@pytest.mark.parametrize(
    ("name", "kind", "shape"),
    [("pyhtk_plain.htk", "MFCC_D_A_0", (623, 39)), ("naplib_plp.htk", "PLP_D_A_0", (10000, 1))],
)
def test_users_files(shared, name, kind, shape):
    path = shared / "data/user-files/parm" / name
    features = read_parameters(path)
    assert (str(features.kind), features.frames.shape) == (kind, shape)
    assert (features.frames.ravel() == np.fromfile(path, ">f4", offset=12)).all()


def test_a_header_may_count_values_instead_of_frames(tmp_path):
    frames = np.arange(15, dtype=">f4").reshape(5, 3)
    (tmp_path / "f").write_bytes(struct.pack(">iihh", 15, 50000, 12, 9) + frames.tobytes())
    assert read_parameters(tmp_path / "f").frames.tolist() == frames.tolist()
