"""Cepstra from filterbanks and from linear prediction. Arrays have a row for each frame."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from visemic._kernels import spectra as kernels
from visemic.arrays import Doubles, Floats
from visemic.errors import HtkError


class CepstrumSettings(NamedTuple):
    size: int = 12
    """Not counting C0."""
    lifter: int = 22
    scale: float = 1
    """Of MFCC and PLP only."""
    order: int = 12
    """Of linear prediction."""
    compression: float = 0.33
    """The power to which PLP raises loudness."""


def lifter_weights(settings: CepstrumSettings, size: int) -> Doubles:
    """Return the factors of c[1] to c[size]."""
    lifter = settings.lifter
    phases = np.pi * np.arange(1, size + 1) / max(lifter, 1)
    return 1 + lifter / 2 * np.sin(phases)


def mfcc(log_channels: Floats, settings: CepstrumSettings, with_c0: bool) -> Floats:
    """Return c[i] = sqrt(2 / N) * sum over j of log_channels[j] cos(pi i (j + 1/2) / N)."""
    return log_channels @ cosine_transform(log_channels.shape[1], settings, with_c0)


@lru_cache(maxsize=8)
def cosine_transform(channels: int, settings: CepstrumSettings, with_c0: bool) -> Floats:
    """Return the matrix that `mfcc` multiplies by, with a row for each channel."""
    if settings.size > channels:
        cause = f"{channels} channels cannot give {settings.size} cepstra"
        raise HtkError(6371, cause, remedy="Lower NUMCEPS, or raise NUMCHANS.")
    numbers = np.r_[1 : settings.size + 1, 0]
    cosines = np.cos(np.pi / channels * np.outer(np.arange(channels) + 0.5, numbers))
    weights = settings.scale * np.r_[lifter_weights(settings, settings.size), 1]
    matrix = cosines * weights * np.sqrt(2 / channels)
    return np.asarray(matrix[:, : settings.size + with_c0], np.float32)


def plp(channels: Floats, centres: Doubles, settings: CepstrumSettings, with_c0: bool) -> Doubles:
    """Fit an all-pole model to the channels' loudness; `centres` are their frequencies in Hz."""
    squares = centres**2
    sensitivity = (squares / (squares + 1.6e5)) ** 2 * (squares + 1.44e6) / (squares + 9.61e6)
    loudness = np.maximum(channels, 1) * sensitivity.astype(np.float32)
    loudness = np.exp(settings.compression * np.log(loudness))
    lags = loudness @ _loudness_to_lags(len(centres), settings.order)
    filters, _, errors = kernels.solve_prediction(lags)
    cepstra = prediction_cepstra(filters, settings)
    return settings.scale * (np.column_stack([cepstra, np.log(errors)]) if with_c0 else cepstra)


@lru_cache(maxsize=8)
def _loudness_to_lags(channels: int, order: int) -> Doubles:
    """Return the inverse DFT of a symmetric spectrum that repeats its end channels at 0 and pi."""
    cosines = np.cos(np.outer(np.linspace(0, np.pi, channels + 2), np.arange(order + 1)))
    weights = 2 * cosines[1:-1]
    weights[0] += cosines[0]
    weights[-1] += cosines[-1]
    return np.asarray(weights / (2 * (channels + 1)))


def prediction_cepstra(filters: Doubles, settings: CepstrumSettings) -> Doubles:
    cepstra = kernels.prediction_cepstra(filters, settings.size)
    return cepstra * lifter_weights(settings, settings.size)


def predicted(autocorrelations: Floats, base: str, settings: CepstrumSettings) -> Doubles:
    """Return the coefficients of LPC, LPREFC or LPCEPSTRA."""
    filters, reflections, _ = kernels.solve_prediction(autocorrelations.astype(float))
    if base == "LPCEPSTRA":
        return prediction_cepstra(filters, settings)
    return filters if base == "LPC" else reflections
