"""What the two network methods share: validation clips, dynamic features and stored weights."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from visemic.arrays import Doubles, Floats, indices
from visemic.mdn.network import Architecture, Network
from visemic.report import Reporter
from visemic.talker.clips import Clip
from visemic.talker.folder import damaged, read_arrays
from visemic.talker.speech import Speech
from visemic.talker.work import Finished, Work

Rows = TypeVar("Rows", bound=tuple[Any, ...])

_AFFORDABLE = 0.05


def training_shares(
    clips: Sequence[Clip], valid: Collection[str], share: float, random: np.random.Generator
) -> list[float]:
    """Return how much of each clip, from its start, to train on. The rest is to validate on.

    That is the recordings in `valid`, or failing those `share` of them all, drawn at random. Where
    takes are so few that this would cost far more than `share`, they give up only their ends.
    """
    if valid:
        return [float(clip.recording not in valid) for clip in clips]
    recordings = sorted({clip.recording for clip in clips})
    drawn = random.permutation(len(recordings))[: int(np.ceil(share * len(recordings)))]
    chosen = {recordings[i] for i in drawn}
    spare = max(1.5 * share, _AFFORDABLE) * sum(clip.speech.duration for clip in clips)
    shares = []
    for clip in clips:
        taken = min(clip.speech.duration, spare) if clip.recording in chosen else 0
        shares.append(1 - taken / clip.speech.duration)
        spare -= taken
    return shares


def divided(clips: Sequence[Rows], shares: Sequence[float]) -> tuple[list[Rows], list[Rows]]:
    """Cut clips into parts to train and to validate on. Each is a tuple of arrays of frames."""
    training: list[Rows] = []
    validation: list[Rows] = []
    for clip, share in zip(clips, shares, strict=True):
        cut = round(share * len(clip[0]))
        for parts, rows in (training, slice(cut)), (validation, slice(cut, None)):
            if len(clip[0][rows]):
                parts.append(type(clip)(*(array[rows] for array in clip)))
    return training, validation


def analysed(
    task: Callable[[Speech], Floats],
    clips: Sequence[Clip],
    inputs: object,
    work: Work,
    reporter: Reporter,
) -> list[Floats]:
    """Return `task`'s frames for each clip. `inputs` are the settings that it reads."""
    speeches = [clip.speech for clip in clips]
    inputs = [speech.name for speech in speeches], inputs

    def make(_: list[str]) -> Finished:
        yield "sound", list(work.analyse(task, speeches, "Analysing the sound", reporter))

    return list(work.results({"sound": inputs}, make)[0])


def with_dynamics(statics: Doubles, windows: Sequence[Sequence[float]]) -> Doubles:
    """Apply each window, repeating the first and last frames: the features that `mlpg` takes."""
    from scipy.ndimage import correlate1d

    return np.hstack([correlate1d(statics, taps, axis=0, mode="nearest") for taps in windows])


def save_network(path: Path, network: Network, **others: Floats | Doubles | int) -> None:
    *sizes, dilations = network.architecture
    arrays = {"sizes": indices(sizes), "dilations": indices(dilations), "weights": network.weights}
    np.savez(path, allow_pickle=False, **arrays, **others)


def load_network(path: Path) -> Network:
    sizes, dilations, weights = read_arrays(path, "sizes", "dilations", "weights")
    layout = [sizes, dilations]
    if sizes.shape == (3,) and all(a.ndim == 1 and a.dtype.kind == "i" for a in layout):
        architecture = Architecture._make([*sizes.tolist(), tuple(dilations.tolist())])
        fits = sizes.min() > 0 and weights.shape == (architecture.size,)
        if fits and weights.dtype.kind == "f" and np.isfinite(weights).all():
            return Network(architecture, weights.astype(np.float32))
    raise damaged(path)
