"""Titles, cells and quotes are named, and names that only look like them are read."""

from pathlib import Path

import pytest

from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.dictionary import read_dictionary
from visemic.formats.labels import read_labels
from visemic.formats.mlf import read_mlf
from visemic.formats.model_list import read_model_list
from visemic.formats.script import read_script
from visemic.jobs.edit_dictionary import GRAMMAR

TIMED = "0 100 sil\n100 300 m\n"
WORDS = "ONE w ah n\nTWO t uw\nTEN t eh n\n"
FULL_CONTEXTS = "x^a-b+c=d@1_2/B:1-1!0-2;0-4|ae\na^b-c+d=e@2_1/B:1-1!0-2;0-4|ae\n"


def read_commands(path, _):
    return GRAMMAR.read(path)


@pytest.fixture
def read(tmp_path):
    def call(reader, text):
        (tmp_path / "file").write_text(text)
        notices = Notices()
        return reader(tmp_path / "file", notices), "\n".join(notices.said)

    return call


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_labels, f"start end label\n{TIMED}", "line 1, at 'start end label': a title"),
        (read_labels, "\nMy labels\n500 900 a\n", "line 2, at 'My labels': a title"),
        (read_labels, "#\n0.25 121 a\n", "-G ESPS"),
        (read_mlf, f'#!MLF!#\n"a"\n{TIMED}.\n"b"\nstart end label\n{TIMED}.', "line 7.*a title"),
        (read_labels, "start;end;label\n0;100;sil\n100;300;m\n", "semicolon"),
        (read_labels, TIMED.replace("\n", ",\n"), "commas"),
        (read_labels, '"0"\t"100"\t"sil"\n"100"\t"300"\t"m"\n', "in quotes"),
        (read_labels, '"0 100 sil"\n"100 300 m"\n', "in quotes"),
        (read_labels, "0 2.000.000 sil\n", "thousands"),
        (read_labels, "```\nsil\n```\n", "at '```'"),
        (read_mlf, '#!MLF!#,\n"a",\nsil,\n.,\n', "alone its first line"),
        (read_dictionary, "A;ah\nB;b iy\nC s iy\n", "semicolons"),
        (read_dictionary, "ONE,w ah n\n", "commas"),
        (read_dictionary, "My words\n'EM;ah m\nÉTÉ;e t e\nA-B;ey b iy\n", "line 2.*semicolons"),
        (read_dictionary, "ONE ; w ah n\nTWO ; t uw\n", "semicolons"),
        (read_dictionary, "ONE w, ah, n\nTWO t, uw\n" * 5000 + "A ah\n", "commas"),
        (read_dictionary, '"ONE" "w ah n"\n"TWO" "t uw"\n', "in quotes"),
        (read_dictionary, f"sep=;\n{WORDS}", "at 'sep=;'"),
        (read_dictionary, f"{WORDS}OH\xa0ow\n", "line 4.*no-break"),
        (read_dictionary, f"{WORDS}NO n\xa0ow\n", "line 4.*no-break"),
        (read_dictionary, "ah\tA\nw ah n\tONE\nt uw\tTWO\n", "line 2.*before the word"),
        (read_dictionary, "ONE\tw ah n\tchecked\nTWO\tt uw\t12\n", "follows the phones"),
        (read_dictionary, "A\t0.99\t0.1\t1.0\tah\nB 1.0 0.2 0.9 b iy\n", "several numbers"),
        (read_model_list, "a-b+c;\nsil;\n", "semicolons"),
        (read_commands, "AS sp,\nMP sil sil sp,\n", "commas"),
        (read_commands, "RP a b\xa0c\n", "line 1.*no-break"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals(read, reader, text, message):
    with pytest.raises(VisemicError, match=message):
        read(reader, text)


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_labels, f"Labels\n{TIMED}"),
        (read_dictionary, f"Word Pronunciation\n{WORDS}"),
        (read_dictionary, f"Anna's export, take 3\n{WORDS}"),
        (read_dictionary, f"Values\n{WORDS}"),
        (read_dictionary, "My words\nONE\nTWO\n"),
        (read_model_list, "Monophones:\na\nb\n"),
        (read_model_list, "logical physical\na\nb a\n"),
        (read_model_list, "Take 3\na\nb\n"),
    ],
)
def test_a_title_that_could_be_an_entry_gets_a_notice(read, reader, text):
    _, notices = read(reader, text)
    assert "file, line 1" in notices and "If it is a title" in notices


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (read_labels, "sil\n500 900 a\n"),
        (read_labels, "w ONE\nah\n500 900 t TWO\n"),
        (read_labels, "w ONE\nah\nn\n"),
        (read_labels, "Well,\nyes\n,\nI;\ndo\n"),
        (read_labels, "Hello, world\n"),
        (read_labels, '"turn left"\n"turn right"\n'),
        (read_labels, FULL_CONTEXTS),
        (read_model_list, FULL_CONTEXTS),
        (read_model_list, "sp silence\na\nsilence\n"),
        (read_model_list, "sil\na-b+c x\nx-b+c x\n"),
        (read_dictionary, ",COMMA k aa m ax\n;SEMI-COLON s eh m iy\n, sil\n; sil\n"),
        (read_dictionary, "1,000 th aw\n2,000 t uw\n"),
        (read_dictionary, f"!SIL silence\n{WORDS}"),
        (read_dictionary, f"SENT-END [] silence\n{WORDS}"),
        (read_dictionary, f"A ax\n{WORDS}NET n; e t\n"),
        (read_dictionary, f"{WORDS}NEW\xa0YORK [New\xa0York] n uw\n"),
        (read_dictionary, "ONE\nNEW\xa0YORK\n"),
        (read_dictionary, "ONE\tw ah n\tsp\nTWO\tt uw\tsp\n"),
        (read_dictionary, "ONE\tw ah n\t\nTWO\tt uw\t\n"),
        (read_dictionary, "ONE\tw\tah\tn\nTWO  \tt\tuw\n"),
        (read_dictionary, "A [A]\tah\nI [I I]\tay\nO [O]\tow\n"),
        (read_dictionary, "A 0.5\tah\nI 1.0\tay\n"),
        (read_commands, "DP , ;\nAS sp\n"),
    ],
)
def test_look_alikes_are_read_in_silence(read, reader, text):
    entries, notices = read(reader, text)
    assert (len(entries), notices) == (text.count("\n"), "")


