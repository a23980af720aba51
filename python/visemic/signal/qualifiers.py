"""Adding and removing the qualifiers of a parameter kind."""

from typing import Literal, NamedTuple

import numpy as np

from visemic._kernels import frames as kernels
from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.signal.features import Features, empty_frames, take_columns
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
    return kernels.differences(frames, window, formula == "simple")


def broken_rule(kind: Kind) -> str | None:
    """Say why no vector can have these qualifiers, if that is so."""
    for letter, needed in ("AD", "TA", "ND"):
        if kind.has(letter) and not kind.has(needed):
            return f"_{letter} needs _{needed}"
    return "_N needs _E or _0" if kind.has("N") and not kind.energies else None


def impossible_conversion(source: Kind, target: Kind, reason: str) -> VisemicError:
    remedy = "Change TARGETKIND, or code the file again from its audio."
    return VisemicError(6322, f"cannot convert {source} to {target}: {reason}", remedy=remedy)


def with_qualifiers(features: Features, target: Kind, settings: Differences) -> Features:
    """Convert to another kind with the same base.

    Stored differences are kept, unless C0 or energy is dropped: then HTK computes them afresh.
    """
    if features.kind == target:
        return features
    blocks = _usable_blocks(features, target)
    while len(blocks) < target.orders:
        window = settings.windows[len(blocks) - 1]
        blocks.append(differences(blocks[-1], window, settings.formula))
    if target.has("Z") and not features.kind.has("Z"):
        blocks[0] = _centred(blocks[0], keep_last=target.has("E"))
    if target.has("N"):
        blocks[0] = blocks[0][:, :-1]
    frames = empty_frames(len(features.frames), sum(block.shape[1] for block in blocks))
    return Features(np.concatenate(blocks, axis=1, out=frames), features.period, target)


def _usable_blocks(features: Features, target: Kind) -> list[Floats]:
    frames, _, source = features
    if source.has("N"):
        raise impossible_conversion(source, target, "the energy has been removed")
    for letter in target.energies:
        if not source.has(letter):
            raise impossible_conversion(source, target, f"the source has no _{letter}")
    width = source.block_width(frames.shape[1])
    if source.energies == target.energies:
        orders = min(source.orders, target.orders)
        return [frames[:, order * width : (order + 1) * width] for order in range(orders)]
    plain = width - len(source.energies)
    if not plain and not target.energies:
        raise impossible_conversion(source, target, "no value would be left")
    energies = [plain + source.energies.index(letter) for letter in target.energies]
    return [take_columns(frames, [*range(plain), *energies])]


def _centred(statics: Floats, keep_last: bool) -> Floats:
    mean = statics.sum(axis=0, dtype=np.float64) / max(len(statics), 1)
    if keep_last:
        mean[-1] = 0
    centred: Floats = statics - mean.astype(np.float32)
    return centred
