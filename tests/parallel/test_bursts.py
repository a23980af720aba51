import pytest

from visemic.errors import VisemicError
from visemic.parallel.bursts import BURST_BYTES, BURST_ITEMS, in_bursts


@pytest.mark.parametrize(
    ("size", "ahead"), [(0, BURST_ITEMS), (BURST_BYTES // 4, 4), (BURST_BYTES, 1)]
)
def test_a_burst_is_bounded_in_items_and_in_bytes(size, ahead):
    pending = iter(range(100))
    items = in_bursts(pending, lambda _: size)
    assert next(items) == 0
    assert next(pending) == ahead
    assert list(items) == [n for n in range(1, 100) if n != ahead]


def test_an_error_comes_after_the_items_before_it():
    def made():
        yield from "ab"
        raise VisemicError("bad")

    items = in_bursts(made(), len)
    assert [next(items), next(items)] == ["a", "b"]
    with pytest.raises(VisemicError, match="bad"):
        next(items)
