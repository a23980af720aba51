"""Turned rectangles of a picture."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.mouth.pictures import Pixels, Points


class Crop(NamedTuple):
    """A rectangle whose sides, as x + iy, are `across` and `down`."""

    centre: complex
    across: complex
    down: complex

    @classmethod
    def square(cls, centre: complex, across: complex) -> Crop:
        return cls(centre, across, 1j * across)

    @classmethod
    def around(cls, points: Points, direction: complex) -> Crop:
        """Return the least rectangle that holds some points and lies along a direction."""
        turn = direction / abs(direction)
        x, y = (points / turn).real, (points / turn).imag
        centre = complex(x.min() + x.max(), y.min() + y.max()) / 2
        return cls(centre * turn, np.ptp(x) * turn, 1j * np.ptp(y) * turn)

    def enlarged(self, factor: float) -> Crop:
        return Crop(self.centre, self.across * factor, self.down * factor)

    def placed(self, shares: Floats | Doubles) -> Points:
        """Return the places in the picture of rows of x and y that run from 0 to 1 in the crop."""
        x, y = shares[..., 0] - 0.5, shares[..., 1] - 0.5
        return np.asarray(self.centre + x * self.across + y * self.down, complex)

    def matrix(self, size: int) -> Doubles:
        """Return the affine map from the pixel indices of a square to those of the picture."""
        first = self.placed(np.full(2, 0.5 / size)) - (0.5 + 0.5j)
        columns = np.array([self.across / size, self.down / size, first])
        return np.array([columns.real, columns.imag])

    def pixels(self, picture: Pixels, size: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
        """Resample the rectangle as a square. A much larger one is averaged, against aliasing."""
        fine = size * math.ceil(abs(self.across) / size / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        square = cv2.warpAffine(picture, self.matrix(fine), (fine, fine), None, flags, border)
        return np.asarray(cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
