"""Signal analysis under the control of a configuration."""

from collections.abc import Iterable

from visemic.errors import HtkError
from visemic.formats.config import Config
from visemic.signal.cepstra import CepstrumSettings
from visemic.signal.coding import CodingSettings, EnergySettings, FrameSettings, code
from visemic.signal.features import Features, Samples
from visemic.signal.filterbank import FilterbankSettings, Warp
from visemic.signal.kinds import WAVEFORM, Kind
from visemic.signal.mel_cepstrum import DEFAULTS, MelCepstrumSettings
from visemic.signal.recoding import recode

MAX_COEFFICIENTS = 1000
_LONGEST_TIME = 2**31 - 1
_LARGE = 1e6


class Recoder:
    """Makes the statics of a base kind other than the source's."""

    def __init__(self, config: Config) -> None:
        self._settings = CodingSettings(
            _frames(config),
            _filterbank(config),
            _cepstra(config),
            _energy(config),
            _mel_cepstrum(config) if "MCEPORDER" in config else None,
        )

    def __call__(self, source: Features, target: Kind, more: Iterable[Samples]) -> Features:
        if source.kind == WAVEFORM and not self._settings.frames.period:
            remedy = "Set it to the frame period in units of 100 ns: 100000 for 10 ms."
            raise HtkError(6371, "coding a waveform needs TARGETRATE", remedy=remedy)
        if source.kind == WAVEFORM:
            return code(source, target, self._settings, more)
        return recode(source, target, self._settings.cepstra)


def _frames(config: Config) -> FrameSettings:
    return FrameSettings(
        period=config.within("TARGETRATE", 0.0, 0, _LONGEST_TIME),
        duration=config.within("WINDOWSIZE", 256000.0, 0, _LONGEST_TIME),
        dither=config.within("ADDDITHER", 0.0, -_LARGE, _LARGE),
        remove_mean=config.flag("ZMEANSOURCE", False),
        preemphasis=config.within("PREEMCOEF", 0.97, 0, 1),
        hamming=config.flag("USEHAMMING", True),
        double_fft=config.flag("DOUBLEFFT", False),
    )


def _filterbank(config: Config) -> FilterbankSettings:
    return FilterbankSettings(
        channels=config.within("NUMCHANS", 20, 1, MAX_COEFFICIENTS),
        low=config.number("LOFREQ", -1),
        high=config.number("HIFREQ", -1),
        power=config.flag("USEPOWER", False),
        warp=Warp(
            config.within("WARPFREQ", 1.0, 0.5, 2),
            config.number("WARPLCUTOFF", 0),
            config.number("WARPUCUTOFF", 0),
        ),
    )


def _cepstra(config: Config) -> CepstrumSettings:
    return CepstrumSettings(
        size=config.within("NUMCEPS", 12, 1, MAX_COEFFICIENTS),
        lifter=config.within("CEPLIFTER", 22, 0, MAX_COEFFICIENTS),
        scale=config.within("CEPSCALE", 1.0, -_LARGE, _LARGE),
        order=config.within("LPCORDER", 12, 1, MAX_COEFFICIENTS),
        compression=config.within("COMPRESSFACT", 0.33, 0, 1),
    )


def _energy(config: Config) -> EnergySettings:
    return EnergySettings(
        raw=config.flag("RAWENERGY", True),
        normalise=config.flag("ENORMALISE", True),
        scale=config.within("ESCALE", 0.1, -_LARGE, _LARGE),
        floor_decibels=config.within("SILFLOOR", 50.0, 0, _LARGE),
    )


def _mel_cepstrum(config: Config) -> MelCepstrumSettings:
    return MelCepstrumSettings(
        order=config.within("MCEPORDER", DEFAULTS.order, 0, MAX_COEFFICIENTS),
        alpha=config.within("MCEPALPHA", DEFAULTS.alpha, -0.9, 0.9),
        floor=config.within("MCEPFLOOR", DEFAULTS.floor, 1e-20, _LARGE),
    )
