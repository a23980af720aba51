from fnmatch import fnmatchcase

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from visemic.hmm.matching import NameIndex, unpacked

NAMES = st.lists(st.text("ab-", max_size=7), max_size=140)
QUESTIONS = st.lists(st.lists(st.text("ab-*?", max_size=7), min_size=1, max_size=3), max_size=70)


@given(NAMES, QUESTIONS)
def test_answers_agree_with_fnmatch(names, questions):
    expected = [[any(fnmatchcase(name, p) for p in group) for name in names] for group in questions]
    expected = np.array(expected, bool).reshape(len(questions), len(names))
    index = NameIndex(names)
    assert (unpacked(index.answers(questions), len(names)) == expected).all()
    assert (unpacked(index.answers_by_name(questions), len(questions)) == expected.T).all()


def test_a_piece_may_end_the_name():
    assert NameIndex(["xab", "xa", "xabx"]).find(["*a?*"]).tolist() == [0, 2]


def test_find_goes_pattern_by_pattern():
    assert NameIndex(["ab", "b", "bb"]).find(["b*", "?b"]).tolist() == [1, 2, 0, 2]


def test_brackets_are_literal_and_names_are_bytes():
    index = NameIndex(["a[1]", "a1", "\udca7-a", "é-a"])
    assert index.find(["a[1]"]).tolist() == [0]
    assert index.find(["?-a"]).tolist() == [2]


def test_many_stars_cause_no_backtracking():
    index = NameIndex(["a" * 5000, "a" * 5000 + "b"])
    assert index.find(["*a" * 200 + "*b", "*a?" * 200 + "*c*"]).tolist() == [1]
