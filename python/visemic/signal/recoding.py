"""Changing the base kind of stored features: along the filterbank's steps, or among LPC's forms."""

import numpy as np

from visemic.arrays import Doubles, Floats
from visemic.signal.cepstra import CepstrumSettings, lifter_weights, mfcc, prediction_cepstra
from visemic.signal.coding import PREDICTIVE
from visemic.signal.features import Features
from visemic.signal.kinds import Kind
from visemic.signal.qualifiers import Differences, impossible_conversion, with_qualifiers

_FILTERBANK_STEPS = (("MELSPEC", "FBANK"), ("MELSPEC", "MFCC"), ("FBANK", "MFCC"))


def recode(source: Features, target: Kind, settings: CepstrumSettings) -> Features:
    """Return the statics of `target`, with its C0 and energy but no other qualifier."""
    bases = source.kind.base, target.base
    if bases not in _FILTERBANK_STEPS and not set(bases) <= set(PREDICTIVE):
        raise impossible_conversion(source.kind, target, "the one does not follow from the other")
    if target.has("0") and target.base != "MFCC":
        raise impossible_conversion(source.kind, target, "only MFCC and PLP have _0")
    energy = frozenset("E") & target.qualifiers
    statics = with_qualifiers(source, Kind(source.kind.base, energy), Differences()).frames
    plain, energies = np.hsplit(statics, [statics.shape[1] - len(energy)])
    coded: Floats | Doubles
    if target.base in PREDICTIVE:
        coded = _from_filters(_to_filters(plain, bases[0], settings), target.base, settings)
    else:
        logs = np.log(np.maximum(plain, 1)) if bases[0] == "MELSPEC" else plain
        coded = mfcc(logs, settings, target.has("0")) if target.base == "MFCC" else logs
    frames = np.hstack([coded, energies], dtype=np.float32)
    return Features(frames, source.period, Kind(target.base, frozenset(target.energies)))


def _to_filters(values: Floats, base: str, settings: CepstrumSettings) -> Doubles:
    filters = values.astype(float)
    size = filters.shape[1]
    if base == "LPREFC":
        for i in range(size):
            filters[:, :i] -= filters[:, i, None] * filters[:, :i][:, ::-1]
            filters[:, i] *= -1
    elif base == "LPCEPSTRA":
        weighted = filters / lifter_weights(settings, size) * np.arange(1, size + 1)
        for i in range(size):
            earlier = (filters[:, :i] * weighted[:, :i][:, ::-1]).sum(axis=1)
            filters[:, i] = -(weighted[:, i] + earlier) / (i + 1)
    return filters


def _from_filters(filters: Doubles, base: str, settings: CepstrumSettings) -> Doubles:
    if base == "LPCEPSTRA":
        return prediction_cepstra(filters, settings)
    if base == "LPREFC":
        for i in reversed(range(filters.shape[1])):
            filters[:, i] *= -1
            reflection, lower = filters[:, i, None], filters[:, :i]
            filters[:, :i] = (lower + reflection * lower[:, ::-1]) / (1 - reflection**2)
    return filters
