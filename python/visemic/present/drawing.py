"""The player's mouth, drawn with NumPy for video.

It follows assets/mouth.js layer by layer and in the same units; a test compares their pixels.
Every arc has one height for each x, so a region's coverage is a difference of heights.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles, Floats
from visemic.mouth.contours import LipLayout

WIDTH, HEIGHT = 720, 480
_PIXEL = 1600 / WIDTH
_X = ((np.arange(WIDTH) + 0.5 - WIDTH / 2) * _PIXEL).astype(np.float32)
_Y = ((np.arange(HEIGHT) + 0.5 - 0.45 * HEIGHT) * _PIXEL).astype(np.float32)

_STEPS = np.linspace(0, 1, 7)[:, None] ** np.arange(4)
_CATMULL_ROM = _STEPS @ np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


class Canvas(NamedTuple):
    """A view of a picture's red, green and blue planes, with its pixels' coordinates."""

    planes: Floats
    x: Floats
    y: Floats

    def within(self, left: float, top: float, right: float, bottom: float) -> "Canvas":
        columns = slice(*self.x.searchsorted([left, right]))
        rows = slice(*self.y.searchsorted([top, bottom]))
        return Canvas(self.planes[:, rows, columns], self.x[columns], self.y[rows])

    def around(self, arcs: Sequence[Doubles], margin: float) -> "Canvas":
        points = np.concatenate(arcs)
        (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
        return self.within(left, top, right, bottom)

    def paint(self, colour: str | Floats, cover: Floats) -> None:
        change = (_rgb(colour) if isinstance(colour, str) else colour) - self.planes
        change *= cover
        np.add(self.planes, change, out=self.planes)

    def below(self, arc: Doubles) -> Floats:
        """Return each pixel's distance under an arc; it is negative above."""
        heights = np.interp(self.x, np.maximum.accumulate(arc[:, 0]), arc[:, 1])
        slopes = np.gradient(heights, _PIXEL) if len(heights) > 1 else 0 * heights
        cosines = (1 / np.hypot(1, slopes)).astype(np.float32)
        return (self.y[:, None] - heights.astype(np.float32)) * cosines

    def depth(self, upper: Doubles, lower: Doubles) -> Floats:
        """Return how far inside the region between two arcs each pixel is."""
        sides = np.minimum(self.x - float(upper[0, 0]), float(upper[-1, 0]) - self.x)
        return np.asarray(np.minimum(np.minimum(self.below(upper), -self.below(lower)), sides))

    def shade(self, top: float, bottom: float, colours: str) -> Floats:
        stops = np.hstack([_rgb(colour)[:, 0] for colour in colours.split()])
        places = np.linspace(top, max(bottom, top + 1), stops.shape[1])
        return np.array([np.interp(self.y, places, stop) for stop in stops], np.float32)[..., None]

    def glow(
        self, centre: Sequence[float], radii: Sequence[float], colour: str, peak: float
    ) -> None:
        x, y, width, height = map(float, (*centre, *radii))
        part = self.within(x - width, y - height, x + width, y + height)
        fall = (1 - ((part.x - x) / width) ** 2) - ((part.y[:, None] - y) / height) ** 2
        part.paint(colour, peak * np.maximum(fall, 0) ** 2)

    def copy(self) -> "Canvas":
        return self._replace(planes=self.planes.copy())


class MouthPainter:
    def __init__(self, layout: LipLayout) -> None:
        self._arcs, self._teeth = layout.arcs(), layout.teeth
        self._skin = Canvas(np.tile(_rgb("e2ad90"), (1, HEIGHT, WIDTH)), _X, _Y)
        self._skin.glow((0, 0), (1100, 800), "f4c8ac", 0.7)
        self._canvas = self._skin.copy()  # reused: fresh memory costs as much as the drawing

    def picture(self, lips: Doubles) -> NDArray[np.uint8]:
        """Draw one frame of `drawn_lips`, into shape (HEIGHT, WIDTH, 3)."""
        points = lips.reshape(-1, 2)
        top, bottom, inner_top, inner_bottom = (points[arc] for arc in self._arcs)
        canvas = self._canvas
        canvas.planes[:] = self._skin.planes
        canvas.glow((0, _middle(bottom) + 40), (400, 120), "8c503e", 0.45)
        canvas.glow((0, _middle(top) - 110), (70, 170), "aa6c56", 0.3)
        for corner in (top[0], top[-1]):
            canvas.glow(corner, (120, 110), "965442", 0.26)
        _lips(canvas, top, bottom, inner_top, inner_bottom)
        edges = points[-2:, 1] if self._teeth else _teeth_edges(top, inner_top, inner_bottom)
        _interior(canvas, inner_top, inner_bottom, edges)
        return np.rint(canvas.planes, out=canvas.planes).astype(np.uint8).transpose(1, 2, 0)


