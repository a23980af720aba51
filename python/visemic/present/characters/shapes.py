"""The shapes that a glTF or VRM model has: its morph targets and expressions."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.formats.gltf import Json

VRM_0_VOWELS = {"aa": "A", "ih": "I", "ou": "U", "ee": "E", "oh": "O"}
"""The name in VRM 0.x of each vowel of VRM 1.0."""


class Bind(NamedTuple):
    """How far a shape moves one morph target."""

    node: int
    target: int
    weight: float


class Shape(NamedTuple):
    name: str
    binds: tuple[Bind, ...]
    is_expression: bool = False
    is_binary: bool = False
    """It is either fully on or off."""

    @property
    def nodes(self) -> set[int]:
        return {bind.node for bind in self.binds}


class Mesh(NamedTuple):
    """A node's mesh that has morph targets."""

    name: str
    targets: list[str]
    rest: Doubles
    """The weights that the model was saved with."""


def morphing_meshes(tree: Json) -> dict[int, Mesh]:
    """Return the meshes by their nodes. Targets without names are called by their numbers."""
    meshes = {}
    for number, node in enumerate(tree.get("nodes", ())):
        mesh = tree["meshes"][node["mesh"]] if "mesh" in node else {"primitives": [{}]}
        if count := len(mesh["primitives"][0].get("targets", ())):
            given = _target_names(tree, mesh)
            names = [str(given[n] if n < len(given) and given[n] else n) for n in range(count)]
            rest = np.array(node.get("weights") or mesh.get("weights") or [0] * count, float)
            if rest.shape != (count,) or not (abs(rest) < 1e6).all():
                raise ValueError(f"node {number} lacks a weight for each morph target")
            meshes[number] = Mesh(str(node.get("name") or mesh.get("name") or number), names, rest)
    return meshes


def shapes_of(tree: Json, meshes: dict[int, Mesh]) -> list[Shape]:
    """Return the expressions of a VRM model, and then every morph target."""
    extensions = tree.get("extensions", {})
    if "VRMC_vrm" in extensions:
        shapes = list(_expressions(extensions["VRMC_vrm"].get("expressions", {})))
    else:
        shapes = list(_blend_shape_groups(extensions.get("VRM", {}), tree.get("nodes", ())))
    for shape in shapes:
        for node, target, weight in shape.binds:
            is_known = node in meshes and target in range(len(meshes[node].targets))
            if not (is_known and isinstance(target, int) and abs(weight) < 1e6):
                raise ValueError(f"the expression {shape.name} is bound to no morph target")
    for node, mesh in meshes.items():
        shapes += [Shape(name, (Bind(node, n, 1),)) for n, name in enumerate(mesh.targets)]
    return shapes


def _target_names(tree: Json, mesh: Json) -> Sequence[Any]:
    """glTF has no place for these names, so exporters have chosen three."""
    primitive = mesh["primitives"][0]
    for extras in (mesh.get("extras"), primitive.get("extras")):
        if isinstance(extras, dict) and extras.get("targetNames"):
            return list(extras["targetNames"])
    positions = (target.get("POSITION") for target in primitive["targets"])
    return [None if n is None else tree["accessors"][n].get("name") for n in positions]


def _expressions(expressions: Json) -> Iterator[Shape]:
    for kind in ("preset", "custom"):
        for name, given in expressions.get(kind, {}).items():
            morphs = given.get("morphTargetBinds", ())
            binds = tuple(Bind(bind["node"], bind["index"], bind["weight"]) for bind in morphs)
            if binds or given.get("textureTransformBinds") or given.get("materialColorBinds"):
                yield Shape(name, binds, True, bool(given.get("isBinary")))


def _blend_shape_groups(vrm: Json, nodes: Sequence[Json]) -> Iterator[Shape]:
    """VRM 0.x binds meshes, not nodes, and its weights are percentages."""
    presets = {old.lower(): new for new, old in VRM_0_VOWELS.items()}
    for group in vrm.get("blendShapeMaster", {}).get("blendShapeGroups", ()):
        binds = tuple(
            Bind(number, bind["index"], bind.get("weight", 100) / 100)
            for bind in group.get("binds", ())
            for number, node in enumerate(nodes)
            if node.get("mesh") == bind["mesh"]
        )
        name = presets.get(group.get("presetName", "").lower()) or str(group.get("name"))
        if binds or group.get("materialValues"):
            yield Shape(name, binds, True, bool(group.get("isBinary")))
