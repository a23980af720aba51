"""HTML from the templates in assets/. Whatever is put into them is escaped."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from visemic.errors import StrPath
from visemic.formats.files import Outputs, make_folder

ASSETS = Path(__file__).with_name("assets")
PAGE, FIGURES = "report.html", "figures.json"


def number(value: float | None, sign: str = "") -> str:
    """Three decimals, or two digits for a value that would all but vanish in them."""
    if value is None:
        return "-"
    return format(value, f"{sign}#.2g" if 1e-12 < abs(value) < 0.01 else f"{sign}z.3f")


_TEMPLATES = Environment(
    loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["number"] = number


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def write_report(folder: StrPath, page: str, figures: Mapping[str, Any]) -> None:
    """Replace both files or neither, and leave the rest of the folder alone."""
    make_folder(folder)
    with Outputs() as outputs:
        outputs.write(Path(folder, PAGE), page)
        outputs.write(Path(folder, FIGURES), json.dumps(figures, indent=1, allow_nan=False) + "\n")
