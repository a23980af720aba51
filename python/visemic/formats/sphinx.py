"""The US English acoustic model that comes with PocketSphinx, as arrays."""

import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Floats
from visemic.errors import VisemicError
from visemic.formats.files import read_bytes

STATES, STREAMS, GAUSSIANS, CEPSTRA = 3, 3, 128, 13
LOG_STEP = float(np.log(1.0001))
"""PocketSphinx's logarithms are whole numbers of these."""

_PHONE = np.dtype(
    [("sequence", "<i4"), ("matrix", "<i4"), *((f, "u1") for f in "place base left right".split())]
)


class SphinxModel(NamedTuple):
    """Each phone has one codebook of Gaussians, which its tied states weight differently."""

    phones: list[str]
    means: Floats
    """Shape (phones, streams, Gaussians, cepstra), as are the variances."""
    variances: Floats
    weights: Floats
    """Shape (streams x Gaussians, tied states)."""
    staying: Floats
    """The probability of each state's loop; shape (phones, states)."""
    models: NDArray[Any]
    """The phones without context, then the triphones, which have `base`, `left` and `right`."""
    states: NDArray[np.uint16]
    """The tied states of each model."""


def model_folder() -> Path:
    """Return the folder with the dictionary and models, or say how to install them."""
    spec = find_spec("pocketsphinx")
    if spec is None or spec.origin is None:
        cause = "finding the phones of English audio or text needs the package pocketsphinx"
        raise VisemicError(cause, remedy="Install it with: pip install 'visemic[pocketsphinx]'")
    return Path(spec.origin).parent / "model/en-us"


def read_model(folder: Path) -> SphinxModel:
    phones, models, states = _definitions(read_bytes(folder / "mdef"))
    shape = len(phones), STREAMS, GAUSSIANS, CEPSTRA
    means, variances = (_floats(folder / name, 8).reshape(shape) for name in ("means", "variances"))
    counts = _floats(folder / "transition_matrices", 5).reshape(len(phones), STATES, STATES + 1)
    staying = counts.diagonal(axis1=1, axis2=2) / counts.sum(axis=2)
    size = STREAMS * GAUSSIANS * (int(states.max()) + 1)
    costs = np.frombuffer(read_bytes(folder / "sendump")[-size:], np.uint8)
    weights = np.exp(-1024 * LOG_STEP * np.arange(256, dtype=np.float32))
    by_state = weights.take(costs).reshape(STREAMS * GAUSSIANS, -1)
    return SphinxModel(phones, means, variances.clip(1e-4), by_state, staying, models, states)


def _floats(path: Path, integers: int) -> Floats:
    """Read the values after a text header and some integers, of which the last counts them."""
    body = read_bytes(path).partition(b"endhdr\n")[2]
    return np.frombuffer(body, "<f4", np.frombuffer(body, "<i4", integers)[-1], 4 * integers)


def _definitions(data: bytes) -> tuple[list[str], NDArray[Any], NDArray[np.uint16]]:
    """Read the model definitions, which open with a description of their own layout."""
    place = 12 + struct.unpack_from("<i", data, 8)[0]
    phones, models, *_, sequences, _, tree_nodes, _ = struct.unpack_from("<10i", data, place)
    names = data[place + 40 :].split(b"\0", phones)[:phones]
    place += 40 + -(-sum(len(name) + 1 for name in names) // 4) * 4 + 8 * tree_nodes
    table = np.frombuffer(data, _PHONE, models, place)
    states = np.frombuffer(data, "<u2", sequences * STATES, place + table.nbytes + 4)
    return (
        [name.decode() for name in names],
        table,
        states.reshape(-1, STATES).take(table["sequence"], axis=0),
    )
