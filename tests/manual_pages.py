"""The manual's pages, parsed."""

from pathlib import Path

from markdown_it import MarkdownIt

PROJECT = Path(__file__).parents[1]
PAGES = [
    str(path.relative_to(PROJECT))
    for path in sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")])
]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((PROJECT / page).read_text())
