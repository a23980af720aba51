"""A glTF 2.0 talking head: morph targets, and an animation of their weights."""

import base64
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pygltflib as gl
from numpy.typing import NDArray

from visemic.arrays import Doubles
from visemic.mouth.motion import Animation
from visemic.present import head
from visemic.present.curves import FPS, arranged
from visemic.present.head import Pose, Sheet
from visemic.present.options import Options, times_of

Vertices = dict[str, Doubles]
"""By glTF's name for the attribute, an array of shape (vertices, 3)."""


def glb(animation: Animation, options: Options) -> bytes:
    document, data = _talking_head(animation, options)
    document.set_binary_blob(data)
    return b"".join(document.save_to_bytes())


def gltf(animation: Animation, options: Options) -> str:
    """The buffer is embedded, so that this too is one file."""
    document, data = _talking_head(animation, options)
    document.buffers[0].uri = gl.DATA_URI_HEADER + base64.b64encode(data).decode()
    return str(document.gltf_to_json())


def _talking_head(animation: Animation, options: Options) -> tuple[Any, bytes]:
    times = times_of(animation, options.fps or FPS)
    weights = options.mapping_or("gltf").weights(animation, times)
    builder, (face, eyes, bust) = _Builder(), _parts()
    builder.add_part(face)
    builder.add_targets(_targets())
    builder.add_animation(animation.name, times, arranged(weights, Pose._fields, options))
    builder.add_part(eyes)
    builder.add_part(bust)
    builder.document.buffers.append(gl.Buffer(byteLength=len(builder.data)))
    return builder.document, bytes(builder.data)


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


class _Builder:
    """Morph targets and the animation belong to the first part."""

    def __init__(self) -> None:
        asset = gl.Asset(generator="visemic")
        self.document = gl.GLTF2(asset=asset, scene=0, scenes=[gl.Scene(nodes=[])])
        self.data = bytearray()

    def add_part(self, part: _Part) -> None:
        document, number = self.document, len(self.document.nodes)
        name, roughness, vertices, triangles = part
        attributes = gl.Attributes(**self._vectors(vertices))
        indices = self._store(triangles.ravel().astype("<u2"), gl.ELEMENT_ARRAY_BUFFER)
        surface = gl.PbrMetallicRoughness(metallicFactor=0, roughnessFactor=roughness)
        document.materials.append(gl.Material(name=name, pbrMetallicRoughness=surface))
        primitive = gl.Primitive(attributes=attributes, indices=indices, material=number)
        document.meshes.append(gl.Mesh(name=name, primitives=[primitive]))
        document.nodes.append(gl.Node(name=name, mesh=number))
        document.scenes[0].nodes.append(number)

    def add_targets(self, targets: dict[str, Vertices]) -> None:
        mesh = self.document.meshes[0]
        mesh.primitives[0].targets = list(map(self._vectors, targets.values()))
        mesh.weights, mesh.extras = [0.0] * len(targets), {"targetNames": list(targets)}

    def add_animation(self, name: str, times: Doubles, weights: Doubles) -> None:
        keys, values = (self._store(array.ravel().astype("<f4")) for array in (times, weights))
        target = gl.AnimationChannelTarget(node=0, path="weights")
        channels = [gl.AnimationChannel(sampler=0, target=target)]
        samplers = [gl.AnimationSampler(input=keys, output=values)]
        self.document.animations = [gl.Animation(name=name, channels=channels, samplers=samplers)]

    def _vectors(self, vertices: Vertices) -> dict[str, int]:
        return {key: self._store(v.astype("<f4"), gl.ARRAY_BUFFER) for key, v in vertices.items()}

    def _store(self, array: NDArray[Any], target: int | None = None) -> int:
        """Append an array to the buffer, and return the number of its accessor."""
        number, columns = len(self.document.accessors), array.reshape(len(array), -1).T.copy()
        view = gl.BufferView(
            buffer=0, byteOffset=len(self.data), byteLength=array.nbytes, target=target
        )
        accessor = gl.Accessor(
            bufferView=number,
            componentType=gl.FLOAT if array.dtype.kind == "f" else gl.UNSIGNED_SHORT,
            count=len(array),
            type=gl.SCALAR if array.ndim == 1 else gl.VEC3,
            min=columns.min(axis=1).tolist(),
            max=columns.max(axis=1).tolist(),
        )
        self.document.bufferViews.append(view)
        self.document.accessors.append(accessor)
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        return number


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
