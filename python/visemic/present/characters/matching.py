"""Recognising a model's shapes by their names, and choosing the mappings that drive them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from visemic.errors import StrPath, VisemicError, listing, with_near_matches
from visemic.formats.mapping import read_mapping
from visemic.mouth.channels import channel_key
from visemic.mouth.mapping import ShapeMapping
from visemic.present.characters.shapes import Shape
from visemic.present.options import MAPPINGS

_SIDE = re.compile(r"[ .-](?=[lr]$)")
_DECORATION = re.compile(
    r"\.\d{3}$"  # Blender's duplicates
    r"|^.*[.:|](?=\D)"  # blendShape1.jawOpen, vrc.v_aa
    r"|^a\d\d_"  # Character Creator's A25_Jaw_Open
)
_VISEME_PREFIX = re.compile(r"^(.*viseme[ _-]?|(vrc_)?v_|.*mth_)")
_OPENERS = frozenset(["aa", "@jaw", "@open", "@wide"])


class _Standard(NamedTuple):
    """A well-known set of shapes."""

    title: str
    mapping: str
    essentials: str
    """A model must have these shapes to be taken for one that follows the standard."""
    synonyms: Mapping[str, str] = {}


_VOWELS = {"aa": "a あ", "ih": "i い", "ou": "u う", "ee": "e え", "oh": "o お"}
_STANDARDS = (
    _Standard(
        "Oculus",
        "oculus",
        "viseme_aa viseme_PP viseme_FF",
        {"viseme_E": "ee", "viseme_I": "ih", "viseme_O": "oh", "viseme_U": "ou"},
    ),
    _Standard("ARKit", "arkit", "JawOpen", {"JawOpen": "mouthopen"}),
    _Standard("VRM", "vrm", "aa ou oh", _VOWELS),
    _Standard("Rhubarb", "rhubarb", "A B C D E F"),
    _Standard("Preston Blair", "moho", "AI O MBP"),
    _Standard("visemic", "gltf", "open pucker press"),
    _Standard("VRM", "vrm", "aa", _VOWELS | {"aa": "あ"}),
)
"""In order of preference."""


class Match(NamedTuple):
    """A mapping, and the model's shapes that each of its lines drives."""

    title: str
    mapping: ShapeMapping
    shapes: dict[str, list[Shape]]

    @property
    def nodes(self) -> set[int]:
        return {node for shape in self.driven for node in shape.nodes}

    @property
    def driven(self) -> list[Shape]:
        return [shape for shapes in self.shapes.values() for shape in shapes]

    @property
    def lacking(self) -> list[str]:
        return [name for name in self.mapping.shapes if name not in self.shapes]


def shape_key(name: str) -> str:
    """Make the usual spellings of a shape equal: `mouthSmile.L`, `Face.MouthSmileLeft`."""
    bare = _DECORATION.sub("", _SIDE.sub("_", name.strip().lower()))
    return channel_key(_VISEME_PREFIX.sub("", bare)).replace("-", "")


def matched(shapes: Sequence[Shape], mapping: StrPath | None) -> list[Match]:
    """Give each mesh one standard, since two would both open the mouth.

    The user's mapping goes first. If it opens the mouth, its meshes follow it alone.
    """
    matches, free = [], list(shapes)
    if mapping:
        matches.append(own := _own_match(shapes, read_mapping(mapping)))
        if _OPENERS.isdisjoint(own.mapping.sources):
            free = [shape for shape in free if shape not in own.driven]
        else:
            free = _apart_from(own, free)
    while found := [match for s in _STANDARDS if (match := _standard_match(free, s))]:
        matches.append(best := max(found, key=lambda match: len(match.nodes)))
        free = _apart_from(best, free)
    if not matches:
        cause = f"no shape is one of ARKit's, Oculus's or VRM's; it has {listing(_names(shapes))}"
        raise VisemicError(cause, remedy="Say what each shape does in a `mapping`.")
    return matches


def _apart_from(match: Match, shapes: Iterable[Shape]) -> list[Shape]:
    nodes = match.nodes
    return [shape for shape in shapes if shape.nodes and nodes.isdisjoint(shape.nodes)]


def _own_match(shapes: Sequence[Shape], mapping: ShapeMapping) -> Match:
    found = {
        name: _one_for_each_mesh(
            [s for s in shapes if s.name == name]
            + [s for s in shapes if s.name not in mapping.shapes and _is_spelt(s, name)]
        )
        for name in mapping.shapes
    }
    if not any(found.values()):
        names = _names(shapes)
        cause = f"the model has no shape {listing(with_near_matches(list(found), names))}"
        raise VisemicError(cause, file=mapping.file, remedy=f"Choose from {listing(names)}.")
    return Match("mapped", mapping, {name: own for name, own in found.items() if own})


def _is_spelt(shape: Shape, name: str) -> bool:
    return shape_key(shape.name) == shape_key(name)


def _standard_match(shapes: Sequence[Shape], standard: _Standard) -> Match | None:
    mapping, by_key = read_mapping(MAPPINGS[standard.mapping]), dict[str, list[Shape]]()
    for shape in shapes:
        by_key.setdefault(shape_key(shape.name), []).append(shape)
    found = {}
    for name in mapping.shapes:
        keys = [shape_key(name), *standard.synonyms.get(name, "").split()]
        if own := _one_for_each_mesh(shape for key in keys for shape in by_key.get(key, ())):
            found[name] = own
    is_whole = all(name in found for name in standard.essentials.split())
    return Match(standard.title, mapping, found) if is_whole else None


def _one_for_each_mesh(shapes: Iterable[Shape]) -> list[Shape]:
    """Keep the first of the shapes on each mesh: some models have one under several names."""
    kept, nodes = [], set[int]()
    for shape in shapes:
        if nodes.isdisjoint(shape.nodes):
            kept.append(shape)
            nodes |= shape.nodes
    return kept


def _names(shapes: Iterable[Shape]) -> list[str]:
    return list(dict.fromkeys(shape.name for shape in shapes))
