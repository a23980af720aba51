import pytest

from visemic.errors import VisemicError
from visemic.formats.script import DataFile, read_script


def test_paths_may_be_quoted_and_hold_backslashes(tmp_path):
    (tmp_path / "s").write_bytes('\ufeffa.fea "my data/é.fea"\r\n\r\nc\\d.fea'.encode())
    assert read_script(tmp_path / "s") == ["a.fea", "my data/é.fea", "c\\d.fea"]


def test_an_open_quote_is_located(tmp_path):
    (tmp_path / "s").write_text('a\n"b c\n')
    with pytest.raises(VisemicError, match="line 2"):
        read_script(tmp_path / "s")


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("a.fea", ("a.fea", "a.fea", None)),
        ("n.fea=dir/a.fea[3,9]", ("n.fea", "dir/a.fea", (3, 9))),
        ("a.fea[0,0]", ("a.fea", "a.fea", (0, 0))),
        ("take[1].fea", ("take[1].fea", "take[1].fea", None)),
    ],
)
def test_extended_names(argument, expected):
    assert DataFile.parse(argument) == DataFile(*expected)
