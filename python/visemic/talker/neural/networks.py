"""A network in a talker's folder."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Floats, indices
from visemic.mdn.network import Architecture, Network
from visemic.talker.folder import damaged, read_arrays


def network_arrays(network: Network) -> dict[str, NDArray[Any]]:
    *sizes, dilations = network.architecture
    return {"sizes": indices(sizes), "dilations": indices(dilations), "weights": network.weights}


def network_of(sizes: NDArray[Any], dilations: NDArray[Any], weights: NDArray[Any]) -> Network:
    architecture = Architecture._make([*sizes.tolist(), tuple(dilations.tolist())])
    return Network(architecture, weights.astype(np.float32))


def save_network(path: Path, network: Network, **others: Floats) -> None:
    np.savez(path, allow_pickle=False, **network_arrays(network), **others)


def load_network(path: Path) -> Network:
    sizes, dilations, weights = read_arrays(path, "sizes", "dilations", "weights")
    kinds = [(array.ndim, array.dtype.kind) for array in (sizes, dilations, weights)]
    if kinds == [(1, "i"), (1, "i"), (1, "f")] and len(sizes) == 3 and sizes.min() > 0:
        network = network_of(sizes, dilations, weights)
        if len(weights) == network.architecture.size:
            return network
    raise damaged(path)
