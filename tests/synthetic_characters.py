"""Tiny rigged models and drawn mouths, and a reader that shares no code with visemic's."""

import base64
import io
import json
import struct
from urllib.parse import unquote

import numpy as np
from PIL import Image

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4").tobytes()
BOX = {"componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}


def model(**meshes):
    """Return a document with a node for each mesh, given the names of its morph targets."""
    named = {name: targets.split() for name, targets in meshes.items()}
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(len(named)))}],
        "nodes": [{"name": name, "mesh": number} for number, name in enumerate(named)],
        "meshes": [
            {
                "primitives": [
                    {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}] * len(names)}
                ],
                "extras": {"targetNames": names},
            }
            for names in named.values()
        ],
        "accessors": [{"bufferView": 0, **BOX}],
        "bufferViews": [{"buffer": 0, "byteLength": len(TRIANGLE), "target": 34962}],
        "buffers": [{"byteLength": len(TRIANGLE)}],
    }


def vrm(version, **meshes):
    """The targets have no telling names. Each vowel is half of one target, on the last node."""
    tree = model(**meshes, face="t0 t1 t2 t3 t4")
    tree["meshes"].reverse()
    for node in tree["nodes"]:
        node["mesh"] = len(meshes) - node["mesh"]
    old = [
        {"name": "?", "presetName": name, "binds": [{"mesh": 0, "index": n, "weight": 50}]}
        for n, name in enumerate("aiueo")
    ]
    new = {
        name: {"morphTargetBinds": [{"node": len(meshes), "index": n, "weight": 0.5}]}
        for n, name in enumerate("aa ih ou ee oh".split())
    }
    tree["extensions"] = [
        {"VRM": {"blendShapeMaster": {"blendShapeGroups": old}}},
        {"VRMC_vrm": {"expressions": {"preset": new}}},
    ][version]
    return tree


def write_model(path, tree):
    """A .gltf gets its buffer in a file beside it."""
    if path.suffix == ".gltf":
        path.with_name("hero data.bin").write_bytes(TRIANGLE)
        tree["buffers"][0]["uri"] = "hero%20data.bin"
        path.write_text(json.dumps(tree, indent=1))
        return path
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(TRIANGLE), b"BIN") + TRIANGLE
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


class Saved:
    def __init__(self, path):
        self.folder, data = path.parent, path.read_bytes()
        if data[:4] == b"glTF":
            total, size = struct.unpack_from("<II", data, 8)
            assert total == len(data) and size % 4 == total % 4 == 0
            data, self.binary = data[20 : 20 + size], data[28 + size :]
        self.tree = json.loads(data)

    def view(self, number):
        view = self.tree["bufferViews"][number]
        uri = self.tree["buffers"][view["buffer"]].get("uri")
        if uri and uri.startswith("data:"):
            data = base64.b64decode(uri.split(",")[1])
        else:
            data = (self.folder / unquote(uri)).read_bytes() if uri else self.binary
        return data[view.get("byteOffset", 0) :][: view["byteLength"]]

    def floats(self, accessor):
        return np.frombuffer(self.view(self.tree["accessors"][accessor]["bufferView"]), "<f4")

    def curves(self, clip=-1):
        """Return each animated node's name, and its values with a row for each key."""
        animation, found = self.tree["animations"][clip], {}
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            name = self.tree["nodes"][channel["target"]["node"]]["name"]
            keys = len(self.floats(sampler["input"]))
            found[name] = self.floats(sampler["output"]).reshape(keys, -1)
        return found


def colour_of(number):
    return (20 * number + 20, 230 - 20 * number, 60, 255)


def write_mouths(folder, names="A B C D E F G H X", pattern="{}.png"):
    """Each drawing is a square of its own colour, amid transparency, in a picture of 33 x 25."""
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(names.split()):
        picture = Image.new("RGBA", (33, 25))
        picture.paste(colour_of(number), (8, 4, 25, 21))
        picture.save(folder / pattern.format(name))
    return folder


def png():
    Image.new("RGB", (2, 2), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()
