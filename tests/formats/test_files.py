import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from visemic.errors import VisemicError
from visemic.formats.files import Outputs, encode, write_file
from visemic.formats.strings import quote, split


def test_outputs_appear_together_or_not_at_all(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(VisemicError, match="absent"), Outputs() as outputs:
        outputs.write(tmp_path / "a", "new")
        outputs.write(tmp_path / "absent/b", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", ["ne", b"w"])
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_a_device_is_written_to_and_not_replaced():
    write_file(os.devnull, "text")
    assert not os.path.isfile(os.devnull)


@given(st.text("ab '\"\\\t\n\x7fé#", min_size=1), st.sampled_from(["", "'", '"']))
def test_quoted_names_read_back(name, mark):
    assert [encode(word) for word in split(quote(name, mark) + " x")] == [encode(name), b"x"]
