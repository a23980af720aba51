"""What HTK reads is read, with a notice if it looks like a mistake."""

import re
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
from visemic.talker.english.lexicon import Lexicon

TIMED = "0 100 sil\n100 300 m\n"
WORDS = "ONE w ah n\nTWO t uw\nTEN t eh n\n"
FULL_CONTEXTS = "x^a-b+c=d@1_2/B:1-1!0-2;0-4|ae\na^b-c+d=e@2_1/B:1-1!0-2;0-4|ae\n"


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
        (read_labels, "start;end;label\n0;100;sil\n100;300;m\n", "line 2.*semicolon"),
        (read_labels, "0,100,sil\n", "comma"),
        (read_labels, "0,5 1,0 sil\n", "comma"),
        (read_labels, "0 1,5 sil\n", "comma"),
        (read_labels, "0\xa0100 sil\n", "no-break"),
        (read_labels, "0 2.000.000 sil\n", "thousands"),
        (read_mlf, '#!MLF!#,\n"a",\nsil,\n.,\n', "alone its first line"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_certainly_wrong_is_refused(read, reader, text, message):
    with pytest.raises(VisemicError, match=message):
        read(reader, text)


@pytest.mark.parametrize(
    ("reader", "text", "notice"),
    [
        (read_labels, f"start end label\n{TIMED}", "line 1: 'start end label'.*a title"),
        (read_labels, "My labels\n500 900 a\n", "line 1: 'My labels'.*a title"),
        (read_labels, "#\n0.25 121 a\n", "`label_format` ESPS"),
        (read_labels, '"0 100 sil"\n"100 300 m"\n', "one name"),
        (read_labels, "```\nsil\n```\n", "'```'.*not data"),
        (read_dictionary, "A;ah\nB;b iy\nC s iy\n", "line 1.*semicolons"),
        (read_dictionary, "ONE ; w ah n\nTWO ; t uw\n", "semicolons"),
        (read_dictionary, '"ONE" "w ah n"\n"TWO" "t uw"\n', "one name"),
        (read_dictionary, f"sep=;\n{WORDS}", "not data"),
        (read_dictionary, f"{WORDS}NO n\xa0ow\n", "line 4.*no-break"),
        (read_dictionary, "ah\tA\nw ah n\tONE\nt uw\tTWO\n", "line 2.*first field"),
        (read_dictionary, "A\t0.99\t0.1\t1.0\tah\n", "first number"),
        (read_model_list, "a-b+c;\nsil;\n", "semicolons"),
        (GRAMMAR.read, "RP a b\xa0c\n", "line 1.*no-break"),
    ],
)
def test_a_likely_mistake_is_read_with_a_notice(read, reader, text, notice):
    entries, notices = read(reader, text)
    assert len(entries) == text.count("\n")
    assert re.search(notice, notices)


def test_a_missing_word_comes_with_the_hint(read):
    with pytest.raises(VisemicError, match=r"no pronunciation for A.*line 1.*semicolons"):
        read(read_dictionary, "A;ah\n")[0].require(["A"])


def test_hled_points_out_numbers_that_become_phones(cli):
    for name, text in {"dict": "A 0.9 0.1 ah\n", "a.lab": "A\n", "ex.led": "EX\n"}.items():
        Path(name).write_text(text)
    assert "first number" in cli("HLEd", "-d", "dict", "-i", "out", "ex.led", "a.lab").err


def test_a_talkers_dictionary_of_cells_is_not_silently_unused(tmp_path):
    (tmp_path / "dict").write_text("ONE,w ah n\n")
    with pytest.raises(VisemicError, match="commas"):
        Lexicon(tmp_path / "dict").words("one")


def test_times_in_quotes_are_times(read):
    (label,), _ = read(read_labels, '"0"\t"100"\t"sil"\n')
    assert (label.name, label.start, label.end) == ("sil", 0, 100)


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
        (read_labels, "0 100 Well,\n100 200 yes,\n"),
        (read_labels, "0 100 1,000 NUMBER\n100 200 3;x\n1,000 NUMBER\n1,a\n"),
        (read_dictionary, "DA d, a\nNET n, e t\nPYAT p, a t,\n"),
        (read_dictionary, "MA m a,1\nMB m a,2\nMC [m a,3\n"),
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
        (GRAMMAR.read, "DP , ;\nAS sp\n"),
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
