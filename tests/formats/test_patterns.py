from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from visemic.formats.patterns import masked, matches
from visemic.hmm.matching import NameIndex


@given(st.text("ab*?", max_size=6), st.lists(st.text("ab/", max_size=6), min_size=20))
def test_agrees_with_the_shell(pattern, names):
    assert [matches(pattern, n) for n in names] == [fnmatchcase(n, pattern) for n in names]


def test_brackets_are_ordinary_and_many_stars_are_cheap():
    assert matches("*[2]*", "a[2]")
    assert not matches("*a" * 40 + "b", "a" * 500)


def test_a_question_mark_is_one_byte_as_in_htk():
    assert [matches(pattern, "é") for pattern in ("?", "??")] == [False, True]
    assert [len(NameIndex(["é"]).find([pattern])) for pattern in ("?", "??")] == [0, 1]


def test_masks():
    assert masked("*/%%_*.rec", "x/y/s1_a.rec") == "s1"
    assert masked("%%_*", "abc_") is None
