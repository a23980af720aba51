"""A network in a talker's folder."""

from pathlib import Path

import numpy as np

from visemic.arrays import Doubles, Floats, indices
from visemic.mdn.network import Architecture, Network
from visemic.talker.folder import damaged, read_arrays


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
