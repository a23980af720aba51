from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from visemic.formats.patterns import masked, matches


@given(st.text("ab*?", max_size=6), st.lists(st.text("ab/", max_size=6), min_size=20))
def test_agrees_with_the_shell(pattern, names):
    assert [matches(pattern, n) for n in names] == [fnmatchcase(n, pattern) for n in names]


def test_brackets_are_ordinary_and_many_stars_are_cheap():
    assert matches("*[2]*", "a[2]")
    assert not matches("*a" * 40 + "b", "a" * 500)


def test_masks():
    assert masked("*/%%_*.rec", "x/y/s1_a.rec") == "s1"
    assert masked("%%_*", "abc_") is None
