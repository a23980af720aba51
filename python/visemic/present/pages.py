"""HTML from the templates in assets/. Whatever is put into them is escaped."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from visemic.errors import StrPath
from visemic.formats.files import make_folder, read_bytes
from visemic.formats.ownership import OwnOutputs

ASSETS = Path(__file__).with_name("assets")
_MARKS = {
    "evaluation": ('<table id="measures">', '"results": ['),
    "study": ('<table id="pairs">', '"pairs": ['),
}
"""For each kind of report, text that only its page has, and text that only its figures have."""
_COMMANDS = {"evaluation": "evaluate", "study": "study report"}


class ReportFiles(NamedTuple):
    page: Path
    figures: Path


def number(value: float | None, sign: str = "") -> str:
    """Print three decimals, or two digits for a value that would all but vanish in them."""
    if value is None:
        return "-"
    return format(value, f"{sign}#.2g" if 1e-12 < abs(value) < 0.01 else f"{sign}z.3f")


_TEMPLATES = Environment(
    loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["number"] = number


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def report_files(folder: StrPath, kind: str) -> ReportFiles:
    """Name a report's files. They are named after its kind if the other kind was there first."""
    usual = ReportFiles(Path(folder, "report.html"), Path(folder, "figures.json"))
    own = ReportFiles(Path(folder, f"{kind}.html"), Path(folder, f"{kind}.json"))
    (marks,) = (marks for other, marks in _MARKS.items() if other != kind)
    found = zip(usual, marks, strict=True)
    taken = any(path.is_file() and mark.encode() in read_bytes(path) for path, mark in found)
    return own if taken else usual


def check_report(folder: StrPath, kind: str) -> None:
    """Refuse, before long work, to replace a report that someone has changed."""
    OwnOutputs(folder, _COMMANDS[kind]).check(report_files(folder, kind))


def write_report(folder: StrPath, kind: str, page: str, figures: Mapping[str, Any]) -> None:
    """Replace both files or neither, and leave the rest of the folder alone."""
    make_folder(folder)
    files = report_files(folder, kind)
    with OwnOutputs(folder, _COMMANDS[kind]) as outputs:
        outputs.write(files.page, page)
        outputs.write(files.figures, json.dumps(figures, indent=1, allow_nan=False) + "\n")
