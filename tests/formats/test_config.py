import pytest

from visemic.errors import VisemicError
from visemic.formats.config import Config


def read(tmp_path, content, tool=""):
    (tmp_path / "config").write_bytes(content)
    return Config.read([tmp_path / "config"], tool)


def test_a_file_as_people_save_it(tmp_path):
    text = b'\xef\xbb\xbfhparm: targetrate\t=5. # ms\r\n\r\nUSEPOWER=true\r\nWINFN = "a # b"'
    config = read(tmp_path, text)
    assert config.number("TARGETRATE", 0) == config.integer("TARGETRATE", 0) == 5
    assert config.flag("USEPOWER", False)
    assert config.text("WINFN", "") == "a # b"


def test_the_last_setting_for_this_tool_wins(tmp_path):
    text = b"TRACE = 1\nHEREST: TRACE = 2\nHVITE: TRACE = 3\nHPARM: TRACE = 4\n"
    assert read(tmp_path, text, "HERest").integer("TRACE", 0) == 2
    assert read(tmp_path, text, "HList").integer("TRACE", 0) == 1


def test_includes_are_relative_and_cannot_loop(tmp_path):
    (tmp_path / "other").write_text("NUMCEPS = 9")
    assert read(tmp_path, b'#include "other"').integer("NUMCEPS", 0) == 9
    with pytest.raises(VisemicError, match="nested too deeply"):
        read(tmp_path, b'#include "config"')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\nPREEMCOEF 0.97", "line 2, at 'PREEMCOEF 0.97': this is not a setting"),
        (b"PREEMCOEF = 0,97", "line 1, at '0,97': PREEMCOEF must be a number"),
        ("PREEMCOEF = 1".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_settings_are_located(tmp_path, content, message):
    with pytest.raises(VisemicError, match=message):
        read(tmp_path, content).number("PREEMCOEF", 0)
