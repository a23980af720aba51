"""Finding the mouth anywhere in a picture, by normalised correlation with the mean lower face."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from visemic.arrays import Floats
from visemic.mouth.tracking.pictures import Pixels, halved

_SHRINK = 4
_MARGIN = 5
"""Coarse pixels at each side of a window that are not face."""
_PADDING = 8
"""So that a mouth near the picture's edge is found too."""
_FAINTEST = 3.0
"""Grey levels. Without this, a plain background's noise would be amplified into a face."""


class Sighting(NamedTuple):
    centre: complex
    match: float
    """The correlation, from -1 to 1."""


def _coarse(pictures: Pixels) -> Floats:
    """Brightness and redness. The second tells lips from eyes and shadows."""
    red, green, blue = np.moveaxis(halved(halved(pictures)).astype(np.float32), -1, 0)
    return np.stack([(red + green + blue) / 3, 2 * (red - green)], axis=-3)


def template_of(windows: Pixels) -> Floats:
    """Average windows that are centred on the mouth."""
    mean = _coarse(windows).mean(axis=0)[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    mean -= mean.mean(axis=(1, 2), keepdims=True)
    return np.asarray(mean / (np.linalg.norm(mean) + 1e-9), np.float32)


def locate(picture: Pixels, template: Floats) -> Sighting:
    size = template.shape[-1]
    planes = np.pad(_coarse(picture), ((0, 0), (_PADDING,) * 2, (_PADDING,) * 2), mode="edge")
    planes -= planes.mean(axis=(1, 2), keepdims=True)
    shape = [fft.next_fast_len(length, real=True) for length in planes.shape[1:]]
    spectrum = (fft.rfft2(planes, shape) * fft.rfft2(template, shape).conj()).sum(axis=0)
    rows, columns = (max(1, length - size + 1) for length in planes.shape[1:])
    products = fft.irfft2(spectrum, shape)[:rows, :columns]
    mean, square = (
        ndimage.uniform_filter(power, (1, size, size))[:, size // 2 :, size // 2 :]
        for power in (planes, planes**2)
    )
    variance = (square - mean**2).sum(axis=0)[:rows, :columns]
    matches = products / (size * np.sqrt(np.abs(variance) + _FAINTEST**2))
    row, column = np.unravel_index(matches.argmax(), matches.shape)
    centre = _SHRINK * (complex(column, row) + (size / 2 - _PADDING) * (1 + 1j))
    return Sighting(centre, float(matches[row, column]))
