"""glTF 2.0 files, kept as plain JSON so that whatever visemic does not know stays as it was."""

from __future__ import annotations

import base64
import json
import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from numpy.typing import NDArray

from visemic.arrays import Doubles
from visemic.errors import VisemicError
from visemic.formats.files import read_bytes

VERTICES, INDICES = 34962, 34963
"""What a buffer view is for."""

Json = dict[str, Any]

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_COMPONENTS = {"f": ("<f4", 5126), "i": ("<u2", 5123)}
_IMAGE_STARTS = {
    "png": b"\x89PNG",
    "jpeg": b"\xff\xd8\xff",
    "webp": b"RIFF....WEBP",
    "ktx2": b"\xabKTX",
}


class Channel(NamedTuple):
    """One animated property of a node."""

    node: int
    path: str
    values: Doubles
    """A row for each key time."""


class Document:
    """A glTF document, to which arrays and animations can be added."""

    def __init__(self, tree: Json, binary: bytes = b"", later_chunks: bytes = b"") -> None:
        self.tree, self._binary, self._later_chunks = tree, binary, later_chunks
        self.linked: dict[str, Path] = {}
        """The files beside the document, by their URIs."""
        self._added = bytearray()
        self._added_views: list[Json] = []

    @staticmethod
    def new(**tree: Any) -> Document:
        return Document({"asset": {"version": "2.0", "generator": "visemic"}, **tree})

    @staticmethod
    def read(path: Path) -> Document:
        """Read a text or binary file, whatever its extension. No address in it is opened."""
        data = read_bytes(path)
        with reading(path):
            text, binary, later = _chunks(data) if data[:4] == b"glTF" else (data, b"", b"")
            document = Document(json.loads(text), binary, later)
            document._check()
            for kind, item in document._links():
                document.linked[item["uri"]] = _linked_file(path, kind, item)
        return document

    def copy(self) -> Document:
        """Return a copy of a document to which nothing has been added."""
        other = Document(deepcopy(self.tree), self._binary, self._later_chunks)
        other.linked = self.linked
        return other

    def add(self, kind: str, item: Json) -> int:
        """Append to one of the top-level lists, and return the item's number."""
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def add_array(self, array: NDArray[Any], target: int | None = None) -> int:
        """Store scalars or 3D vectors, and return the number of their accessor."""
        stored, component = _COMPONENTS[array.dtype.kind]
        rows = array.astype(stored).reshape(len(array), -1)
        accessor = {
            "bufferView": self._add_view(rows.tobytes(), target),
            "componentType": component,
            "count": len(rows),
            "type": "SCALAR" if array.ndim == 1 else "VEC3",
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
        }
        return self.add("accessors", accessor)

    def add_animation(self, name: str, times: Doubles, channels: Iterable[Channel]) -> None:
        keys, samplers, targets = self.add_array(times), list[Json](), list[Json]()
        for node, path, values in channels:
            targets.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            output = self.add_array(values.ravel() if path == "weights" else values)
            samplers.append({"input": keys, "output": output})
        self.add("animations", {"name": name, "channels": targets, "samplers": samplers})

    def embed_linked_files(self) -> None:
        for kind, item in list(self._links()):
            data = read_bytes(self.linked[item.pop("uri")])
            if kind == "images":
                item.update(bufferView=self._add_view(data), mimeType=_image_type(data))
            elif item is self.tree["buffers"][0]:
                self._binary = data
            else:
                item["uri"] = _data_uri(data)

    def as_text(self) -> list[bytes]:
        """Finish the document, and return a .gltf file in pieces."""
        if self._binary:
            self.tree["buffers"][0]["uri"] = _data_uri(self._first_buffer())
        self._add_own_buffer()
        return [self._json()]

    def as_binary(self) -> list[bytes]:
        """Finish the document, and return a .glb file in pieces."""
        if "buffers" not in self.tree:
            self.add("buffers", {"byteLength": 0})
        first = self.tree["buffers"][0]
        if first.get("uri", "").startswith("data:"):
            self._binary = _decoded(first.pop("uri"))
        binary = b""
        if self._binary or not first["byteLength"]:
            binary = _padded(self._first_buffer())
            for view in self._added_views:
                view.update(buffer=0, byteOffset=len(binary) + view["byteOffset"])
            binary += self._added
            first["byteLength"] = len(binary)
        else:  # only the first buffer may be the binary chunk, and that one is elsewhere
            self._add_own_buffer()
        text = _padded(self._json(), b" ")
        pieces = [_CHUNK.pack(len(text), b"JSON"), text]
        pieces += [_CHUNK.pack(len(binary), b"BIN\0"), binary] if binary else []
        pieces.append(self._later_chunks)
        size = _HEADER.size + sum(map(len, pieces))
        if size >= 2**32:
            raise VisemicError("a binary glTF file holds at most 4 GB", remedy="Use fewer lines.")
        return [_HEADER.pack(b"glTF", 2, size), *pieces]

    def _json(self) -> bytes:
        return json.dumps(self.tree, separators=(",", ":"), allow_nan=False).encode()

    def _first_buffer(self) -> bytes:
        return self._binary[: self.tree["buffers"][0]["byteLength"]]

    def _add_view(self, data: bytes, target: int | None = None) -> int:
        view = {"byteOffset": len(self._added), "byteLength": len(data)}
        self._added_views.append(view | ({"target": target} if target else {}))
        self._added += _padded(data)
        return self.add("bufferViews", self._added_views[-1])

    def _add_own_buffer(self) -> None:
        buffer = {"byteLength": len(self._added), "uri": _data_uri(bytes(self._added))}
        number = self.add("buffers", buffer)
        for view in self._added_views:
            view["buffer"] = number

    def _links(self) -> Iterator[tuple[str, Json]]:
        for kind in ("buffers", "images"):
            for item in self.tree.get(kind, ()):
                if "uri" in item and not urlsplit(item["uri"][:200]).scheme:
                    yield kind, item

    def _check(self) -> None:
        """Try all that writing relies on, so that damage is found before any work is done."""
        tree = self.tree
        if not tree["asset"]["version"].startswith("2."):
            raise ValueError(f"its version is {tree['asset']['version']}")
        self._json()
        for kind in ("accessors", "animations", "bufferViews", "buffers", "images"):
            items = tree.get(kind, [])
            if not isinstance(items, list) or not all(isinstance(i, dict) for i in items):
                raise ValueError(f"its {kind} are not a list of objects")
        for first in tree.get("buffers", [])[:1]:
            uri = first.get("uri", "")
            self._binary = b"" if uri else self._binary
            held = _decoded(uri) if uri.startswith("data:") else self._binary
            if held and len(held[: first["byteLength"]]) != first["byteLength"]:
                raise ValueError("its buffer is cut short")
        if not tree.get("buffers") and self._binary:
            raise ValueError("it lists no buffer")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the errors that come of following a document's JSON as damage to it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        cause = f"this is not a whole glTF 2 or VRM model ({detail[:80]})"
        raise VisemicError(cause, file=path, remedy="Export it again, as .glb.") from None


