import pytest

from visemic.hmm.names import Context, base_phone, in_name_order


def test_order_is_by_hash_and_then_last_first():
    assert in_name_order(["Aa", "BB", "C#", "é", "z", "zzz"]) == ["z", "C#", "BB", "Aa", "é", "zzz"]
    assert in_name_order([]) == []


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("b", ("", "b", "")),
        ("a-b", ("a", "b", "")),
        ("b+c", ("", "b", "c")),
        ("x^a-b+c=d/B:1-2+3", ("x^a", "b", "c=d/B:1-2+3")),
    ],
)
def test_contexts(name, parts):
    assert (Context.of(name), base_phone(name), str(Context(*parts))) == (parts, "b", name)
