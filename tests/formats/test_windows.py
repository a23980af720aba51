import pytest

from dense_mlpg import STANDARD
from visemic.errors import VisemicError
from visemic.formats.config import Config
from visemic.formats.config_vectors import integer_vector, string_vectors
from visemic.formats.windows import read_window, write_window


def test_the_windows_of_the_hts_demo(shared):
    assert [read_window(shared / f"data/user-files/win/mgc.win{n}") for n in (1, 2, 3)] == STANDARD


def test_a_window_survives_writing_and_any_line_layout(tmp_path):
    path = tmp_path / "w"
    write_window(path, [-1 / 3, 0, 1e-9])
    assert read_window(path) == [-1 / 3, 0, 1e-9]
    path.write_bytes(b"\xef\xbb\xbf\r\n3\r\n-.5\t0.\r\n5E-1")
    assert read_window(path) == STANDARD[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("3 1 2", "declares 3 and lists 2"),
        ("-0.5 0 0.5", "declares -0.5 and lists 2"),
        ("0", "1 to 255 taps"),
        ("3\n-0,5 0 0,5", "line 2, at '-0,5'"),
        ("1 nan", "expected a number"),
    ],
)
def test_bad_windows_are_refused(tmp_path, text, message):
    (tmp_path / "w").write_text(text)
    with pytest.raises(VisemicError, match=message):
        read_window(tmp_path / "w")


def test_lists_in_a_configuration():
    config = Config.of(A="StrVec 2 a 'b c' strvec 1 d", B="IntVec 2 1 30")
    assert string_vectors(config, "A") == [["a", "b c"], ["d"]]
    assert (integer_vector(config, "B"), integer_vector(config, "C")) == ([1, 30], None)
    for text in "IntVec 3 1 2", "IntVec 1 1 2", "IntVec 1 x", "4", "IntVec 1 1 IntVec 1 1":
        with pytest.raises(VisemicError, match="B "):
            integer_vector(Config.of(B=text), "B")
