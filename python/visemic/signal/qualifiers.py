"""Adding and removing the qualifiers of a parameter kind."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.errors import HtkError, VisemicError
from visemic.parallel.threads import thread_count
from visemic.signal.features import Features, take_columns
from visemic.signal.kinds import Kind


class Differences(NamedTuple):
    """How _D, _A and _T are computed."""

    windows: tuple[int, int, int] = (2, 2, 2)
    """How many frames each reaches to either side."""
    formula: Literal["regression", "simple"] = "regression"


def differences(frames: Floats, window: int, formula: str = "regression") -> Floats:
    """Return each column's slope, repeating the first and last frame as needed.

    regression:  d[t] = sum over k = 1..window of k (x[t+k] - x[t-k]) / (2 sum of k^2)
    simple:      d[t] = (x[t+window] - x[t-window]) / (2 window)
    """
    width = frames.shape[1]
    both = kernels.with_differences(
        frames, width, width, [window], formula == "simple", thread_count
    )
    return both[:, width:].copy()


def broken_rule(kind: Kind) -> str | None:
    """Say why no vector can have these qualifiers, if that is so."""
    for letter, needed in ("AD", "TA", "ND"):
        if kind.has(letter) and not kind.has(needed):
            return f"_{letter} needs _{needed}"
    return "_N needs _E or _0" if kind.has("N") and not kind.energies else None


def impossible_conversion(source: Kind, target: Kind, reason: str) -> VisemicError:
    remedy = "Change TARGETKIND, or code the file again from its audio."
    return HtkError(6322, f"cannot convert {source} to {target}: {reason}", remedy=remedy)


def with_qualifiers(features: Features, target: Kind, settings: Differences) -> Features:
    """Convert to another kind with the same base.

    Stored differences are kept, unless C0 or energy is dropped: then HTK computes them afresh.
    """
    if features.kind == target:
        return features
    frames, period, source = features
    columns, width, kept = _usable(source, target, frames.shape[1])
    if columns is not None:
        frames = take_columns(frames, columns)
    windows = settings.windows[kept // width - 1 : target.orders - 1]
    is_simple = settings.formula == "simple"
    result = kernels.with_differences(frames, kept, width, windows, is_simple, thread_count)
    if target.has("Z") and not source.has("Z") and len(frames):
        statics = result[:, : width - target.has("E")]
        statics -= statics.mean(axis=0, dtype=np.float64).astype(np.float32)
    if target.has("N"):
        result = take_columns(result, [*range(width - 1), *range(width, result.shape[1])])
    return Features(result, period, target)


@lru_cache(maxsize=8)
def _usable(source: Kind, target: Kind, size: int) -> tuple[list[int] | None, int, int]:
    """Return which columns are kept (None for the first ones), a block's width, and their count."""
    if source.has("N"):
        raise impossible_conversion(source, target, "the energy has been removed")
    for letter in target.energies:
        if not source.has(letter):
            raise impossible_conversion(source, target, f"the source has no _{letter}")
    width = source.block_width(size)
    if source.energies == target.energies:
        return None, width, width * min(source.orders, target.orders)
    plain = width - len(source.energies)
    columns = [*range(plain), *(plain + source.energies.index(e) for e in target.energies)]
    if not columns:
        raise impossible_conversion(source, target, "no value would be left")
    return columns, len(columns), len(columns)
