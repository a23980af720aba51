import re
from pathlib import Path

import pytest

from manual_pages import PAGES, PROJECT, tokens


def anchors(page):
    """Return the names that GitHub gives a page's headings."""
    parts = tokens(page)
    titles = [parts[n + 1].content for n, part in enumerate(parts) if part.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """Yield the file and the anchor of each link and picture that is within the project."""
    for child in (child for token in tokens(page) for child in token.children or []):
        if (target := child.attrGet("href") or child.attrGet("src")) and "://" not in target:
            path, _, anchor = target.partition("#")
            yield (PROJECT / page).parent.joinpath(path or Path(page).name).resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, name) for path, name in links(page) if name and name not in anchors(path)] == []


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links(page) if path != PROJECT / page}
    assert [page for page in PAGES if (PROJECT / page).resolve() not in linked] == ["README.md"]
