import pytest

from visemic.errors import VisemicError
from visemic.formats.mapping import read_mapping


def test_a_file_as_an_editor_saves_it(tmp_path):
    text = '\ufeff# mine\r\n\r\n"Jaw Down"\t.5*@Open  -1*p # why\r\nあ aa\r\nunused\r\nあ h# SIL'
    (tmp_path / "m").write_bytes(text.encode())
    assert read_mapping(tmp_path / "m").shapes == {
        "Jaw Down": {"@open": 0.5, "p": -1},
        "あ": {"aa": 1, "h#": 1, "sil": 1},
        "unused": {},
    }


@pytest.mark.parametrize(
    "line",
    [
        "A p, b",
        "A,p,b",
        "A = p",
        "A: p",
        "A 0.5 * p",
        "A 0,5*p",
        "A p*2",
        "A 0.5 p",
        "A p p",
        "=A p",
    ],
)
def test_other_syntax_is_refused_with_its_line(tmp_path, line):
    (tmp_path / "m").write_text(f"X sil\n{line}\n")
    with pytest.raises(VisemicError, match="line 2"):
        read_mapping(tmp_path / "m")


@pytest.mark.parametrize(
    ("text", "cause"), [("# A p", "no shape"), ("".join(f"s{i} p\n" for i in range(300)), "over")]
)
def test_too_few_or_too_many_shapes(tmp_path, text, cause):
    (tmp_path / "m").write_text(text)
    with pytest.raises(VisemicError, match=cause):
        read_mapping(tmp_path / "m")
