"""A glTF 2.0 talking head: morph targets, and an animation of their weights."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visemic.arrays import Doubles
from visemic.formats.gltf import INDICES, VERTICES, Channel, Document, Json
from visemic.mouth.motion import Animation
from visemic.present import head
from visemic.present.curves import FPS, arranged
from visemic.present.head import Pose, Sheet
from visemic.present.options import Options, times_of

Vertices = dict[str, Doubles]
"""By glTF's name for the attribute, an array of shape (vertices, 3)."""


def glb(animation: Animation, options: Options) -> list[bytes]:
    return _talking_head(animation, options).as_binary()


def gltf(animation: Animation, options: Options) -> list[bytes]:
    """Return the head as text, with its buffer embedded so that this too is one file."""
    return _talking_head(animation, options).as_text()


def _talking_head(animation: Animation, options: Options) -> Document:
    times = times_of(animation, options.fps or FPS)
    weights = arranged(options.mapping_or("gltf").weights(animation, times), Pose._fields, options)
    document, (face, *others) = Document.new(scene=0), _parts()
    nodes = [_add_part(document, face, _targets()), *(_add_part(document, p, {}) for p in others)]
    document.add("scenes", {"nodes": nodes})
    document.add_animation(animation.name, times, [Channel(nodes[0], "weights", weights)])
    return document


class _Part(NamedTuple):
    name: str
    roughness: float
    vertices: Vertices
    triangles: NDArray[np.intp]

    @staticmethod
    def of(name: str, sheets: Sequence[Sheet], roughness: float) -> "_Part":
        colours = [np.broadcast_to(s.colours, s.points.shape).reshape(-1, 3) for s in sheets]
        vertices = _shape(sheets) | {"COLOR_0": np.vstack(colours).clip(0, 1)}
        return _Part(name, roughness, vertices, _triangles(sheets))


@cache
def _parts() -> tuple[_Part, _Part, _Part]:
    face = _Part.of("face", head.face(Pose()), 0.75)
    return face, _Part.of("eyes", head.eyes(), 0.45), _Part.of("bust", head.surroundings(), 0.8)


@cache
def _targets() -> dict[str, Vertices]:
    rest = _parts()[0].vertices
    posed = {name: _shape(head.face(Pose(**{name: 1}))) for name in Pose._fields}
    return {name: {key: own[key] - rest[key] for key in own} for name, own in posed.items()}


def _add_part(document: Document, part: _Part, targets: dict[str, Vertices]) -> int:
    """Add a mesh with its material, and return the number of its node."""

    def stored(vertices: Vertices) -> dict[str, int]:
        return {key: document.add_array(values, VERTICES) for key, values in vertices.items()}

    surface = {"metallicFactor": 0, "roughnessFactor": part.roughness}
    primitive: Json = {
        "attributes": stored(part.vertices),
        "indices": document.add_array(part.triangles.ravel(), INDICES),
        "material": document.add("materials", {"name": part.name, "pbrMetallicRoughness": surface}),
    }
    mesh: Json = {"name": part.name, "primitives": [primitive]}
    if targets:
        primitive["targets"] = list(map(stored, targets.values()))
        mesh.update(weights=[0.0] * len(targets), extras={"targetNames": list(targets)})
    return document.add("nodes", {"name": part.name, "mesh": document.add("meshes", mesh)})


def _shape(sheets: Sequence[Sheet]) -> Vertices:
    points, triangles = np.vstack([s.points.reshape(-1, 3) for s in sheets]), _triangles(sheets)
    a, b, c = points[triangles.T]
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals[:, 2] += 1e-12  # where a sheet closes to a point, its triangles may have no area
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return {"POSITION": points * head.METRES, "NORMAL": normals}


def _triangles(sheets: Sequence[Sheet]) -> NDArray[np.intp]:
    triangles, first = [], 0
    for sheet in sheets:
        rings, around, _ = sheet.points.shape
        here = first + np.arange(rings * around).reshape(rings, around)
        beside = np.roll(here, -1, axis=1)
        corners = [here[:-1], here[1:], beside[1:], here[:-1], beside[1:], beside[:-1]]
        triangles.append(np.stack(corners, axis=-1).reshape(-1, 3))
        first += here.size
    return np.vstack(triangles)
