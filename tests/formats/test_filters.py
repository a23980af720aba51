import os

import pytest

from visemic.errors import VisemicError
from visemic.formats.files import read_bytes
from visemic.formats.filters import filtering


@pytest.mark.parametrize("command", ["cat $ | tr a b", 'tr a b <"$"', "cat '$' | tr a b"])
@pytest.mark.parametrize("name", ["-n", "a b *", "$(mkdir x)`mkdir y`;mkdir z", "'\"; mkdir x\n"])
def test_a_name_is_one_argument(tmp_path, monkeypatch, command, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("a")
    with filtering({"HDICT": command}):
        assert (read_bytes(name, 0, "HDICT"), read_bytes(name, 0, "HNET")) == (b"b", b"a")
    assert read_bytes(name, 0, "HDICT") == b"a"
    assert os.listdir() == [name]


def test_a_filter_that_fails_is_named():
    failure = pytest.raises(VisemicError, match=r"u\.lat: HNETFILTER .* status 3")
    with filtering({"HNET": "echo half; exit 3"}), failure:
        read_bytes("u.lat", 8210, "HNET")
