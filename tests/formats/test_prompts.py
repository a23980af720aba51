import pytest

from visemic.errors import VisemicError
from visemic.formats.prompts import read_prompts


def read(tmp_path, text):
    (tmp_path / "prompts").write_bytes(text.encode())
    return read_prompts(tmp_path / "prompts")


@pytest.mark.parametrize(
    "line",
    [
        "s1 well, set blue",
        "\ufeff  s1\twell, set blue\t\r\n\r\n",
        "*/s1   well, set blue",
        "C:\\audio\\s1.WAV well, set blue",
        "s1: well, set blue",
        "s1;well, set blue;;",
        "s1|well, set blue",
        's1,"well, set blue"',
        '"s1","well, set blue"',
        '( s1 "well, set blue" )',
        "s1 well, set blue\ns1 well, set blue",
    ],
)
def test_files_as_people_save_them(tmp_path, line):
    assert read(tmp_path, f"{line}\ns2.a now") == {"s1": "well, set blue", "s2.a": "now"}


@pytest.mark.parametrize("line", ['"prise été" oui', "prise été\toui"])
def test_a_name_with_a_space(tmp_path, line):
    assert read(tmp_path, line) == {"prise été": "oui"}


def test_a_name_with_two_prompts(tmp_path):
    with pytest.raises(VisemicError, match="line 2, at 's1'"):
        read(tmp_path, "s1 yes\ns1 no")
