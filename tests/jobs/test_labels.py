import os
import pickle
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visemic.errors import VisemicError
from visemic.formats.config import Config
from visemic.formats.mlf import MlfIndex, read_mlf, write_mlf
from visemic.jobs.labels import LabelFiles, LabelSource, LabelTarget, writing_labels
from visemic.labels.label import Label


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def source(entries, **settings):
    Path("a.mlf").write_text(f"#!MLF!#\n{entries}")
    return LabelSource(LabelFiles(["a.mlf"]), Config.of(**settings))


def test_search_order():
    labels = source('"*/a.lab"\nA\n.\n"*/s?/b.lab"\nB\n.\n"*/a.lab"\nA2\n.\nc*\nC\n.\n')
    Path("d.lab").write_text("D")
    wanted = ["x/y/a.mfc", "x/s1/b.mfc", "a.mfc", "a.mfc", "cc.mfc", "d.mfc"]
    assert labels.names_of(wanted) == [["A"], ["B"], ["A2"], ["A"], ["C"], ["D"]]


def test_redirections():
    Path("deep/s1").mkdir(parents=True)
    Path("deep/s1/a.lab").write_text("A")
    Path("deep/b.lab").write_text("B")
    assert source('"*" -> "none"\n"*" => deep').names_of(["x/s1/a.mfc", "b.x"]) == [["A"], ["B"]]
    with pytest.raises(VisemicError, match=r"x/s1/a\.lab, c\.lab"):
        source('"*/*.lab" -> "deep"').names_of(["x/s1/a.mfc", "x/b.mfc", "c.mfc"])


def test_place_of_a_label():
    labels = source('"*/a.lab"\r\nA\r\n.\r\n"*/b.lab"\r\nB\r\n\r\nC\r\n.')
    assert labels.place("b.mfc", 1) == ("a.mlf", 8)


def test_a_missing_full_stop_is_an_error():
    with pytest.raises(VisemicError, match=r"a\.mlf, line 4.*no end"):
        source('"*/a.lab"\nA\n"*/b.lab"\nB\n.\n')


def test_filters():
    text = '"*"\n0 1 a-b+c one\n1 2 d\n2 3 e two\n///\n0 3 f three\n.\n'
    assert source(text, TRANSLEV=2).labels("x") == [Label("one", 0, 2), Label("two", 2, 3)]
    assert source(text, TRANSALT=2).names_of(["x"]) == [["f"]]
    assert source(text, STRIPTRIPHONES="T").names_of(["x"]) == [["b", "d", "e"]]


def test_writing():
    with writing_labels(LabelTarget("out.mlf", "*", "rec")) as writer:
        writer.add("x/a.mfc", [Label("a", 0, 5, -1), Label("b c", 5, 9)], [Label("d")])
    text = '#!MLF!#\n"*/a.rec"\n0 5 a -1.000000\n5 9 "b c" 0.000000\n///\nd\n.\n'
    assert Path("out.mlf").read_text() == text
    with pytest.raises(KeyError), writing_labels(LabelTarget()) as writer:
        writer.add("a.mfc", [Label("a")])
        raise KeyError
    assert not Path("a.lab").exists()


@pytest.mark.parametrize("is_pipe", [False, True])
def test_a_long_mlf_waits_on_the_disk_and_appears_only_whole(monkeypatch, is_pipe):
    monkeypatch.setattr("visemic.jobs.labels._LABELS_IN_MEMORY", 2)
    reading, writing = os.pipe()
    path = f"/dev/fd/{writing}" if is_pipe else "out.mlf"
    Path("out.mlf").write_text("old")

    def write(writer):
        for name in "abcde":
            writer.add(name, [Label(name)])
        assert Path("out.mlf").read_text() == "old"
        drafts = [draft.read_text().count(".lab") for draft in Path().glob(".*.part")]
        assert drafts == ([] if is_pipe else [4])

    with pytest.raises(KeyError), writing_labels(LabelTarget(path)) as writer:
        write(writer)
        raise KeyError
    with writing_labels(LabelTarget(path)) as writer:
        write(writer)
    os.close(writing)
    with open(reading) as pipe:
        text = pipe.read() if is_pipe else Path(path).read_text()
    assert text == "#!MLF!#\n" + "".join(f'"{name}.lab"\n{name}\n.\n' for name in "abcde")


def test_mlf_round_trip():
    labels = {'*/a "é\\.lab': [Label(".")], "*/b.lab": []}
    write_mlf("a.mlf", labels)
    assert read_mlf("a.mlf") == labels


@given(
    st.lists(st.text("ab/*?", min_size=1, max_size=5), max_size=8),
    st.text("ab/", min_size=1, max_size=5),
)
@settings(max_examples=300)
def test_the_index_finds_the_first_pattern_that_matches(tmp_path_factory, patterns, name):
    path = tmp_path_factory.getbasetemp() / "patterns.mlf"
    path.write_text("#!MLF!#\n" + "".join(f'"{pattern}"\n.\n' for pattern in patterns))
    fits = [p for p in patterns if fnmatchcase(name, p) or fnmatchcase(name, p.removeprefix("*/"))]
    found = MlfIndex([path]).find(name)
    assert (found and found.name) == next(iter(fits), None)


@given(
    st.lists(st.lists(st.text("ab/*", min_size=1, max_size=3), max_size=4), max_size=3),
    st.lists(st.text("ab/", min_size=1, max_size=3), max_size=8),
)
@settings(max_examples=200)
def test_the_entry_after_the_last_found_is_tried_first(tmp_path_factory, mlfs, names):
    paths = [tmp_path_factory.getbasetemp() / f"{number}.mlf" for number in range(len(mlfs))]
    entries = []
    for path, patterns in zip(paths, mlfs, strict=True):
        path.write_text("#!MLF!#\n" + "".join(f'"{pattern}"\n.\n' for pattern in patterns))
        entries += [(pattern, path, 2 + 2 * place) for place, pattern in enumerate(patterns)]
    index, following = pickle.loads(pickle.dumps(MlfIndex(paths))), 0
    for name in names:
        fits = [
            place
            for place, (pattern, *_) in enumerate(entries)
            if fnmatchcase(name, pattern) or fnmatchcase(name, pattern.removeprefix("*/"))
        ]
        found = index.find(name)
        assert bool(found) == bool(fits)
        if fits:
            place = following if following in fits else fits[0]
            assert (found.name, found.file, found.line) == entries[place]
            following = place + 1


def test_an_escaped_name_is_found_out_of_order():
    Path("a.mlf").write_text(
        '#!MLF!#\n"*/a.lab"\n.\n"*/caf\\303\\251.lab"\nx\n.\n"*/é.lab"\ny\n.\n'
    )
    assert MlfIndex(["a.mlf"]).find("data/café.lab").text == b"x\n"
    assert MlfIndex(["a.mlf"]).find("data/é.lab").text == b"y\n"
