"""HLStats, HBuild and HParse."""

import math
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from networks import sentences
from visemic.formats.bigram import read_arpa, read_matrix
from visemic.formats.slf import read_network
from visemic.hmm.bigram import ENDS, backoff_bigram, bigram_network, count_bigrams
from visemic.labels.label import Label
from visemic.labels.table import LabelTable


@pytest.fixture
def corpus(cli):
    Path("list").write_text("b a\na\n\\'c\n")
    Path("words").write_text("a\nb\n\\'c\n!ENTER\n!EXIT\n")
    entries = '"*/1.lab"\n0 100000 a\n100000 400000 b\n400000 700000 a\n.\n"*/2.lab"\na\n.\n'
    Path("a.mlf").write_text(f"#!MLF!#\n{entries}")
    return "list", "a.mlf"


def test_counts_and_durations(cli, corpus):
    out = " ".join(cli("HLStats", "-c", 1, "-p", 9, "-d", "-l", "used", *corpus).out.split())
    assert "a 3 20.0 10.0 30.0 b 1 30.0 30.0 30.0" in out
    assert "PCount 'c 0 0 b 1 4 Physical" in out and out.endswith("a 4")
    assert Path("used").read_text() == "!ENTER\na\nb\n!EXIT\n"


def test_back_off_bigram(cli, corpus):
    cli("HLStats", "-b", "bigram", "-o", *corpus)
    bigram = read_arpa("bigram")
    assert bigram.words == ["!ENTER", "'c", "a", "b", "!EXIT"]
    assert 10**bigram.unigrams == pytest.approx(np.array([0, 1, 3, 1, 2]) / 7, abs=1e-4)
    assert 10**bigram.pairs == pytest.approx([1.5 / 2, 0.5 / 3, 1.5 / 3, 0.5], abs=1e-4)
    cli("HBuild", "-n", "bigram", "-u", "b", "-z", "words", "net")
    found = sentences(read_network("net"), 3)
    assert found["!ENTER a !EXIT"] == pytest.approx(math.log(0.75 * 0.5), abs=0.01)
    assert "!ENTER 'c !EXIT" in found and "!ENTER b !EXIT" not in found
    assert "lacks !ENTER" in cli("HBuild", "-n", "bigram", "list", "net").err


def test_matrix_bigram(cli, corpus):
    cli("HLStats", "-b", "bigram", "-f", 0.05, *corpus)
    assert read_matrix("bigram")[1][2] == pytest.approx([0, 0.05, 0.05, 0.3, 0.6])
    cli("HBuild", "-m", "bigram", "words", "net")
    found = sentences(read_network("net"), 3)
    assert found["!ENTER a !EXIT"] == pytest.approx(math.log(0.85 * 0.6), abs=0.01)
    assert "!ENTER !EXIT" not in found


@pytest.mark.parametrize(
    ("old", "new"), [("2=4", "2=5"), ("a b", "a q"), ("-0.3680", "x"), ("\tb a", "\tb")]
)
def test_damaged_bigrams(cli, corpus, old, new):
    cli("HLStats", "-b", "bigram", "-o", *corpus)
    Path("bigram").write_text(Path("bigram").read_text().replace(old, new))
    assert "[+8150]  bigram, line" in cli("HBuild", "-n", "bigram", "words", "net").err


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=3), min_size=1, max_size=3)
)
def test_each_word_has_a_whole_distribution(corpus):
    table = LabelTable.of([[list(map(Label, sentence))] for sentence in corpus])
    bigram = backoff_bigram(count_bigrams(table, table.names, ENDS))
    table = 10 ** (bigram.backoffs[:, None] + bigram.unigrams)
    table[bigram.firsts, bigram.seconds] = 10**bigram.pairs
    has_spare = np.bincount(bigram.firsts, minlength=len(table)) < len(table) - 1
    assert table.sum(axis=1)[has_spare] == pytest.approx(1)
    assert " ".join(["!ENTER", *corpus[0][:1], "!EXIT"]) in sentences(bigram_network(bigram), 3)


