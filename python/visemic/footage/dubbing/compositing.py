"""Warping a frame's jaw and some stored mouths to the wanted points, and blending them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from visemic.arrays import Floats, Mask
from visemic.footage.dubbing.vertices import CHEEKS, CORNERS, JAW, LAYOUT, LIPS, MOVING, PATCH
from visemic.mouth.articulation import ease
from visemic.mouth.pictures import Pixels, Points

_JAW_SPACING, _MOUTH_SPACING = 0.1, 0.04
"""Between the nodes of the two grids, in widths of the mouth."""
_NECK, _FEATHER, _EASING, _LIGHT_BLUR = 0.55, 0.2, 0.35, 0.3
"""In widths of the mouth: how far beyond the chin the neck is stretched, how soft the edges of the
new skin and of the warp are, and the deviation of the filter that compares the lighting."""
_ROUNDING, _SMOOTHING = 0.03, 0.03
"""Of the multiquadric spline, also in widths: its shape parameter and its ridge."""


class Layer(NamedTuple):
    """A stored mouth, with the kept vertices as they lie in its pixels."""

    pixels: Pixels
    points: Points
    share: float


def composite(
    picture: Pixels, filmed: Points, wanted: Points, layers: Sequence[Layer], strength: float = 1
) -> Pixels:
    """Change a picture in place, so that its `filmed` vertices move to `wanted`, and return it.

    With a `strength` under 1, the change is made only in part.
    """
    wanted = filmed + strength * (wanted - filmed)
    _move_jaw(picture, filmed, wanted)
    _blend_mouths(picture, wanted, layers, strength)
    return picture


def _move_jaw(picture: Pixels, filmed: Points, wanted: Points) -> None:
    """Warp the cheeks and the jaw, and stretch a band beyond the jaw to make room."""
    outwards = wanted[JAW] - wanted[CORNERS].mean()
    reach = _NECK * _width(wanted) * (0.4 + 0.6 * np.sin(np.linspace(0, np.pi, len(JAW))))
    outline = np.concatenate([wanted[JAW] + reach * outwards / np.abs(outwards), wanted[CHEEKS]])
    grid = _Grid(outline, _width(wanted), _JAW_SPACING)
    (moves,) = grid.interpolated(wanted[MOVING], (filmed - wanted)[MOVING, None])
    places = grid.enlarged(_planes(moves * grid.inside(outline, _EASING))) + grid.pixel_indices()
    grid.paste(_warped(picture, places), picture)


def _blend_mouths(
    picture: Pixels, wanted: Points, layers: Sequence[Layer], strength: float
) -> None:
    """Warp and mix the stored mouths, give them the picture's lighting, and feather them in."""
    grid = _Grid(wanted[PATCH], _width(wanted), _MOUTH_SPACING)
    sources = np.column_stack([layer.points[MOVING] - (0.5 + 0.5j) for layer in layers])
    face = grid.cut(picture)
    mouth = np.zeros(face.shape, np.float32)
    for layer, places in zip(layers, grid.interpolated(wanted[MOVING], sources), strict=True):
        mouth += np.float32(layer.share) * _warped(layer.pixels, grid.enlarged(_planes(places)))
    opacity = grid.inside(wanted[PATCH], _FEATHER)
    is_skin = (opacity > 0) & (grid.inside(wanted[LIPS[: LAYOUT.outer]], 1) == 0)
    skin = (is_skin & grid.within(picture)) * (1.05 - opacity)  # the rim counts most
    mouth *= grid.enlarged(grid.blurred(face, skin) / grid.blurred(mouth, skin))
    mouth -= face
    mouth *= grid.enlarged(np.float32(strength) * opacity)[..., None]
    grid.paste(np.rint(face + mouth).clip(0, 255).astype(np.uint8), picture)


def _width(points: Points) -> float:
    return float(abs(points[CORNERS[1]] - points[CORNERS[0]]))


def _warped(pixels: Pixels, indices: Floats) -> Pixels:
    x, y = cv2.split(indices)
    warped = cv2.remap(pixels, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)


