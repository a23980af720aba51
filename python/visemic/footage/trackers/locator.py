"""Finding the mouth anywhere in a picture, by normalised correlation with the mean lower face."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Floats
from visemic.mouth.pictures import Pixels

_SHRINK = 4
_MIXING = np.tile(np.array([[1 / 3, 2], [1 / 3, -2], [1 / 3, 0]], "f"), (_SHRINK, 1)) / _SHRINK**2
"""Makes brightness and redness of a square's colours. The second tells lips from shadows."""
_MARGIN = 5
"""Coarse pixels at each side of a window that are not face."""
_PADDING = 8
"""So that a mouth near the picture's edge is found too."""
_FAINTEST = 3.0
"""Grey levels. Without this, a plain background's noise would be amplified into a face."""


class Detection(NamedTuple):
    centre: complex
    match: float
    """The correlation, from -1 to 1."""


def _coarse(picture: Pixels) -> Floats:
    """Return shape (2, rows, columns)."""
    rows, columns = (length // _SHRINK for length in picture.shape[:2])
    bands = picture[: rows * _SHRINK, : columns * _SHRINK].reshape(rows, _SHRINK, -1)
    squares = bands.sum(axis=1, dtype=np.uint16).astype(np.float32).reshape(rows * columns, -1)
    return np.asarray(_MIXING.T @ squares.T).reshape(2, rows, columns)


def template_of(windows: Pixels) -> Floats:
    """Average windows that are centred on the mouth."""
    mean = np.mean(list(map(_coarse, windows)), axis=0)[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    mean -= mean.mean(axis=(1, 2), keepdims=True)
    return np.asarray(mean / (np.linalg.norm(mean) + 1e-9), np.float32)


class Locator:
    def __init__(self, template: Floats) -> None:
        self._template, self._size = template, template.shape[-1]
        self._spectra: dict[tuple[int, ...], NDArray[Any]] = {}

    def __call__(self, picture: Pixels) -> Detection:
        size, planes = self._size, self._padded(_coarse(picture))
        planes -= planes.mean(axis=(1, 2), keepdims=True)
        means = _box_means(np.concatenate([planes, (planes**2).sum(axis=0)[None]]), size)
        variance = means[2] - (means[:2] ** 2).sum(axis=0)
        products = self._correlated(planes)[: variance.shape[0], : variance.shape[1]]
        matches = products / (size * np.sqrt(np.abs(variance) + _FAINTEST**2))
        row, column = np.unravel_index(matches.argmax(), matches.shape)
        centre = _SHRINK * (complex(column, row) + (size / 2 - _PADDING) * (1 + 1j))
        return Detection(centre, float(matches[row, column]))

    def _padded(self, planes: Floats) -> Floats:
        for axis in (1, 2):
            stop = max(planes.shape[axis], self._size - 2 * _PADDING) + _PADDING
            planes = planes.take(np.arange(-_PADDING, stop), axis, mode="clip")
        return planes

    def _correlated(self, planes: Floats) -> Floats:
        shape = tuple(length + -length % 16 for length in planes.shape[1:])  # quick to transform
        if shape not in self._spectra:
            self._spectra[shape] = np.fft.rfft2(self._template, shape).conj()
        spectrum = (np.fft.rfft2(planes, shape) * self._spectra[shape]).sum(axis=0)
        return np.asarray(np.fft.irfft2(spectrum, shape), np.float32)


def _box_means(planes: Floats, size: int) -> Floats:
    """Average every square that fits."""
    return _averaging(planes.shape[1], size) @ planes @ _averaging(planes.shape[2], size).T


@lru_cache(8)
def _averaging(length: int, size: int) -> Floats:
    rows = length - size + 1
    return np.asarray((np.tri(rows, length, size - 1) - np.tri(rows, length, -1)) / size, "f")
