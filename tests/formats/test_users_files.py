"""Values in users' files that the tests of each format leave out."""

import numpy as np
import pytest

from visemic.formats.config import Config
from visemic.formats.dictionary import read_dictionary
from visemic.formats.edit_script import read_edit_script
from visemic.formats.files import encode
from visemic.formats.labels import read_labels
from visemic.formats.mmf import read_mmf
from visemic.formats.statistics import read_statistics


@pytest.fixture
def folder(shared):
    return shared / "data/user-files"


def rows(path):
    return [line.split() for line in path.read_bytes().splitlines() if line.strip()]


def unescaped(field):
    return field.strip(b'"').decode("unicode_escape").encode("latin-1")


@pytest.mark.parametrize("name", ["ossian_mfcc.cfg", "pyhtk_hcopy.conf"])
def test_every_setting(folder, name):
    path = folder / "config" / name
    lines = [line.partition("#")[0].partition("=") for line in path.read_text().splitlines()]
    want = [(key.strip(), value.strip()) for key, _, value in lines if value]
    assert [(setting.name, setting.value) for setting in Config.read([path]).settings] == want


def test_every_pronunciation(folder):
    path = folder / "dict/french.dict"
    found = [
        [encode(name) for name in (word, *way.phones)]
        for word, ways in read_dictionary(path).items()
        for way in ways
    ]
    assert sorted(found) == sorted([*map(unescaped, row)] for row in rows(path))


def test_every_statistic(folder):
    path = folder / "stats/french.stats"
    statistics = read_statistics(path)
    assert [*map(encode, statistics.names)] == [unescaped(row[1]) for row in rows(path)]
    assert statistics.counts.tolist() == [int(row[2]) for row in rows(path)]
    assert statistics.occupancies.values.tolist() == [float(x) for r in rows(path) for x in r[3:]]


@pytest.mark.parametrize(
    ("name", "unit"),
    [("arctic_phone", 1), ("arctic_state", 1), ("jsut_seconds", 1e7), ("three_level", 1)],
)
def test_every_label(folder, name, unit):
    """As in HTK, the numerals in the third column of names are scores."""
    path = folder / f"lab/{name}.lab"
    found = [
        (label.start, label.end, label.name, *(level.name for level in label.auxiliary))
        for label in read_labels(path)
    ]
    assert found == [
        (
            round(float(start) * unit),
            round(float(end) * unit),
            *(unescaped(n).decode() for n in names[:2]),
        )
        for start, end, *names in rows(path)
    ]


@pytest.mark.parametrize(
    "names", [["mmf/prosodylab_eng.macros", "mmf/prosodylab_eng.hmmdefs"], ["proto/french_proto"]]
)
def test_every_variance_and_transition(folder, names):
    paths = [folder / name for name in names]
    models, text = read_mmf(*paths), "".join(path.read_text() for path in paths).upper()
    for keyword, found in (("<VARIANCE>", models.variances), ("<TRANSP>", models.transitions)):
        runs = [part.split("<")[0].split("~")[0].split()[1:] for part in text.split(keyword)[1:]]
        assert found.values.tolist() == np.concatenate(runs).astype(np.float32).tolist()


@pytest.mark.parametrize("name", ["french_mktri", "french_tree"])
def test_macro_names_and_item_lists(folder, name):
    path = folder / f"hed/{name}.hed"
    edits = [edit for edit in read_edit_script(path).edits if edit.command in ("TI", "TB")]
    lines = [row for row in rows(path) if row[0] in (b"TI", b"TB")]
    assert len(edits) == len(lines) > 20
    for edit, row in zip(edits, lines, strict=True):
        *_, macro, (items,) = edit.arguments
        patterns = row[-1].partition(b"(")[2].rpartition(b")")[0].split(b",")
        assert encode(macro) == unescaped(row[-2])
        assert [*map(encode, items.patterns)] == [*map(unescaped, patterns)]