def test_word_loop_and_word_pairs(cli):
    Path("words").write_text("a x\nb y\na z\n")
    cli("HBuild", "-t", "S", "E", "words", "net")
    assert sentences(read_network("net"), 3) == {"S a E": -0.69, "S b E": -0.69}
    Path("pairs").write_text("/* note */\n>SENTENCE-END\na\n>a\nb SENTENCE-END\n>b\na\n")
    cli("HBuild", "-w", "pairs", "words", "net")
    assert sentences(read_network("net")) == {"a": -0.69, "a b a": -1.38}


def parsed(cli, grammar, *options):
    Path("grammar").write_text(grammar)
    result = cli("HParse", *options, "grammar", "net")
    return result.err or sentences(read_network("net"), 3)


def combined(parts):
    forms = [("{} {}", "{}{}"), ("({} | {})", "({}|{})"), ("[{}]", "({})?"), ("< {} >", "({})+")]
    return st.builds(
        lambda form, a, b: (form[0].format(a[0], b[0]), form[1].format(a[1], b[1])),
        st.sampled_from([*forms, ("{{{}}}", "({})*")]),
        parts,
        parts,
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.recursive(st.sampled_from([("a", "a"), ("b", "b")]), combined, max_leaves=6))
def test_grammars_agree_with_regular_expressions(cli, pair):
    every = [words for length in range(4) for words in product("ab", repeat=length)]
    expected = {" ".join(words) for words in every if re.fullmatch(pair[1], "".join(words))}
    assert set(parsed(cli, f"({pair[0]})")) == expected


def test_variables_scores_and_context_loops(cli):
    grammar = "$x = a; /* note */ $y = $x | \\(; $x = b; ( $y [c%d] )"
    assert parsed(cli, grammar, "-l") == dict.fromkeys(["b", "(", "b c", "( c"], -1.38)
    loop = "$v = a | b; ( << TLOOP_BEGIN+a | a+b | v-b+c | c+TLOOP_END | c-TLOOP_END >> )"
    assert set(parsed(cli, loop)) == {"a+b v-b+c c+TLOOP_END"}


@pytest.mark.parametrize(
    ("grammar", "number"),
    [
        ("( a | )", 3150),
        ("( a ) b", 3150),
        ("( a /* b )", 3150),
        ("( $x )", 3130),
        ("$x = a $x; ( $x )", 3150),
        ("(" * 5000, 3150),
        ("$0 = a;" + "".join(f"${n + 1} = ${n} ${n};" for n in range(60)) + "( $60 )", 3131),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_grammars(cli, grammar, number):
    assert f"[+{number}]  grammar, line 1" in parsed(cli, grammar)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("HLStats -t 2 -b matrix list a.lab", "-t has no effect"),
        ("HLStats -f 0.01 -o -b arpa list a.lab", "-f has no effect"),
        ("HBuild -z list net", "-z has no effect"),
        ("HBuild -m matrix -t a b list net", "-t has no effect"),
        ("HBuild -m matrix -s a b list net", "starts with !ENTER and ends with !EXIT"),
        ("HDMan -p list out list", "-p has no effect"),
    ],
)
def test_flags_that_do_not_apply_are_named(cli, command, message):
    Path("list").write_text("a\nb\n!ENTER\n!EXIT\n")
    Path("a.lab").write_text("a\nb\n")
    assert not cli("HLStats", "-b", "matrix", "list", "a.lab").err
    assert message in cli(*command.split()).err


def test_an_open_quote_in_a_matrix_is_named(cli, corpus):
    Path("bigram").write_text('!ENTER 0 1 0\n\n"a 0*2 1\n!EXIT 0*3\n')
    assert "[+5013]  bigram, line 3" in cli("HBuild", "-m", "bigram", "words", "net").err
