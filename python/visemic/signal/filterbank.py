"""HTK's mel filterbank: triangles of height 1 that are linear in mel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from visemic.arrays import Doubles
from visemic.errors import HtkError
from visemic.signal.features import TICKS_PER_SECOND


class Warp(NamedTuple):
    """Vocal tract length normalisation: `factor` divides frequencies between the cut-offs."""

    factor: float = 1
    low_cutoff: float = 0
    high_cutoff: float = 0


class FilterbankSettings(NamedTuple):
    channels: int = 20
    low: float = -1
    """In Hz; negative for no limit."""
    high: float = -1
    power: bool = False
    """Whether power is filtered, rather than magnitude."""
    warp: Warp = Warp()


def mel(hertz: ArrayLike) -> Doubles:
    return np.asarray(1127 * np.log1p(np.divide(hertz, 700)))


def hertz(mels: Doubles) -> Doubles:
    return 700 * np.expm1(mels / 1127)


def mel_filters(
    settings: FilterbankSettings, period: float, fft_size: int
) -> tuple[Doubles, Doubles]:
    """Return the weights, of shape (channels, fft_size / 2 + 1), and the centres in Hz."""
    # HTK drops the period's fraction here, though not when it counts a window's samples.
    resolution = TICKS_PER_SECOND / (max(int(period), 1) * fft_size)
    nyquist = fft_size // 2
    low = max(settings.low, 0)
    high = settings.high if settings.high >= 0 else nyquist * resolution
    if not low < high <= nyquist * resolution:
        cause = f"a band from {low:g} to {high:g} Hz does not fit under {nyquist * resolution:g} Hz"
        raise HtkError(6371, cause, remedy="Check LOFREQ, HIFREQ and the sample rate.")
    first = int(low / resolution + 1.5)
    last = int(high / resolution - 0.5) if settings.high >= 0 else nyquist - 1

    corners = np.linspace(mel(low), mel(high), settings.channels + 2)
    if settings.warp.factor != 1:
        corners[1:] = mel(_warped(hertz(corners[1:]), settings.warp, low, high))
    bins = mel(np.arange(first, last + 1) * resolution)
    weights = np.zeros((settings.channels, nyquist + 1))
    for channel, row in enumerate(weights):
        row[first : last + 1] = np.interp(bins, corners[channel : channel + 3], [0, 1, 0])
    return weights, hertz(corners[1:-1])


def _warped(frequencies: Doubles, warp: Warp, low: float, high: float) -> Doubles:
    """Scale the middle of the band, and join it by straight lines to ends that stay put."""
    lower, upper = np.array([warp.low_cutoff, warp.high_cutoff]) * 2 / (1 + 1 / warp.factor)
    warped = frequencies / warp.factor
    for outer, knee, end in (frequencies < lower, lower, low), (frequencies > upper, upper, high):
        warped[outer] = end + (frequencies[outer] - end) / (knee - end) * (knee / warp.factor - end)
    if not 0 < lower <= upper or not (np.diff(warped) > 0).all():
        cause = f"WARPFREQ needs cut-offs well inside the band from {low:g} to {high:g} Hz"
        raise HtkError(6371, cause, remedy="Set WARPLCUTOFF and WARPUCUTOFF, in Hz.")
    return warped
