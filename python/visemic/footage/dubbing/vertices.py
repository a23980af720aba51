"""The vertices of the face mesh that dubbing keeps, and where each group lies among them."""

from collections.abc import Sequence

from visemic.footage.faces import mesh

LAYOUT = mesh.LAYOUT

_JAW = mesh.JAW[2:-2]
_PATCH: tuple[int, ...] = (2, 326, 327, 423, 425, 411, 416, 364, 394, 395, 369, 396, 175)
_PATCH += (171, 140, 170, 169, 135, 192, 187, 205, 203, 98, 97)
_AROUND_LIPS = (164, 391, 426, 432, 422, 424, 421, 200, 201, 204, 202, 212, 206, 165)
_CHEEKS = (323, 352, 280, 358, 4, 129, 50, 123, 93)
_VERTICES = tuple(dict.fromkeys(mesh.LIPS + _JAW + _PATCH + _AROUND_LIPS + _CHEEKS + mesh.RIGID))


def _places(vertices: Sequence[int]) -> list[int]:
    return [_VERTICES.index(vertex) for vertex in vertices]


KEPT = list(_VERTICES)
LIPS = _places(mesh.LIPS)
CORNERS = [LIPS[0], LIPS[LAYOUT.outer // 2]]
JAW = _places(_JAW)
"""From left to right."""
PATCH = _places(_PATCH)
"""The outline of the skin that is replaced: under the nose, over the cheeks, and inside the jaw."""
CHEEKS = _places(_CHEEKS)
"""A line across the face, from right to left, above which nothing changes."""
MOVING = _places(mesh.LIPS + _JAW + _PATCH + _AROUND_LIPS)
RIGID = _places(mesh.RIGID)
EYES = _places([mesh.EYES[0], mesh.EYES[-1]])
