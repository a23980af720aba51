import pytest

from visemic.errors import VisemicError
from visemic.formats.dictionary import Dictionary, Pronunciation, read_dictionary


def test_any_order_with_symbols_and_probabilities():
    words = Dictionary('the dh ax\n\n sil [] sil\n\\\'em [THEM] 0.5 m\nthe\tdh iy\n"a b" x\nnone')
    assert dict(words) == {
        "the": [Pronunciation(("dh", "ax")), Pronunciation(("dh", "iy"))],
        "sil": [Pronunciation(("sil",), "")],
        "'em": [Pronunciation(("m",), "THEM", 0.5)],
        "a b": [Pronunciation(("x",))],
        "none": [Pronunciation(())],
    }


@pytest.mark.parametrize("line", ["b 0,5 y", "b 1.5 y", "b 0 y", "b 0,5 y", "'b y", "b 'y"])
def test_bad_lines_are_located(line):
    with pytest.raises(VisemicError, match="line 2"):
        dict(Dictionary(f"a x\n{line}"))


def test_a_bad_pronunciation_spoils_only_its_word():
    assert Dictionary("a 1 x\nb 2 y")["a"] == [Pronunciation(("x",))]


def test_words_that_start_with_a_quote_spoil_no_others():
    words = Dictionary("\"QUOTE k w ow t\n'EM ah m\nA ah")
    assert words["A"] == [Pronunciation(("ah",))]
    with pytest.raises(VisemicError, match=r"line 2.*never closed"):
        words["'EM"]


def test_missing_words_are_listed_together():
    with pytest.raises(VisemicError, match=r"RED \(nearest: red\), zzz"):
        Dictionary("red r eh d").require(["RED", "red", "zzz"])


def test_users_file(shared):
    path = shared / "data/user-files/dict/french.dict"
    words = read_dictionary(path)
    assert words["banco"] == [Pronunciation(("b", "A", "k", "o"))]
    assert sum(map(len, words.values())) == len(path.read_bytes().strip().splitlines())
