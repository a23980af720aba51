from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visemic.arrays import Ragged
from visemic.labels.errors import align_labels


@pytest.fixture
def score(cli):
    def score(references, recognised, *options):
        for extension, files in (("lab", references), ("rec", recognised)):
            entries = [f'"*/s{n}_x.{extension}" {file} . ' for n, file in enumerate(files)]
            Path(extension).write_text(f"#!MLF!# {''.join(entries)}".replace(" ", "\n"))
        Path("list").write_text("b\na\nlong\n")
        result = cli("HResults", *options, "-I", "lab", "list", "rec")
        return result.out + result.err

    return score


sequences = st.lists(st.integers(0, 2), max_size=6).map(tuple)


@given(sequences, sequences, st.booleans())
def test_alignment_is_the_cheapest(said, heard, nist):
    change, gap = (4, 3) if nist else (10, 7)

    @cache
    def cost(a, b):
        if not a or not b:
            return gap * len(a + b)
        both = cost(a[1:], b[1:]) + change * (a[0] != b[0])
        return min(both, gap + cost(a[1:], b), gap + cost(a, b[1:]))

    found = align_labels(*(Ragged.from_rows([s], np.int32) for s in (said, heard)), nist, True)
    assert found.counts[0] @ [0, gap, change, gap] == cost(said, heard)
    assert [tuple(column[column >= 0]) for column in found.steps.T] == [said, heard]


@pytest.mark.parametrize(("nist", "preferred"), [(False, "SDI"), (True, "DSI")])
def test_ties_between_alignments(nist, preferred):
    change, gap = (4, 3) if nist else (10, 7)

    @cache
    def best(a, b):
        ways = {
            "S": (a[:-1], b[:-1], change * (a[-1] != b[-1]), [a[-1], b[-1]]) if a and b else None,
            "D": (a[:-1], b, gap, [a[-1], -1]) if a else None,
            "I": (a, b[:-1], gap, [-1, b[-1]]) if b else None,
        }
        found = [
            (best(x, y)[0] + cost, [*best(x, y)[1], step])
            for x, y, cost, step in filter(None, map(ways.get, preferred))
        ]
        return min(found, key=lambda way: way[0], default=(0, []))

    said, heard = np.random.default_rng(0).integers(3, size=(2, 60, 5)).tolist()
    found = align_labels(*(Ragged.from_rows(s, np.int32) for s in (said, heard)), nist, True)
    want = [step for a, b in zip(said, heard, strict=True) for step in best((*a,), (*b,))[1]]
    assert found.steps.tolist() == want


def test_summary_and_alignments(score):
    out = score(["a b", "a x c b", "a"], ["a b", "long a y b", ""], "-t", "-f", "-k", "s%_*")
    assert "SENT: %Correct=33.33 [H=1, S=2, N=3]" in out
    assert "WORD: %Corr=57.14, Acc=42.86 [H=4, D=2, S=1, I=1, N=7]" in out
    assert "s1_x.lab vs s1_x.rec\n LAB:      a x c b \n REC: long a   y b \n" in out
    assert "s1_x.rec:   50.00( 25.00)  [H=   2, D=  1, S=  1, I=  1, N=  4]" in out
    assert "\n0: 100.00(100.00)  [H=   2, D=  0, S=  0, I=  0, N=   2] 100.00 [N=  1]" in out


def test_nist_ties_and_layout(score):
    out = score(["a x c b"], ["a y b"], "-n", "-h", "-t")
    assert " REC: a y   b \n" in out
    assert "| Sum/Avg |    1  |  50.00  25.00  25.00   0.00  50.00 100.00 |" in out


def test_equivalences_case_contexts_and_alternatives(score):
    options = "-c -s -e a b -e b c -z none -e none sp -d 2".split()
    assert "[H=3, D=0, S=0, I=0" in score(["a a sp Q"], ["z /// x-b+y c q /// a"], *options)
    assert "[H=0, D=0, S=1, I=0" in score(["a", "a"], ["z /// a", "a"], "-m", 1)


def test_confusions(score):
    out = score(["a a a", "b b"], ["a b a", "long b b"], "-p")
    assert "\n   a   1   2   0    0 [66.7/20.0]\n" in out
    assert "\nIns    0   0   1\n" in out
    assert "lacks x, y" in score(["x"], ["y"], "-p")


def test_large_confusions_stay_apart(score):
    out = score(["a"] * 2300, ["b"] * 1100 + ["a"] * 1200, "-p")
    assert "\n   a  1100 1200   0 [" in out


def test_refusals(score):
    assert "word spotting" in score(["a"], ["a"], "-w")
    assert "no labels for s1_x.lab, s2_x.lab" in score(["a"], ["a", "b", "c"])


def test_aligned_names_may_hold_any_byte(score):
    lines = score(["a", "é b", "b"], [r"x\000y", "b", "a"], "-t").split("\n")
    assert [line for line in lines if line.startswith((" LAB", " REC"))] == [
        *(" LAB: a   ", " REC: x\0y "),
        *(" LAB: é b ", " REC:   b "),
        *(" LAB: b ", " REC: a "),
    ]


@pytest.mark.parametrize(("flags", "room"), [([], 70), (["-h"], 54)])
def test_the_heading_shows_the_end_of_a_long_name(cli, score, flags, room):
    score(["a"], ["a"])
    fits, long = "f" * room, "g" * room + "h"
    Path("lab").rename(fits)
    Path("rec").rename(long)
    words = cli("HResults", *flags, "-I", fits, "list", long).out.split()
    assert fits in words and f">{long[2:]}" in words
