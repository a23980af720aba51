import pytest
from praatio.textgrid import IntervalTier, PointTier, Textgrid

from visemic.errors import VisemicError
from visemic.formats.phones import read_phones

HTK = "0 2500000 sil\n2500000 5000000 P\n"


def textgrid(*tiers):
    head = (
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n0.5\n<exists>\n{len(tiers)}\n'
    )
    body = '"IntervalTier"\n"{}"\n0\n0.5\n2\n0\n0.25\n""\n0.25\n0.5\n"{}"\n'
    return head + "".join(body.format(*tier) for tier in tiers)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.lab", HTK.encode()),
        ("a.PHN", b"0 4000 sil\r\n4000 8000 P\r\n"),
        ("all.mlf", f'#!MLF!#\n"../../x/a.rec"\n{HTK}.\n'.encode()),
        ("a.TextGrid", textgrid(("words", "pa"), ("phones", "P")).encode()),
        ("a.TextGrid", textgrid(("segments", "P")).replace("\n", "\r\n").encode("utf-16")),
        ("a.TextGrid", textgrid(("segments", "P")).encode("utf-8-sig")),
        ("a.TextGrid", textgrid(("segments", "P")).replace("0.", "0,").strip().encode()),
        ("a.TextGrid", textgrid(("segments", "P")).replace("0.25", "2.5e-1\n").encode()),
    ],
)
def test_every_format_gives_the_same_phones(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_phones(tmp_path / name) == {"a": [("sil", 0, 0.25), ("P", 0.25, 0.5)]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.lab", "sil\np\n", "has no times"),
        ("a.lab", "", "has no phones"),
        ("a.lab", "0 5000000 a\n1000000 6000000 b", "out of order"),
        ("a.lab", "0 250 a\n250 500 b", "last only"),
        ("a.TextGrid", textgrid(("phones", "a"))[:-13], "cut short"),
        ("a.TextGrid", textgrid(("phones", "a")) + '0.5\n1\n"b"', "line 19.*more than its sizes"),
        ("a.TextGrid", "nonsense", "not a readable TextGrid"),
        ("a.TextGrid", textgrid(("one", "a"), ("two", "b")), "which tier.*one, two"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(VisemicError, match=message):
        read_phones(tmp_path / name)


@pytest.mark.parametrize("form", ["short_textgrid", "long_textgrid"])
def test_textgrids_that_praatio_writes(tmp_path, form):
    grid, spoken = Textgrid(), [(5e-05, 0.25, 'a "b" = [1]'), (0.25, 0.5, "ə!")]
    grid.addTier(PointTier("tones", [(0.1, "H*")], 0, 0.5))
    grid.addTier(IntervalTier("Anna - phones", spoken, 0, 0.5))
    grid.save(str(tmp_path / "a.TextGrid"), form, includeBlankSpaces=True)
    phones = read_phones(tmp_path / "a.TextGrid")["a"]
    assert phones == [("sil", 0, 5e-05), *((name, start, end) for start, end, name in spoken)]
