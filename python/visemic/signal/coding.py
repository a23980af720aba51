"""Coding a waveform as HTK's static features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from visemic._kernels import spectra as kernels
from visemic.arrays import Doubles, Floats
from visemic.errors import HtkError
from visemic.parallel.threads import thread_count
from visemic.signal.cepstra import CepstrumSettings, cosine_transform, plp, predicted
from visemic.signal.features import Features, Samples
from visemic.signal.filterbank import FilterbankSettings, mel_filters
from visemic.signal.framing import check_framing, fft_size_for
from visemic.signal.kinds import Kind
from visemic.signal.mel_cepstrum import MelCepstrumSettings, mel_cepstra
from visemic.signal.qualifiers import impossible_conversion

PREDICTIVE = ("LPC", "LPREFC", "LPCEPSTRA")
FILTERED = ("MELSPEC", "FBANK", "MFCC", "PLP")

LOG_ZERO = -1e10
"""HTK's log energy for digital silence."""


class FrameSettings(NamedTuple):
    """Times are in units of 100 ns."""

    period: float = 100000
    duration: float = 256000
    dither: float = 0
    """The peak of added noise, which is the same on every run unless this is negative."""
    remove_mean: bool = False
    preemphasis: float = 0.97
    hamming: bool = True
    double_fft: bool = False


class EnergySettings(NamedTuple):
    raw: bool = True
    """Whether it is taken before pre-emphasis and the window."""
    normalise: bool = True
    scale: float = 0.1
    floor_decibels: float = 50


class CodingSettings(NamedTuple):
    frames: FrameSettings = FrameSettings()
    filterbank: FilterbankSettings = FilterbankSettings()
    cepstra: CepstrumSettings = CepstrumSettings()
    energy: EnergySettings = EnergySettings()
    mel_cepstrum: MelCepstrumSettings | None = None
    """If given, the kind USER means mel-cepstra. `frames` sets their length and shift."""


def code(
    waveform: Features, target: Kind, settings: CodingSettings, more: Iterable[Samples] = ()
) -> Features:
    """Return the statics of `target`, with its C0 and energy but no other qualifier.

    `more` continues the waveform, so that a long one need never be in memory whole.
    """
    kind = target.without("DATNZCK")
    blocks = _dithered(chain([waveform.frames], more), settings.frames.dither)
    if kind.base == "USER" and not kind.qualifiers and settings.mel_cepstrum:
        length, shift = _in_samples(settings.frames, waveform.period)
        samples = np.concatenate(list(blocks), dtype=np.float32)
        frames = mel_cepstra(samples, settings.mel_cepstrum._replace(length=length, shift=shift))
    elif kind.base not in PREDICTIVE + FILTERED:
        reason = "mel-cepstra are USER without _E or _0, and need MCEPORDER"
        raise impossible_conversion(
            waveform.kind, target, reason if kind.base == "USER" else "there is no such analysis"
        )
    elif kind.has("0") and kind.base not in ("MFCC", "PLP"):
        raise impossible_conversion(waveform.kind, target, "only MFCC and PLP have _0")
    else:
        frames = _analyser(kind, settings, waveform.period).statics(blocks)
    if not len(frames):
        cause = f"{len(waveform.frames)} samples are too few for one frame"
        raise HtkError(6352, cause, remedy="Leave the file out, or check WINDOWSIZE.")
    return Features(frames, int(settings.frames.period), kind)


def _in_samples(settings: FrameSettings, period: float) -> tuple[int, int]:
    """Return the window's length and shift. As in HTK, fractions of a sample are dropped."""
    length, shift = int(settings.duration / period), int(settings.period / period)
    check_framing(length, shift)
    return length, shift


def _dithered(blocks: Iterable[Samples], peak: float) -> Iterator[Samples]:
    """Take blocks of shape (time, 1), and yield them flat."""
    rng = np.random.default_rng(0 if peak > 0 else None) if peak else None
    for block in blocks:
        samples = block[:, 0]
        if rng:
            samples = samples + np.float32(peak) * (2 * rng.random(len(samples), np.float32) - 1)
        yield samples


class _Analyser:
    """Every kind starts from weighted sums of each frame's spectrum."""

    def __init__(self, kind: Kind, settings: CodingSettings, period: float) -> None:
        self.kind, self.settings = kind, settings
        frames, order = settings.frames, settings.cepstra.order
        length, self.shift = _in_samples(frames, period)
        if kind.base in PREDICTIVE:
            size = fft_size_for(length + order)  # so that no lag wraps round
            weights, power = _autocorrelation_weights(order, size), True
        else:
            size = fft_size_for(length) << frames.double_fft
            weights, self.centres = mel_filters(settings.filterbank, period, size)
            power = settings.filterbank.power
        window = np.hamming(length) if frames.hamming else np.ones(length)
        self.framer = kernels.Framer(
            window, self.shift, size, frames.remove_mean, frames.preemphasis
        )
        transform = None
        if kind.base == "MFCC":
            transform = cosine_transform(len(weights), settings.cepstra, kind.has("0")).T
        takes_logs = kind.base in ("FBANK", "MFCC")
        self.filters = kernels.Filters(weights, power, settings.energy.raw, takes_logs, transform)

    def statics(self, blocks: Iterator[Samples]) -> Floats:
        """Code the blocks. Frames that straddle two of them are made with the second."""
        samples = next(blocks)
        parts, used = [self._analysed(samples)], 0
        for block in blocks:
            used += len(parts[-1]) * self.shift
            rest, used = samples[used:], max(0, used - len(samples))
            samples = np.concatenate([rest, block], dtype=np.float32)
            parts.append(self._analysed(samples[used:]))
        frames = np.concatenate(parts) if len(parts) > 1 else parts[0]
        if self.kind.has("E"):
            frames[:, -1] = _log_energies(frames[:, -1], self.settings.energy)
        return frames

    def _analysed(self, samples: Samples) -> Floats:
        """Return each frame's coefficients, and any energy before its logarithm is taken."""
        sums, energies = self.filters.apply(self.framer, samples, thread_count())
        coefficients = self._coefficients(sums)
        if self.kind.has("E"):
            return np.concatenate([coefficients, energies[:, None]], axis=1, dtype=np.float32)
        return np.ascontiguousarray(coefficients, np.float32)

    def _coefficients(self, sums: Floats) -> Floats | Doubles:
        base, cepstra = self.kind.base, self.settings.cepstra
        if base in PREDICTIVE:
            return predicted(sums, base, cepstra)
        if base == "PLP":
            return plp(sums, self.centres, cepstra, self.kind.has("0"))
        return sums


_analyser = lru_cache(maxsize=8)(_Analyser)


def _autocorrelation_weights(order: int, fft_size: int) -> Doubles:
    weights = np.cos(np.outer(np.arange(order + 1), np.linspace(0, np.pi, fft_size // 2 + 1)))
    weights[:, 1:-1] *= 2
    return np.asarray(weights / fft_size)


def _log_energies(energies: Floats, settings: EnergySettings) -> Floats:
    logs = np.log(energies, out=np.full_like(energies, LOG_ZERO), where=energies > 0)
    if not settings.normalise:
        return logs
    drop = np.minimum(logs.max(initial=LOG_ZERO) - logs, settings.floor_decibels * np.log(10) / 10)
    return np.asarray(1 - settings.scale * drop, np.float32)
