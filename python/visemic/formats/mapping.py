"""Mapping files: lines of `SHAPE [WEIGHT*]SOURCE...`."""

import re
from functools import partial

from visemic.errors import StrPath, VisemicError
from visemic.formats.commented import read_entries
from visemic.mouth.articulation import POSES
from visemic.mouth.mapping import MEASURES, ShapeMapping

MAX_SHAPES = 256

_LINE = re.compile(r'(?:"(\w[^"\t]*)"|(\w[^\s"*,;=]*))(?:\s+(.*))?')
_TERM = re.compile(r"(?:(-?(?:\d{1,3}(?:\.\d*)?|\.\d+))\*)?([^*,;=]+)")
_NUMBER = re.compile(r"-?\d*\.\d+")


def read_mapping(path: StrPath) -> ShapeMapping:
    shapes: dict[str, dict[str, float]] = {}
    read_entries(path, partial(_add_line, shapes))
    if not any(shapes.values()):
        remedy = "Start from a copy made by visemic mapping."
        raise VisemicError("no shape has a source", file=path, remedy=remedy)
    return ShapeMapping(shapes, path)


def _add_line(shapes: dict[str, dict[str, float]], line: str) -> None:
    found = _LINE.fullmatch(line)
    if not found or found[0].split()[0].endswith(":"):
        remedy = "Start with a name, in quotes if it has spaces; then only spaces between sources."
        raise VisemicError("this is not a shape and its sources", token=line, remedy=remedy)
    terms = shapes.setdefault(found[1] or found[2], {})
    if len(shapes) > MAX_SHAPES:
        raise VisemicError(f"there are over {MAX_SHAPES} shapes", remedy="Use fewer.")
    for term in (found[3] or "").split():
        parts = _TERM.fullmatch(term)
        if not parts or _NUMBER.fullmatch(parts[2]):
            remedy = "Write it like aa, @open or 0.5*@open, with only spaces between sources."
            raise VisemicError("this is not a source", token=term, remedy=remedy)
        source = parts[2].lower() if parts[2].lower() in (*MEASURES, *POSES, "sil") else parts[2]
        if source in terms:
            raise VisemicError("the shape already has this source", token=term)
        terms[source] = float(parts[1] or 1)
