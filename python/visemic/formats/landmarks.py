"""The 68 facial landmarks of dlib, OpenFace and iBUG, and `.pts` files of them."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.formats.files import read_text
from visemic.mouth.contours import LipLayout

COUNT = 68

_OTHERS = {"eye_left": 36, "eye_right": 45, "nose_bridge": 27, "nose_mid": 29, "chin": 8}
KEPT = [*range(48, COUNT), *_OTHERS.values()]
"""The lips already start at the image-left corner and run over the top, like our rings."""
COLUMNS = (*LipLayout(12, 8).columns, *(f"{name}_{axis}" for name in _OTHERS for axis in "xy"))


def read_pts(path: Path) -> Doubles:
    """Return the values of `COLUMNS` in one picture."""
    header, brace, body = read_text(path).partition("{")
    body, closed, _ = body.partition("}")
    if not brace or not closed:
        remedy = "A .pts file has one x and y on each line, between { and }."
        raise VisemicError("a brace is missing", file=path, remedy=remedy)
    points = []
    for number, line in enumerate(body.split("\n"), header.count("\n") + 1):
        try:
            if line.strip():
                x, y = map(float, line.split())
                points.append((x, y))
        except ValueError:
            raise VisemicError("this is not x and y", file=path, line=number, token=line) from None
    if len(points) != COUNT:
        remedy = f"Only the {COUNT}-point scheme is known; rename other points in a table."
        raise VisemicError(f"there are {len(points)} points", file=path, remedy=remedy)
    return np.array(points)[KEPT].ravel()


def numbered_pts(folder: Path) -> list[tuple[int, Path]]:
    """Return a folder's `.pts` files in order, each with the last number in its name."""
    found = []
    for path in folder.glob("[!.]*.[pP][tT][sS]"):
        if not (numbers := re.findall(r"[0-9]+", path.stem)):
            remedy = "Name the files like take_0001.pts."
            raise VisemicError("the name has no frame number", file=path, remedy=remedy)
        found.append((int(numbers[-1]), path))
    if not found:
        remedy = "A folder stands for one clip's .pts files; name tables one by one."
        raise VisemicError("there are no .pts files", file=folder, remedy=remedy)
    found.sort()
    for (number, first), (following, second) in pairwise(found):
        if number == following:
            cause = f"{first.name} and {second.name} are both frame {number}"
            raise VisemicError(cause, file=folder, remedy="Give each clip its own folder.")
    return found