def _chunks(data: bytes) -> tuple[bytes, bytes, bytes]:
    """Split a binary file into its JSON, its buffer, and any chunks that follow those."""
    end, start, found = int.from_bytes(data[8:12], "little"), _HEADER.size, []
    for kind in (b"JSON", b"BIN\0"):
        first, size = start + _CHUNK.size, int.from_bytes(data[start : start + 4], "little")
        is_present = data[start + 4 : first] == kind
        found.append(data[first : first + size] if is_present else b"")
        start = first + size if is_present else start
    if not start <= end <= len(data):
        raise ValueError("it is cut short")
    return found[0], found[1], data[start:end]


def _linked_file(model: Path, kind: str, item: Json) -> Path:
    """Find a linked file. A stranger's model must not draw private files into the copy."""
    path = model.parent / unquote(item["uri"])
    if not os.path.isfile(path):
        remedy = "Keep the model with the files that were exported with it."
        raise VisemicError("a linked file is missing", file=model, token=item["uri"], remedy=remedy)
    data, real = read_bytes(path), path.resolve()
    if kind == "images":
        is_right = bool(_image_type(data))
    else:
        is_near = real.is_relative_to(model.parent.resolve()) and len(data) == item["byteLength"]
        is_right = len(data) >= item["byteLength"] and (is_near or real.suffix.lower() == ".bin")
    if not is_right:
        cause = f"a linked file is not one of the model's {kind}, or is cut short"
        raise VisemicError(cause, file=model, token=item["uri"], remedy="Export it again, as .glb.")
    return path


def _image_type(data: bytes) -> str | None:
    kinds = (kind for kind, start in _IMAGE_STARTS.items() if re.match(start, data, re.DOTALL))
    return next((f"image/{kind}" for kind in kinds), None)


def _padded(data: bytes, filler: bytes = b"\0") -> bytes:
    return data + filler * (-len(data) % 4)


def _data_uri(data: bytes) -> str:
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def _decoded(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])
