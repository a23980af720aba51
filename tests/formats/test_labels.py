import pytest
from hypothesis import given
from hypothesis import strategies as st

from visemic.errors import VisemicError
from visemic.formats.labels import (
    USUAL_QUOTING,
    LabelText,
    format_labels,
    format_names,
    parse_labels,
    read_labels,
)
from visemic.formats.mlf import read_mlf, write_mlf
from visemic.labels.label import Auxiliary, Label
from visemic.labels.table import LabelTable
from visemic.report import Reporter


def parsed(text, *arguments):
    table = parse_labels([LabelText("a.lab", text.encode(), "a.lab")], *arguments)
    return table.transcriptions()[0]


def test_every_field_is_optional_but_the_name():
    text = 'a\n5 b\n 0\t10 c -1.5 word 2 phrase\n\n1e3 2e3 1a\n"7"\n///\ncaf\\303\\251'
    higher = (Auxiliary("word", 2), Auxiliary("phrase"))
    first = [Label("a"), Label("b", 5), Label("c", 0, 10, -1.5, higher), Label("1a", 1000, 2000)]
    assert parsed(text) == [[*first, Label("7")], [Label("café")]]


def test_timed_rows_that_only_resemble_the_usual():
    assert parsed("0 1 a\\ 5\n1 2 b  2\n2 3 c 1 W\n3 4 d W\n") == [
        [
            Label("a 5", 0, 1),
            Label("b", 1, 2, 2),
            Label("c", 2, 3, 1, (Auxiliary("W"),)),
            Label("d", 3, 4, 0, (Auxiliary("W"),)),
        ]
    ]


def test_unprintable_bytes_are_written_in_octal():
    assert b"".join(format_labels(LabelTable.of([[[Label("a\x7f")]]]))) == b"a\\177\n"


@given(st.lists(st.text("!~a\x7fé", max_size=26).map("x".__add__), max_size=80))
def test_names_of_any_length_are_read_and_listed_once(names):
    text = "".join(f"{name}\n0 1 {name} 2\n" for name in names).encode()
    table = parse_labels([LabelText("a.lab", text, "a.lab")])
    assert table.row_names()[::2] == table.row_names()[1::2] == names
    listed = b"".join(format_names(table, USUAL_QUOTING)).decode()
    assert listed.isascii()
    assert [label.name for label in parsed(listed)[0]] == list(dict.fromkeys(names))


def test_seconds_are_converted_with_a_notice():
    notices = []
    reporter = Reporter()
    reporter.notice = notices.append
    assert parsed("0 0.31 a\n0.31 2 b", "HTK", reporter) == [
        [Label("a", 0, 3100000), Label("b", 3100000, 20000000)]
    ]
    assert parsed("0.0 1250000.4 a", "HTK", reporter) == [[Label("a", 0, 1250000)]]
    assert len(notices) == 1 and "seconds" in notices[0]


def test_other_formats():
    assert parsed("0 16 a", "TIMIT") == [[Label("a", 0, 10000)]]
    assert parsed("signal x\n#\n0.1 121 a\n0.25 121 b\n", "ESPS") == [
        [Label("a", 0, 1000000), Label("b", 1000000, 2500000)]
    ]


@pytest.mark.parametrize(
    "line", ["0 10", "0 10 5", "a 1 2", "'em", "0,5 1,2 a", "0;10;a", "1e30 a", "a " * 40]
)
def test_bad_lines_are_located(line):
    with pytest.raises(VisemicError) as caught:
        parsed(f"ok\n{line}\n")
    assert (caught.value.file, caught.value.line) == ("a.lab", 2)


names = st.text("ab1.-/,'\"\\ é*", min_size=1, max_size=4)
scores = st.sampled_from([0.0, -1.5, 20.25])
higher = st.lists(st.builds(Auxiliary, names, scores), max_size=2).map(tuple)
times = st.integers(0, 10**13)
labels = st.builds(Label, names, times, times, scores, higher) | names.map(Label)


@given(st.lists(st.lists(st.lists(labels, max_size=4), min_size=1, max_size=3), max_size=3))
def test_what_is_written_reads_back(files):
    texts = [LabelText("a", bytes(text), "a") for text in format_labels(LabelTable.of(files))]
    assert parse_labels(texts).transcriptions() == files


def test_users_files(shared):
    folder = shared / "data/user-files/lab"
    assert read_labels(folder / "jsut_seconds.lab")[0].end == 3125000
    assert read_labels(folder / "three_level.lab")[3].auxiliary == (Auxiliary("b"),)
    for name in ("arctic_phone", "arctic_state", "hts_gen_alice09"):
        rows = [line.split() for line in (folder / f"{name}.lab").read_text().splitlines()]
        read = read_labels(folder / f"{name}.lab")
        assert [label.name for label in read] == [row[-1] for row in rows]
        assert [label.end for label in read] == [int(r[1]) if r[1:] else None for r in rows]


def test_thousands_of_files_come_back_from_an_mlf(tmp_path):
    names = ["a", "seven_7", "eight__8", "a_much_longer_name"]
    labels = {
        f"*/{n}.lab": [Label(f"{name}{n % 700 or ''}") for name in names[: n % 5]]
        for n in range(9000)
    }
    write_mlf(tmp_path / "all.mlf", labels)
    assert read_mlf(tmp_path / "all.mlf") == labels
