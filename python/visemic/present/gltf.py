"""A glTF 2.0 talking head: morph targets, and an animation of their weights."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import pygltflib as gl
from numpy.typing import NDArray

from visemic.arrays import Doubles
from visemic.mouth.motion import Animation
from visemic.present import head
from visemic.present.curves import FPS, arranged
from visemic.present.head import Pose, Sheet
from visemic.present.options import Options, times_of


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
    weights = options.mapping_or("gltf").weights(animation.motion, animation.phones, times)
    builder = _Builder()
    builder.add_part("face", head.face(Pose()), roughness=0.75)
    builder.add_targets({name: head.face(Pose(**{name: 1})) for name in Pose._fields})
    builder.add_animation(animation.name, times, arranged(weights, Pose._fields, options))
    builder.add_part("eyes", head.eyes(), roughness=0.45)
    builder.add_part("bust", head.surroundings(), roughness=0.8)
    builder.document.buffers.append(gl.Buffer(byteLength=len(builder.data)))
    return builder.document, bytes(builder.data)


class _Builder:
    """Morph targets and the animation belong to the first part."""

    def __init__(self) -> None:
        asset = gl.Asset(generator="visemic")
        self.document = gl.GLTF2(asset=asset, scene=0, scenes=[gl.Scene(nodes=[])])
        self.data = bytearray()
        self._shapes: list[dict[str, Doubles]] = []

    def add_part(self, name: str, sheets: Sequence[Sheet], roughness: float) -> None:
        document, number = self.document, len(self.document.nodes)
        self._shapes.append(_shape(sheets))
        colours = [np.broadcast_to(s.colours, s.points.shape).reshape(-1, 3) for s in sheets]
        arrays = self._shapes[-1] | {"COLOR_0": np.vstack(colours).clip(0, 1)}
        attributes = gl.Attributes(**{key: self._vectors(array) for key, array in arrays.items()})
        indices = self._store(_triangles(sheets).ravel().astype("<u2"), gl.ELEMENT_ARRAY_BUFFER)
        surface = gl.PbrMetallicRoughness(metallicFactor=0, roughnessFactor=roughness)
        document.materials.append(gl.Material(name=name, pbrMetallicRoughness=surface))
        primitive = gl.Primitive(attributes=attributes, indices=indices, material=number)
        document.meshes.append(gl.Mesh(name=name, primitives=[primitive]))
        document.nodes.append(gl.Node(name=name, mesh=number))
        document.scenes[0].nodes.append(number)

    def add_targets(self, poses: dict[str, list[Sheet]]) -> None:
        mesh, rest = self.document.meshes[0], self._shapes[0]
        mesh.primitives[0].targets = [
            {key: self._vectors(array - rest[key]) for key, array in _shape(sheets).items()}
            for sheets in poses.values()
        ]
        mesh.weights, mesh.extras = [0.0] * len(poses), {"targetNames": list(poses)}

    def add_animation(self, name: str, times: Doubles, weights: Doubles) -> None:
        keys, values = (self._store(array.ravel().astype("<f4")) for array in (times, weights))
        target = gl.AnimationChannelTarget(node=0, path="weights")
        channels = [gl.AnimationChannel(sampler=0, target=target)]
        samplers = [gl.AnimationSampler(input=keys, output=values)]
        self.document.animations = [gl.Animation(name=name, channels=channels, samplers=samplers)]

    def _vectors(self, array: Doubles) -> int:
        return self._store(array.astype("<f4"), gl.ARRAY_BUFFER)

    def _store(self, array: NDArray[Any], target: int | None = None) -> int:
        """Append an array to the buffer, and return the number of its accessor."""
        number, rows = len(self.document.accessors), array.reshape(len(array), -1)
        view = gl.BufferView(
            buffer=0, byteOffset=len(self.data), byteLength=array.nbytes, target=target
        )
        accessor = gl.Accessor(
            bufferView=number,
            componentType=gl.FLOAT if array.dtype.kind == "f" else gl.UNSIGNED_SHORT,
            count=len(array),
            type=gl.SCALAR if array.ndim == 1 else gl.VEC3,
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
        )
        self.document.bufferViews.append(view)
        self.document.accessors.append(accessor)
        self.data += array.tobytes() + bytes(-array.nbytes % 4)
        return number


def _shape(sheets: Sequence[Sheet]) -> dict[str, Doubles]:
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
