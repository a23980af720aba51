import pytest

from visemic.errors import VisemicError
from visemic.signal.kinds import Kind
from visemic.signal.streams import standard_streams, stream_order


@pytest.mark.parametrize(
    ("written", "spelt", "code"),
    [
        ("MFCC_0_D_A", "MFCC_D_A_0", 0x2306),
        ("mfcc_0_k", "MFCC_K_0", 0x3006),
        ("PLP_0_D_A_N_Z", "PLP_D_N_A_Z_0", 0x2B8B),
        ("USER_T_A_D", "USER_D_A_T", 0x8309),
    ],
)
def test_spelling_and_code(written, spelt, code):
    kind = Kind.parse(written)
    assert (str(kind), kind.code, Kind.from_code(code)) == (spelt, code, kind)


@pytest.mark.parametrize("text", ["", "MFC", "MFCC_X", "MFCC_", "MFCC_DA"])
def test_unknown_kinds_are_refused(text):
    with pytest.raises(VisemicError) as caught:
        Kind.parse(text)
    assert caught.value.number == 6370


@pytest.mark.parametrize(
    ("kind", "streams"),
    [
        ("MFCC_E", [[0, 1], [2]]),
        ("MFCC_D", [[0, 1], [2, 3]]),
        ("MFCC_E_D", [[0, 1, 3, 4], [2, 5]]),
        ("MFCC_E_D", [[0, 1], [3, 4], [2, 5]]),
        ("MFCC_E_D_N", [[0, 1], [2, 3], [4]]),
        ("MFCC_0_D_A", [[0, 1, 2], [3, 4, 5], [6, 7, 8]]),
        ("MFCC_0_D_A", [[0, 1], [3, 4], [6, 7], [2, 5, 8]]),
        ("MFCC_0_D_A_N", [[0, 1, 2, 3, 5, 6], [4, 7]]),
        ("MFCC_0_D_A_N", [[0, 1], [2, 3, 4], [5, 6, 7]]),
        ("MFCC_D_A_T", [[0, 1, 2, 3], [4, 5], [6, 7]]),
    ],
)
def test_standard_streams(kind, streams):
    assert standard_streams(Kind.parse(kind), sum(map(len, streams)), len(streams)) == streams


@pytest.mark.parametrize(("kind", "count"), [("MFCC_D_A", 2), ("MFCC_D", 3), ("MFCC_E_D", 4)])
def test_kinds_that_do_not_split(kind, count):
    with pytest.raises(VisemicError, match="no standard way"):
        standard_streams(Kind.parse(kind), 12, count)


def test_columns_move_only_for_standard_widths():
    kind = Kind.parse("MFCC_E_D")
    assert stream_order(kind, [4, 2]) == [0, 1, 3, 4, 2, 5]
    assert stream_order(kind, [3, 3]) is None
    assert stream_order(Kind.parse("USER_D"), [4, 2]) is None