def test_an_untimed_alternative_is_no_title(read):
    assert len(read(read_labels, f"w ONE\nah\n///\n{TIMED}")[0]) == 2


def test_a_script_file_of_cells(cli):
    Path("script").write_text("a.wav,a.mfc\n")
    assert read_script("script") == ["a.wav,a.mfc"]
    Path("a.wav").touch()
    with pytest.raises(VisemicError, match="separated by commas"):
        read_script("script")


@pytest.mark.parametrize(
    ("text", "notice"),
    [(f"My dictionary\n{WORDS}", "If it is a title"), ('"ONE w ah n"\n', "has no phones")],
)
def test_hdman_speaks_up(cli, text, notice):
    Path("source").write_text(text)
    assert notice in cli("HDMan", "out", "source").err


@pytest.mark.parametrize(("title", "flags"), [("My dictionary", ["-h", 1, 1]), ("# Exported", [])])
def test_hdman_is_silent_about_a_title_that_it_skips(cli, title, flags):
    Path("source").write_text(f"{title}\n{WORDS}")
    assert cli("HDMan", *flags, "out", "source").err == ""


def test_a_name_after_spaced_times_may_hold_a_comma(read):
    labels, _ = read(read_labels, "0 100 a,b\n100 200 c;d\n")
    assert [label.name for label in labels] == ["a,b", "c;d"]
