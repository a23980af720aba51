"""Reading pixels around a mouth.

Pictures are RGB bytes, scaled so that the mouth is about `MOUTH_WIDTH` pixels wide. A point is the
complex number x + iy, and the top left pixel covers 0 to 1 on both axes.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles, Floats

MOUTH_WIDTH = 40
WINDOW = 128
MIDDLE = complex(WINDOW / 2, WINDOW / 2)
LEVELS = 3

Pixels = NDArray[np.uint8]
Points = NDArray[np.complex128]


def as_points(values: Doubles) -> Points:
    return np.ascontiguousarray(values, float).view(np.complex128)


def as_values(points: Points) -> Doubles:
    return np.ascontiguousarray(points).view(np.float64)


def window_around(picture: Pixels, centre: complex, size: int = WINDOW) -> tuple[Pixels, complex]:
    """Return a square of a picture, and its corner. The picture's edges are repeated."""
    left, top = round(centre.real - size / 2), round(centre.imag - size / 2)
    rows = picture.take(np.arange(top, top + size), axis=0, mode="clip")
    return rows.take(np.arange(left, left + size), axis=1, mode="clip"), complex(left, top)


def halved(pictures: Pixels) -> Pixels:
    """Average squares of four pixels."""
    height, width = (size // 2 * 2 for size in pictures.shape[-3:-1])
    even = pictures[..., :height, :width, :]
    rows = np.add(even[..., ::2, :, :], even[..., 1::2, :, :], dtype=np.uint16)
    return np.asarray((rows[..., ::2, :] + rows[..., 1::2, :] + 2) >> 2, np.uint8)


class Windows:
    """Squares around mouths, of shape (frames, WINDOW, WINDOW, 3), at several resolutions."""

    def __init__(self, pixels: Pixels) -> None:
        self.levels = [pixels]
        while len(self.levels) < LEVELS:
            self.levels.append(halved(self.levels[-1]))

    def colours(self, places: Points, level: int) -> Floats:
        """Interpolate at places of shape (tries, frames, places), into (tries, frames, values).

        Brightness, tint and contrast are taken out of each set of places.
        """
        pixels = self.levels[level]
        size = pixels.shape[1]
        x, y = (
            np.clip(axis.astype(np.float32) / 2**level - 0.5, 0, size - 1.001)
            for axis in (places.real, places.imag)
        )
        first = (np.arange(len(pixels))[:, None] * size + y.astype(int)) * size + x.astype(int)
        across, down = x - np.floor(x), y - np.floor(y)
        planes = np.empty((*places.shape[:2], 3, places.shape[2]), np.float32)
        for channel in range(3):
            a, b, c, d = (
                pixels.ravel().take(3 * (first + step) + channel).astype(np.float32)
                for step in (0, 1, size, size + 1)
            )
            upper = a + across * (b - a)
            planes[:, :, channel] = upper + down * (c + across * (d - c) - upper)
        planes -= planes.mean(axis=3, keepdims=True)
        values = planes.reshape(*places.shape[:2], -1)
        return np.asarray(values / (values.std(axis=2, keepdims=True) + 1))


def grid(half_width: float, half_height: float, step: float) -> Points:
    """Return evenly spaced places around 0."""
    x, y = (np.arange(-half, half + step / 2, step) for half in (half_width, half_height))
    return np.asarray((x + 1j * y[:, None]).ravel(), complex)


def pose_of(shapes: Points, usual: Points) -> tuple[Points, Points]:
    """Return the centre and turn for which `centre + turn * usual` is nearest to each shape.

    `usual` is centred on 0. The turn is a rotation and a scale.
    """
    turn = shapes @ usual.conj() / np.vdot(usual, usual)
    return shapes.mean(axis=-1, keepdims=True), turn[..., None]
