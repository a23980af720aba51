"""A newcomer's likely mistakes get the remedy."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import visemic
from visemic.cli.main import HTK_TOOLS


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train . -o t --questions q", "choose the method triseme or hmm"),
        ("train . -o t --method hmm --search", "hmm does not have the setting search"),
        ("train . -o t --preset paper", "deep does not have the preset paper"),
        ("train . -o t --set output=x", "there is no setting output"),
        ("animate . -o a.html", "A talker goes after --talker"),
        ("train .", "Missing option '-o'"),
        ("trian", "No such command 'trian'. Did you mean 'train'"),
        ("study begin", "No such command 'begin'"),
    ],
)
def test_the_message_says_what_to_do(cli, command, message):
    result = cli(*command.split())
    assert result.status
    assert message in result.err


@pytest.mark.parametrize("command", ["help study create", "study create -h"])
def test_other_ways_to_ask_for_help(cli, command):
    assert cli(*command.split()) == cli("study", "create", "--help")


def test_h_alone_is_a_tools_help(cli):
    assert cli("HERest", "-h") == cli("HERest", "--help")


def test_every_keyword_that_the_htk_half_names_becomes_some_tools_flag():
    tools = [getattr(import_module(f"visemic.cli.htk.{name.lower()}"), name) for name in HTK_TOOLS]
    package = Path(visemic.__file__).parent
    keywords = {
        keyword
        for path in [*package.glob("jobs/**/*.py"), *package.glob("hmm/**/*.py")]
        for line in re.findall(r'^.*(?:remed|Error\(|notice\().*"', path.read_text(), re.MULTILINE)
        for keyword in re.findall(r"`\w+`", line)
    }
    unknown = {word for word in keywords if all(tool.with_flags(word) == word for tool in tools)}
    assert len(keywords) > 10 and not unknown
