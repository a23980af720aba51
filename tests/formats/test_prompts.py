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


@pytest.mark.parametrize(
    "text",
    [
        'name,text\ns1,"well, set blue"\n',
        "\nID;Speaker;Transcript;\ns1.wav;anna;well, set blue;\n;;;\n",
        'sentence\tpath\tvotes\r\n"well,\nset blue"\tclips/s1.mp3\t2\r\n',
        'ID,Character,Line\ns1,Anna,"well, set blue"\n',
        "Episode 1\nLine;Speaker;Text\ns1;Anna;well, set blue\n",
        's1,"well,\nset blue"',
        "# Exported today\n# by Anna\ns1\twell, set blue\n",
    ],
)
def test_a_header_picks_the_columns(tmp_path, text):
    assert read(tmp_path, text) == {"s1": "well, set blue"}


@pytest.mark.parametrize(
    "text",
    [
        "s0|yes\ns1|Set 2 blue|Set two blue",
        "s0\tyes\ns1\tset blue\tchecked",
        's0,yes\ns1,"well, set blue",checked',
        "s0,yes\ns1,Anna,set blue",
        "s0;yes\ns1;Anna;set blue",
        "s0\tyes\ns1\tAnna\tYes",
        "name,text\ns1,well, set blue",
        "name,speaker,text\ns1,anna",
    ],
)
def test_another_cell_is_never_spoken_or_lost(tmp_path, text):
    with pytest.raises(VisemicError, match="prompts, line 2"):
        read(tmp_path, text)


@pytest.mark.parametrize("header", ["", "name\ttext\n"])
def test_quotation_marks_are_text(tmp_path, header):
    said = {"s1": '"Yes," he said, "no"', "s2": '"It starts', "s3": 'and ends"', "s4": 'a 5" nail'}
    assert read(tmp_path, header + "".join(f"{k}\t{v}\n" for k, v in said.items())) == said


def test_a_name_may_keep_its_folders(tmp_path):
    (tmp_path / "p").write_text("anna\\1.m4a,It is 1,000\nben/1,No")
    assert read_prompts(tmp_path / "p", folders=True) == {"anna/1": "It is 1,000", "ben/1": "No"}


def test_quotes_in_the_words(tmp_path):
    found = read(tmp_path, 's1 "Yes, and so on\ns2|"Yes", he said\ns3,"a ""b"", c"')
    assert found == {"s1": '"Yes, and so on', "s2": '"Yes", he said', "s3": 'a "b", c'}
