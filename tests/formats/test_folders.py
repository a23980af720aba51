import os
from pathlib import Path

import pytest

from notices import Notices
from visemic.errors import VisemicError
from visemic.formats.folders import CONTENTS, FolderKind, publishing, recover
from visemic.formats.ownership import RECORD
from workshop import results

FIRST = {"marker": "1", "stage/model": "1", "old/deep/model": "1"}
SECOND = {"marker": "2", "stage/model": "2", "questions": "2"}
MINE = {"notes": "mine", "stage/edited": "mine", "old/deep/kept": "mine", "takes/a/b": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, files, **options):
    with publishing(folder, FolderKind("train", "marker"), **options) as draft:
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
    with pytest.raises(VisemicError, match="nobody changed: questions"):
        publish(folder, SECOND)
    assert held(folder) == FIRST | {"questions": "mine"}
    publish(folder, SECOND | {"questions": "mine"})


def test_an_edit_is_refused_before_any_work_and_deleting_the_file_lets_it_go_on(folder):
    fill(folder, {"stage/model": "mine"})
    kind = FolderKind("train", "marker", " Advice.")
    refusal = pytest.raises(VisemicError, match=r"changed: stage/model\. .* Advice")
    with refusal, publishing(folder, kind):
        pytest.fail("the work began")
    (folder / "stage/model").unlink()
    (folder / "marker").unlink()
    publish(folder, SECOND)
    assert held(folder) == SECOND


def test_an_edit_made_during_the_work_is_kept(folder):
    with pytest.raises(VisemicError), publishing(folder, FolderKind("train", "marker")):
        fill(folder, {"marker": "mine"})
    assert held(folder) == FIRST | {"marker": "mine"}


def test_an_edited_input_stays_the_users_after_it_was_used(folder):
    fill(folder, edit := {"stage/model": "mine"})
    publish(folder, SECOND | edit, inputs=[folder / "stage/model"])
    with pytest.raises(VisemicError, match="stage/model"):
        publish(folder, SECOND)
    assert held(folder) == SECOND | edit


def test_an_edited_input_that_comes_out_differently_is_kept_beside_the_new_file(folder):
    for text in ("mine", "again"):
        fill(folder, {"marker": text})
        publish(folder, SECOND, inputs=[folder / "marker"], reporter=(notices := Notices()))
    assert held(folder) == SECOND | {"marker.edited": "mine", "marker.edited-2": "again"}
    assert "marker.edited-2" in notices.said[0]


@pytest.mark.parametrize("has_list", [True, False])
def test_a_folder_without_checksums_is_kept_whole(folder, has_list):
    for name in [RECORD] if has_list else [RECORD, CONTENTS]:
        (folder / name).unlink()
    fill(folder, MINE | {"marker": "mine"})
    publish(folder, SECOND, reporter=(notices := Notices()))
    assert held(folder) == ({} if has_list else FIRST) | SECOND | MINE
    assert held(folder.with_suffix(".earlier")) == FIRST | MINE | {"marker": "mine"}
    assert "kept as anna.earlier" in notices.said[0]


def test_a_reader_between_the_two_renames_gets_the_new_folder(folder, monkeypatch):
    rename, seen = Path.rename, []

    def rename_then_read(source, target):
        rename(source, target)
        if source == folder:
            recover(folder.with_name("another"))
            recover(folder)
            seen.append(held(folder))

    monkeypatch.setattr(Path, "rename", rename_then_read)
    publish(folder, SECOND)
    assert seen == [held(folder)] == [SECOND] and os.listdir(folder.parent) == ["anna"]