class _Grid:
    """Nodes every few pixels over an outline. Warps and masks are computed only at these."""

    def __init__(self, outline: Points, mouth_width: float, spacing: float) -> None:
        self._unit, self._step = mouth_width, max(1, round(mouth_width * spacing))
        # The nodes keep their places in the picture as the head moves, or edges would shimmer.
        x, y = (
            np.arange(int(axis.min() // self._step) - 2, int(axis.max() // self._step) + 3)
            for axis in (outline.real, outline.imag)
        )
        self._left, self._top = int(x[0]) * self._step, int(y[0]) * self._step
        self._size = len(x) * self._step, len(y) * self._step
        self.nodes: Points = self._step * (x + 0.5 + 1j * (y[:, None] + 0.5))

    def interpolated(self, points: Points, values: Points) -> Points:
        """Fit a spline through each column of `values`, and return (columns, *nodes.shape)."""
        centres, nodes = ((p - points.mean()) / self._unit for p in (points, self.nodes.ravel()))
        basis, count = _basis(centres, centres).astype(float), len(points)
        system = np.block([[basis], [basis[:, count:].T, np.zeros((3, 3))]])
        system[:count, :count] -= _SMOOTHING * np.eye(count)
        known = np.pad(np.ascontiguousarray(values).view(float), ((0, 3), (0, 0)))
        result = _basis(nodes, centres) @ np.linalg.solve(system, known).astype(np.float32)
        return np.asarray(result.view(np.complex64).T.reshape(-1, *self.nodes.shape), complex)

    def inside(self, outline: Points, softness: float) -> Floats:
        """Return a mask that rises from 0 at an outline to 1 at `softness` widths within it."""
        corners = _planes((outline - self.nodes[0, 0]) / self._step * 16).round().astype(np.int32)
        mask = cv2.fillPoly(np.zeros(self.nodes.shape, np.uint8), [corners], 1, shift=4)
        steps = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        depth = cv2.GaussianBlur(steps, (3, 3), 0) - 0.8  # the outline's own nodes are 1 deep
        return ease(np.asarray(depth * self._step / (softness * self._unit))).astype(np.float32)

    def within(self, picture: Pixels) -> Mask:
        x, y = self.nodes.real, self.nodes.imag
        return np.asarray((x > 0) & (y > 0) & (x < picture.shape[1]) & (y < picture.shape[0]))

    def blurred(self, pixels: Pixels | Floats, weights: Floats) -> Floats:
        """Return the weighted sum of the colours around each node, for taking ratios."""
        small = cv2.resize(pixels, self.nodes.shape[::-1], interpolation=cv2.INTER_AREA)
        weighted = ((small + np.float32(8)) * weights[..., None]).astype(np.float32)
        local = cv2.GaussianBlur(weighted, (0, 0), _LIGHT_BLUR * self._unit / self._step)
        return np.asarray(local + 0.05 * weighted.mean(axis=(0, 1)) + 1e-6, np.float32)

    def enlarged(self, values: Floats) -> Floats:
        return np.asarray(cv2.resize(values, self._size), np.float32)

    def pixel_indices(self) -> Floats:
        rows, columns = np.indices(self._size[::-1], np.float32)
        return np.asarray(cv2.merge([columns + self._left, rows + self._top]), np.float32)

    def cut(self, picture: Pixels) -> Pixels:
        """Return the grid's pixels. The picture's edges are repeated."""
        rows = picture.take(self._top + np.arange(self._size[1]), axis=0, mode="clip")
        return rows.take(self._left + np.arange(self._size[0]), axis=1, mode="clip")

    def paste(self, pixels: Pixels, picture: Pixels) -> None:
        """Write the part of the grid's pixels that lies within a picture."""
        visible = pixels[max(0, -self._top) :, max(0, -self._left) :]
        room = picture[max(0, self._top) :, max(0, self._left) :]
        rows, columns = np.minimum(visible.shape, room.shape)[:2]
        room[:rows, :columns] = visible[:rows, :columns]


def _planes(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1).astype(np.float32)


def _basis(places: Points, centres: Points) -> Floats:
    """Return each place's multiquadric of the distance to each centre, and then 1, x and y."""
    ours, theirs = _planes(places), _planes(centres)
    squares = np.square(ours).sum(axis=1)[:, None] - 2 * ours @ theirs.T
    squares += np.square(theirs).sum(axis=1) + np.float32(_ROUNDING**2)
    return np.hstack([np.sqrt(squares), np.ones_like(ours[:, :1]), ours])