def _lips(canvas: Canvas, *arcs: Doubles) -> None:
    top, bottom = map(_spline, arcs[:2])
    inner_top, inner_bottom = (_spline(np.vstack([top[0], arc, top[-1]])) for arc in arcs[2:])
    whole = canvas.around([top, bottom], 16)
    depth = whole.depth(top, bottom)
    whole.paint("b45e5d", np.maximum(_cover(depth), _cover(depth, 32) ** 1.2))
    part = canvas.around([top, inner_top], _PIXEL)
    shade = part.shade(_middle(top) - 40, _middle(inner_top), "c4706e b2565a 8c3a42")
    part.paint(shade, _cover(part.depth(top, inner_top)))
    part = canvas.around([inner_bottom, bottom], _PIXEL)
    start, end, lower = _middle(inner_bottom), _middle(bottom), part.copy()
    lower.planes[:] = part.shade(start - 30, end, "9c444c cf7476 c96f70 ac5658")
    radii = (0.5 * top[-1, 0], 0.2 * abs(end - start) + 1)
    lower.glow((0, start + 0.42 * (end - start)), radii, "ffe2dc", 0.42)
    part.paint(lower.planes, _cover(part.depth(inner_bottom, bottom)))
    part = canvas.around([inner_top, inner_bottom], 6)
    distance = np.minimum(np.abs(part.below(inner_top)), np.abs(part.below(inner_bottom)))
    part.paint("5e2229", _cover(4 - distance))


def _teeth_edges(top: Doubles, inner_top: Doubles, inner_bottom: Doubles) -> Doubles:
    above, below = _middle(inner_top), _middle(inner_bottom)
    gap, bared = below - above, np.clip((top[-1, 0] - top[0, 0] - 880) / 110, 0, 1)
    upper = above - 20 * (1 - bared) + bared * min(40 + 0.2 * gap, 90)
    return np.array([upper, below - bared * min(0.25 * gap, 36)])


def _interior(canvas: Canvas, top: Doubles, bottom: Doubles, edges: Doubles) -> None:
    gap, arcs = _middle(bottom) - _middle(top), [_spline(top), _spline(bottom)]
    part = canvas.around(arcs, _PIXEL)
    inside, depth = part.copy(), part.depth(*arcs)
    inside.planes[:] = _rgb("22080c")
    inside.glow((0, _middle(bottom)), (300, 0.5 * gap + 1), "b04852", 0.95)
    _row(inside, edges[1], 1, [62, 64, 66, 62, 56], 190)
    _row(inside, edges[0], -1, [92, 76, 68, 58, 52], 246)
    inside.paint("22080c", 0.25 * _cover(14 - depth, 24))
    inside.paint("4a181e", _cover(3.5 - depth))
    opening = _cover(part.below(arcs[0])) - _cover(part.below(arcs[1]))
    part.paint(inside.planes, np.minimum(opening.clip(0), _cover(depth)))


def _row(canvas: Canvas, edge: float, direction: int, widths: list[int], light: int) -> None:
    """Draw teeth as rounded boxes, which grow from their biting edge in `direction`."""
    ends, grown = np.cumsum(widths), edge + 220 * direction
    part = canvas.within(-ends[-1], min(edge, grown) - 25, ends[-1], max(edge, grown))
    tooth = ends.searchsorted(np.abs(part.x))
    half = np.array(widths)[tooth] / 2
    beside = np.maximum(np.abs(np.abs(part.x) - ends[tooth] + half) - half + 15.5, 0)
    bite = edge - (1.2 if direction < 0 else 1.5) * tooth**2
    beyond = np.maximum(14 - direction * (part.y[:, None] - bite.astype(np.float32)), 0)
    colour = np.array([1, 0.96, 0.89])[:, None, None] * light * (1 - 0.035 * tooth**2)
    distance = np.sqrt(beside.astype(np.float32) ** 2 + beyond**2)
    part.paint(colour.astype(np.float32), _cover(14 - distance))


def _spline(arc: Doubles) -> Doubles:
    neighbours = np.arange(len(arc) - 1)[:, None] + np.arange(-1, 3)
    pieces = _CATMULL_ROM[:-1] @ arc[neighbours.clip(0, len(arc) - 1)]
    return np.vstack([*pieces, arc[-1]])


def _middle(arc: Doubles) -> float:
    return float(arc[len(arc) // 2, 1])


def _cover(depth: Floats, softness: float = _PIXEL) -> Floats:
    return np.asarray((depth / softness + 0.5).clip(0, 1))


def _rgb(colour: str) -> Floats:
    return np.array(list(bytes.fromhex(colour)), np.float32)[:, None, None]
