"""Finding the mouth anywhere in a picture, by normalised correlation with the mean lower face."""

from typing import NamedTuple

import cv2
import numpy as np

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


def locate(template: Floats, picture: Pixels) -> Detection:
    size, planes = template.shape[-1], _coarse(picture).transpose(1, 2, 0)
    padding = [(_PADDING, max(_PADDING, size - _PADDING - length)) for length in planes.shape[:2]]
    planes = np.pad(planes, [*padding, (0, 0)], "edge")
    products = cv2.matchTemplate(planes, template.transpose(1, 2, 0), cv2.TM_CCORR)
    rows, columns = products.shape
    means, squares = (
        box(planes, cv2.CV_64F, (size, size), anchor=(0, 0))[:rows, :columns]
        for box in (cv2.boxFilter, cv2.sqrBoxFilter)
    )
    matches = products / (size * np.sqrt((squares - means**2).sum(axis=2) + _FAINTEST**2))
    row, column = np.unravel_index(matches.argmax(), matches.shape)
    centre = _SHRINK * (complex(column, row) + (size / 2 - _PADDING) * (1 + 1j))
    return Detection(centre, float(matches[row, column]))
