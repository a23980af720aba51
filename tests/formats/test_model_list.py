import pytest

from visemic.errors import VisemicError
from visemic.formats.model_list import format_model_list, read_model_list


def test_round_trip(tmp_path):
    physical = {"sil": "sil", "a-b+c": "x-b+y", "é": "é", "'a": "a b"}
    (tmp_path / "list").write_text(format_model_list(physical))
    assert list(read_model_list(tmp_path / "list").items()) == list(physical.items())


@pytest.mark.parametrize("text", ["a\nb", "\ufeffa\r\n\r\nb\r\n", ' a\t\n"b" b\n'])
def test_spellings(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_model_list(tmp_path / "list") == {"a": "a", "b": "b"}


@pytest.mark.parametrize(("text", "number"), [("a\na\n", 7036), ("a\nb c d\n", 7060)])
def test_faults_are_located(tmp_path, text, number):
    (tmp_path / "list").write_text(text)
    with pytest.raises(VisemicError) as caught:
        read_model_list(tmp_path / "list")
    assert (caught.value.number, caught.value.line) == (number, 2)
