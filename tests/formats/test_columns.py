import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visemic.arrays import Ragged, indices
from visemic.formats.columns import Chosen, escaped_names, packed, printed, ranks, unpacked
from visemic.formats.dictionary import Dictionary
from visemic.formats.files import encode
from visemic.formats.strings import split

names = st.text("a1 \t'\"\\é\x7f", max_size=4)
words = st.builds(
    str.__add__, st.sampled_from(["", "seven__", "eight___"]), st.text("aé", max_size=3)
)


@given(st.lists(words, max_size=40))
def test_ranks_follow_the_bytes(given_names):
    order = sorted(set(map(encode, given_names)))
    found = ranks(packed(given_names), np.arange(len(given_names)))
    assert found.tolist() == [order.index(encode(name)) for name in given_names]


@given(st.lists(names.filter(bool), min_size=1, max_size=5, unique=True), st.booleans())
def test_escaped_names_read_back(given_names, octal):
    spelt = escaped_names(given_names, octal=octal)
    assert split(" ".join(spelt)) == given_names == list(Dictionary("\n".join(spelt)))
    assert "".join(spelt).isascii() or not octal


def test_spellings():
    assert escaped_names(["", "'em", "o'c", "é ~"]) == ['""', "\\'em", "o'c", r"\303\251\040~"]
    assert escaped_names(["é"], octal=False) == ["é"]


@pytest.mark.parametrize("decimals", [1, 2, 6])
def test_numbers_are_printed_as_by_printf(decimals):
    rng = np.random.default_rng(0)
    values = np.hstack(
        [rng.normal(size=5000) * 10.0 ** rng.integers(-8, 30, 5000), [0, 0.125, 2.5]]
    )
    values = values.astype(np.float32).astype(np.float64)
    template, whole = f"%-5d=%.{decimals}f;", indices(np.arange(len(values)) ** 2 - 9)
    want = "".join(template % row for row in zip(whole, values, strict=True))
    assert b"".join(printed(template, whole, values)).decode() == want


def test_texts_singly_and_in_runs():
    texts = packed(["x" * 17, "", "yz"])
    runs = Ragged.from_rows([[2, 0, 2], []], np.int32)
    found = printed("%-3s|%s\n", Chosen(texts, indices([1, 0])), Chosen(texts, runs))
    assert b"".join(found).decode() == f"   |yz{'x' * 17}yz\n{'x' * 17}|\n"
    with pytest.raises(ValueError, match="no such row"):
        unpacked(texts, [3])
