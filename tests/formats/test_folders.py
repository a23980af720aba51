import os
from pathlib import Path

import pytest

from visemic.errors import VisemicError
from visemic.formats.folders import CONTENTS, publishing
from workshop import results

FIRST = {"marker": "1", "stage/model": "1", "old/deep/model": "1"}
SECOND = {"marker": "2", "stage/model": "2", "questions": "2"}
MINE = {"notes": "mine", "stage/edited": "mine", "old/deep/kept": "mine", "takes/a/b": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, files):
    with publishing(folder, "marker") as draft:
        fill(draft, files)


def held(folder):
    found = {os.path.relpath(path, folder): data.decode() for path, data in results(folder).items()}
    return {name: text for name, text in found.items() if name != CONTENTS}


@pytest.fixture
def folder(tmp_path):
    publish(tmp_path / "anna", FIRST)
    return tmp_path / "anna"


def test_what_was_published_goes(folder):
    publish(folder, SECOND)
    assert held(folder) == SECOND and not (folder / "old").exists()
    assert os.listdir(folder.parent) == ["anna"]


@pytest.mark.parametrize("has_links", [True, False])
def test_what_was_added_stays(folder, monkeypatch, has_links):
    fill(folder, MINE)
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("../absent")
    if not has_links:
        monkeypatch.setattr(os, "link", lambda *_: os.stat(folder / "absent"))
    for files in (SECOND, FIRST):
        publish(folder, files)
        assert held(folder) == files | MINE
    assert (folder / "empty").is_dir() and (folder / "link").readlink() == Path("../absent")


def test_an_added_file_is_not_replaced_by_another(folder):
    fill(folder, {"questions": "mine"})
    with pytest.raises(VisemicError, match="would be replaced: questions"):
        publish(folder, SECOND)
    assert held(folder) == FIRST | {"questions": "mine"}
    publish(folder, SECOND | {"questions": "mine"})


def test_without_a_list_only_files_of_the_new_names_go(folder):
    (folder / CONTENTS).unlink()
    fill(folder, MINE)
    publish(folder, SECOND)
    assert held(folder) == FIRST | SECOND | MINE
