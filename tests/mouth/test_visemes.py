import pytest

from visemic.errors import VisemicError
from visemic.formats.visemes import read_visemes
from visemic.mouth.phones import Phone, without_gaps
from visemic.mouth.visemes import trisemes
from visemic.talker.stand_ins import nearest_visemes

TIMIT = """iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h jh ch b d g p t k dx s sh
z zh f th v dh m n ng em nx en eng l r w y hh hv el bcl dcl gcl pcl tcl kcl q pau epi h#""".split()


def test_the_papers_examples_and_other_spellings():
    table = read_visemes()
    assert len(table.stand_ins) == 26
    assert trisemes(table.visemes(["ch", "aa", "r"])) == ["A+O", "A-O+G", "O-G"]
    assert table.visemes(["AA1", "P", "ah0", "sp", "SIL", "h#"]) == list("ODYZZZ")
    assert len(table.visemes(TIMIT)) == 61


def test_unknown_phones_are_listed_together():
    with pytest.raises(VisemicError, match=r"aaa \(nearest: aa\), qq"):
        read_visemes().visemes(["qq", "p", "aaa"])


def test_stand_ins_are_followed_until_one_is_known():
    table = read_visemes()
    assert nearest_visemes(table, {"T", "P"})["U"] == "P"
    assert nearest_visemes(table, {"S", "Z"})["U"] == "S"
    assert nearest_visemes(table, {"Z", "U"})["D"] == "U"


def test_a_users_table_may_tell_cases_apart(tmp_path):
    (tmp_path / "table").write_bytes(
        b"\xef\xbb\xbfhiss s # plain\r\nhush\tS | hiss\r\n\r\nrest sil"
    )
    assert read_visemes(tmp_path / "table").visemes(["s", "S", ""]) == ["hiss", "hush", "rest"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A p\nB p\nZ sil", "line 2, at 'p': the phone already belongs to A"),
        ("A p", "no viseme has the phone sil"),
        ("A p | Q\nZ sil", "at 'Q': a stand-in for A is not a viseme"),
        ("A-1 p", "line 1.*not a viseme"),
    ],
)
def test_bad_tables(tmp_path, text, message):
    (tmp_path / "table").write_text(text)
    with pytest.raises(VisemicError, match=message):
        read_visemes(tmp_path / "table")


def test_gaps_and_pauses_become_single_silences():
    phones = [Phone("p", 1, 2), Phone("sp", 2, 2), Phone("aa", 2, 3), Phone("sp", 3, 4)]
    filled = without_gaps([*phones, Phone("pau", 4, 5)], duration=6)
    assert filled == [("sil", 0, 1), ("p", 1, 2), ("aa", 2, 3), ("sil", 3, 6)]
