"""What all the HTK tools share."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from visemic.cli.htk.grammar import Grammar
from visemic.cli.main import HTK_TOOLS

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("tool", HTK_TOOLS)
def test_alone_a_tool_shows_its_flags_and_an_example(cli, tool):
    result = cli(tool)
    assert result.status == 0
    assert all(f"  -{flag} " in result.out for flag in "ACDSTV")
    assert f"Example: {tool} " in " ".join(result.out.split())


@pytest.mark.parametrize("tool", HTK_TOOLS)
def test_a_tool_starts_without_slow_imports(tool):
    program = f"import sys, visemic.cli.main as m; m.run(['{tool}', 'x', 'y']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "visemic.cli.htk.tool" in loaded.stdout.split()
    assert not {"scipy", "pydantic", "rich", "matplotlib", "typer"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-9x"], "[+2319]  at '-9x': there is no such flag"),
        (["-m"], "[+2319]  -m needs N after it"),
        (["-m", "few", "list"], "[+5021]  at 'few': -m needs a whole number"),
        (["-v", "nan", "list"], "[+5021]  at 'nan': -v needs a number"),
        (["-m", "1"], "[+2319]  hmmList is missing"),
        (["-t", "250", "150", "list"], "[+2319]  -t needs one number or three"),
        (["-S", "absent", "list"], "[+5010]  absent: cannot read"),
    ],
)
def test_bad_command_lines(cli, arguments, message):
    result = cli("HERest", *arguments)
    assert result.status != 0
    assert message in result.err
    assert result.err.endswith(" FATAL ERROR - Terminating program HERest\n")


def test_a_misspelt_setting_gets_a_hint_and_a_filter_is_refused(cli):
    Path("a.cfg").write_text("# energy\nENORMALIZE = F\n")
    assert (
        "a.cfg, line 2: ENORMALIZE is ignored. Is it ENORMALISE?"
        in cli("HERest", "-C", "a.cfg", "list").err
    )
    Path("b.cfg").write_text("HPARMOFILTER = 'gzip >$'\n")
    assert "HPARMOFILTER (writing" in cli("HERest", "-C", "b.cfg", "list").err


def page_of(tool):
    overview = (DOCS / "htk-tools.md").read_text()
    return DOCS / re.search(rf"\[[^]]*\b{tool}\b[^]]*\]\((tools/\w+\.md)", overview)[1]


def flags_of(tool):
    command = getattr(import_module(f"visemic.cli.htk.{tool.lower()}"), tool)
    return {*Grammar(command).options, *command.refused}


@pytest.mark.parametrize("tool", HTK_TOOLS)
def test_the_manual_lists_every_flag(tool):
    """Its page names each flag that it takes or refuses, and none that its tools lack."""
    page, common = page_of(tool), {f"-{letter}" for letter in "ACDSTVQ"} | {"--help"}
    spans = re.findall("`(.+?)`", text := page.read_text())
    listed = set(re.findall(r"(?<![\w-])--?[A-Za-z]+", " ".join(spans)))
    assert flags_of(tool) - common - listed == set()
    neighbours = [
        flags_of(other) for other in HTK_TOOLS if page_of(other) == page or f"    {other} " in text
    ]
    assert listed.difference(*neighbours) == set()


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("before", ["", "run sh -c "])
def test_a_tool_works_with_its_streams_closed(tmp_path, before, closing):
    (tmp_path / "words").write_text("one\n")
    (tmp_path / "dict").write_text("one w ah n\n")
    call = f"HDMan -A -T 1 -w words made dict {closing}"
    command = f"{sys.executable} -m visemic " + (f"{before}'{call}'" if before else call)
    result = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "made").read_text().split() == ["one", "w", "ah", "n"]
