"""Mel-cepstral analysis, as in SPTK's `mcep`.

The coefficients c describe the spectrum |H|^2 = exp(2 sum over m of c[m] cos(m b)), where b is
frequency warped by an all-pass filter. They minimise the mean over frequency of R - log R, with R
the frame's periodogram over |H|^2. Unlike MFCCs, they can be turned back into a spectrum.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from visemic._kernels import spectra as kernels
from visemic.arrays import Floats
from visemic.errors import HtkError
from visemic.parallel.threads import thread_count
from visemic.signal.framing import check_framing, fft_size_for


class MelCepstrumSettings(NamedTuple):
    """The defaults give 25 coefficients at 200 Hz from 16 kHz audio."""

    order: int = 24
    alpha: float = 0.42
    """The all-pass constant that imitates the mel scale: 0.42 at 16 kHz, 0.55 at 48 kHz."""
    length: int = 400
    """Of the Blackman window, in samples."""
    shift: int = 80
    floor: float = 1e-8
    """Added to the periodogram. At 16-bit scale, 0.1 makes digital silence look like quiet."""


DEFAULTS = MelCepstrumSettings()


def mel_cepstra(samples: Floats, settings: MelCepstrumSettings = DEFAULTS) -> Floats:
    """Return c[0] to c[order] for each of ceil(len(samples) / shift) frames.

    Frame t is centred on sample t * shift; the signal is zero outside its ends.

    >>> mel_cepstra(np.zeros(16000, np.float32)).shape
    (200, 25)
    """
    framer, (synthesis, fit, moments, flat) = _analysis(settings)
    before = settings.length // 2
    padded = np.zeros(len(samples) + settings.length - 1, np.float32)
    padded[before : before + len(samples)] = samples
    return kernels.mel_cepstra(
        framer, padded, synthesis, fit, moments, flat, settings.floor, thread_count()
    )


@lru_cache(maxsize=8)
def _analysis(settings: MelCepstrumSettings) -> tuple[kernels.Framer, list[Floats]]:
    order, alpha, length, shift, _ = settings
    check_framing(length, shift)
    size = fft_size_for(length)
    # Warping speeds the cosines up by this much at most, and the bins must still resolve them.
    if not abs(alpha) < 1 or not 0 <= order * (1 + abs(alpha)) / (1 - abs(alpha)) < size / 2:
        cause = f"{length} samples cannot give a mel-cepstrum of order {order} with alpha {alpha}"
        raise HtkError(6371, cause, remedy="Lower the order or alpha, or lengthen the window.")
    window = np.blackman(length)
    framer = kernels.Framer(window / np.linalg.norm(window), shift, size, False, 0)

    angles = np.linspace(0, np.pi, size // 2 + 1)
    warped = angles + 2 * np.arctan2(alpha * np.sin(angles), 1 - alpha * np.cos(angles))
    cosines = np.cos(np.outer(np.arange(2 * order + 1), warped))
    shares = np.r_[1, np.full(size // 2 - 1, 2), 1] / size
    basis, moments = cosines[: order + 1], cosines * shares
    fit = np.linalg.solve(moments[: order + 1] @ basis.T, moments[: order + 1]) / 2
    tables = (-2 * basis.T, fit, moments, basis @ shares)
    return framer, [np.ascontiguousarray(table, np.float32) for table in tables]
