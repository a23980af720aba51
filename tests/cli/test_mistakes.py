"""A newcomer's likely mistakes get the remedy."""

import pytest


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
