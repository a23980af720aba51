"""Running a TensorFlow Lite model, or a part of one, with OpenCV."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import tflite  # type: ignore[import-untyped]
from flatbuffers import flexbuffers  # type: ignore[import-untyped]

from visemic.arrays import Floats

_INPUTS, _OUTPUTS, _OPERATORS = 6, 8, 10
"""Where the schema puts these vectors in a subgraph's table."""


class TfliteModel:
    """The operators of a model that lead from one of its tensors to some others.

    OpenCV refuses a whole model if it has operators of its own, but runs the parts between them.
    """

    def __init__(self, model: bytes, source: int, results: Sequence[int]) -> None:
        content = bytearray(model)
        graph = _graph(content)
        self._names = [graph.Tensors(tensor).Name().decode() for tensor in results]
        _cut_down(content, graph, source, results)
        self._network = cv2.dnn.readNetFromTFLite(np.frombuffer(content, np.uint8))

    def __call__(self, planes: Floats) -> list[Floats]:
        """Run on an input of shape (channels, rows, columns)."""
        self._network.setInput(np.ascontiguousarray(planes[None]))
        return [np.array(result[0], np.float32) for result in self._network.forward(self._names)]


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    """Stop OpenCV's threads: these networks are too small to share, and a fork would lose them."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def custom_options(model: bytes, operator: int) -> dict[str, Any]:
    """Return the settings of one of a model's own operators."""
    stored = _graph(model).Operators(operator).CustomOptionsAsNumpy()
    return dict(flexbuffers.Loads(stored.tobytes()))


def _graph(model: bytes | bytearray) -> Any:
    return tflite.Model.GetRootAs(model).Subgraphs(0)


def _cut_down(content: bytearray, graph: Any, source: int, results: Sequence[int]) -> None:
    """Shorten the graph's lists of inputs, outputs and operators, in place."""
    needed, kept = set(results), list[int]()
    for operator in map(graph.Operators, reversed(range(graph.OperatorsLength()))):
        if operator.Outputs(0) in needed - {source}:
            needed.update(operator.InputsAsNumpy().tolist())
            kept.insert(0, operator._tab.Pos)

    def start(field: int) -> int:
        return int(graph._tab.Vector(graph._tab.Offset(field)))

    # A vector is its length and then its items. An operator is given by its distance from the item.
    distances = [place - start(_OPERATORS) - 4 * index for index, place in enumerate(kept)]
    for field, items in ((_INPUTS, [source]), (_OUTPUTS, results), (_OPERATORS, distances)):
        struct.pack_into(f"<{len(items) + 1}i", content, start(field) - 4, len(items), *items)
