import os
import subprocess
import sys
from pathlib import Path

import pytest

TIMED = "10 20 a|20 30 b|30 40 sp|40 50 c"
LEVELS = "0 10 a W|10 20 b|20 30 c V|30 40 d U"


@pytest.fixture
def edit(cli):
    def edit(labels, script, *options):
        Path("a.lab").write_text(labels.replace("|", "\n"))
        Path("script").write_text(script.replace("|", "\n"))
        result = cli("HLEd", *options, "-i", "out.mlf", "script", "a.lab")
        if result.status:
            assert not Path("out.mlf").exists()
            return result.err
        return result.out + "|".join(Path("out.mlf").read_text().splitlines()[2:-1])

    return edit


@pytest.mark.parametrize(
    ("labels", "script", "expected"),
    [
        ("a|b|sp|c", "TC", "a|a-b+sp|b-sp+c|c"),
        ("a|b|sp|c|d", "TC L R|WB sp", "L-a+b|a-b|sp|c+d|c-d+R"),
        ("a|b|sp|c|d", "WB sp|NB sp|TC", "a|a-b+c|sp|b-c+d|d"),
        ("a", "TC L R", "L-a"),
        ("a|b|c", "LC L", "L-a|a-b|b-c"),
        ("a|b|c", "RC sp|WB sp", "a+b|b+c|c"),
        ("a|b|///|c|d", "TC x", "x-a+b|a-b+x|///|x-c+d|c-d+x"),
        ("a|a|a|a|a|///|a", "ME x a a", "x|x|a|///|a"),
        (TIMED, "ME x b sp", "10 20 a|20 40 x|40 50 c"),
        (TIMED, "# note|RE x a #h|de sp c", "10 20 x|20 30 b"),
        ("10 20 a|///", "IS x y", "10 10 x|10 20 a|20 20 y|///"),
        ("0 100 a_b_c W", "EX", "0 33 a W|33 67 b|67 100 c"),
        ("0 5 a|50005 50006 b|100007 100008 c", "FG g|DE a c", "50005 50006 b|50006 100007 g"),
        ("5 9 b|0 5 a|5 7 c", "SO", "0 5 a|5 7 c|5 9 b"),
        ("a|b|b", "DC A a|DC E S|SB S|CH x E a *|CH y A b *|CH z * b E", "x|y|z"),
        ("a+b|a-b", "IT|DC A a|CH x A b *", "a+b|x"),
        ("a|b|a|b", "DC A a|FI A b *", "Find Totals:\n    2  A-b+*\na|b|a|b"),
        (LEVELS, "ML 2|TC|DE U", "0 10 a W|10 20 b|20 30 c W-V+U|30 40 d"),
        (LEVELS, "DL", "0 20 W|20 30 V|30 40 U"),
        ("a W|b", "DL 2", "a|b"),
        ("a W|b|c V", "SP|DE c", "a|b|///|W|V"),
        ("", "EX|IS x y|TC|ME a b c|SO|FG g", ""),
    ],
)
def test_commands(edit, labels, script, expected):
    assert edit(labels, script) == expected


def test_contexts_of_a_large_vocabulary(edit):
    names = [f"a_rather_long_name{n}" for k in range(4000) for n in (0, 1, k * k % 3001, k % 999)]
    middle = [f"{a}-{b}+{c}" for a, b, c in zip(names, names[1:], names[2:], strict=False)]
    assert edit("|".join(names), "TC").split("|") == [names[0], *middle, names[-1]]


def test_dictionary_and_options(edit):
    Path("dict").write_text("two t uw\none w ah n\none hw ah n\n")
    assert edit("0 9 x-one|9 19 two", "EX", "-d", "dict", "-m", "-b", "-n", "list") == "w|ah|n|t|uw"
    assert Path("list").read_text() == "w\nah\nn\nt\nuw\n"
    Path("out.mlf").unlink()
    error = edit("sp|one||ONE|six", "DE sp|EX", "-d", "dict")
    assert "[+1232]  a.lab, line 4" in error and "ONE (nearest: one), six" in error


@pytest.mark.parametrize("line", ["XX", "IS x", "WB a b", "ML x", "CH x A b *", "DL"])
def test_bad_commands_are_located(edit, line):
    assert "script, line 2" in edit("a", f"SO|{line}")


def test_entries_cannot_choose_a_place_outside(cli):
    Path("script").touch()
    Path("a.mlf").write_text('#!MLF!#\n"*/a.rec"\nx\n.\n"../b.lab"\ny\n.\n')
    assert "outside" in cli("HLEd", "script", "a.mlf").err
    assert cli("HLEd", "-l", ".", "script", "a.mlf").status == 0
    assert [Path(name).read_text() for name in ("a.lab", "b.lab")] == ["x\n", "y\n"]


def test_command_summary(cli):
    assert "\nTC [X] [Y]" in cli("HLEd", "-Q").out


@pytest.mark.parametrize("last", ["599.lab", "absent/599.lab"])
def test_processes_write_every_file_or_none(tmp_path, last):
    names = [*(f"{number}.lab" for number in range(599)), last]
    entries = "".join(f'"{name}"\nw{number}\n.\n' for number, name in enumerate(names))
    (tmp_path / "all.mlf").write_text(f"#!MLF!#\n{entries}")
    (tmp_path / "script").write_text("IS a b")
    command = [sys.executable, "-m", "visemic", "HLEd", "script", "all.mlf"]
    environment = os.environ | {"VISEMIC_THREADS": "3"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    if "/" in last:
        assert f"[+6511]  {last}" in run.stderr
        assert sorted(os.listdir(tmp_path)) == ["all.mlf", "script"]
    else:
        texts = [(tmp_path / name).read_text() for name in names]
        assert texts == [f"a\nw{number}\nb\n" for number in range(600)]
