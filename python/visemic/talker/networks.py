"""What the two network methods share: validation clips, dynamic features and stored weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats, indices
from visemic.mdn.network import Architecture, Network
from visemic.report import Reporter
from visemic.talker.clips import Clip
from visemic.talker.folder import damaged, read_arrays
from visemic.talker.speech import Speech
from visemic.talker.work import Finished, Work


def held_out(clips: Sequence[Clip], share: float, random: np.random.Generator) -> set[str]:
    """Choose recordings to validate on: at least one if `share` is not 0, but never all."""
    recordings = sorted({clip.recording for clip in clips})
    count = min(int(np.ceil(share * len(recordings))), len(recordings) - 1)
    return {recordings[i] for i in random.permutation(len(recordings))[:count]}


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
