"""A rigged glTF or VRM model, and copies of it that speak."""

from collections.abc import Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import StrPath, VisemicError, in_file, listing
from visemic.formats.gltf import Channel, Document, reading
from visemic.mouth.motion import Animation
from visemic.present.characters.matching import matched
from visemic.present.characters.shapes import Shape, morphing_meshes, shapes_of
from visemic.present.curves import FPS
from visemic.present.options import Options, times_of
from visemic.report import Reporter


class Keyframes(NamedTuple):
    """One line's weights, with a column for each of the model's driven shapes."""

    times: Doubles
    weights: Doubles


class Model:
    def __init__(self, path: Path, mapping: StrPath | None, expressions_only: bool = False) -> None:
        """Read a model and match its shapes. A VRM animation can drive only its expressions."""
        self.path, self._document = path, Document.read(path)
        with reading(path):
            tree = self._document.tree
            self._meshes = morphing_meshes(tree)
            shapes = shapes_of(tree, self._meshes)
            self.is_vrm = not {"VRM", "VRMC_vrm"}.isdisjoint(tree.get("extensions", ()))
        usable = [s for s in shapes if (s.is_expression if expressions_only else s.binds)]
        if not usable:
            cause = f"the model has no {'VRM expressions' if expressions_only else 'morph targets'}"
            remedy = "Export it with its shape keys. A mouth that bones move is not supported."
            remedy = "Save the line as vrma." if shapes and not expressions_only else remedy
            raise VisemicError(cause, file=path, remedy=remedy)
        with in_file(path):
            self._matches = matched(usable, mapping)
        self.shapes: list[Shape] = [shape for match in self._matches for shape in match.driven]

    @property
    def files(self) -> list[Path]:
        return [self.path, *self._document.linked.values()]

    def describe(self, reporter: Reporter) -> None:
        """Say what was matched."""
        for match in self._matches:
            names = listing(list(dict.fromkeys(shape.name for shape in match.driven)))
            meshes = listing([self._meshes[node].name for node in sorted(match.nodes)])
            lacking = f". It lacks {listing(match.lacking)}" if match.lacking else ""
            found = f"{match.title} shapes on {meshes or 'its materials'}: {names}{lacking}"
            reporter.notice(f"{self.path.name} has {found}")

    def clip(self, animation: Animation, options: Options) -> Keyframes:
        times, columns = times_of(animation, options.fps or FPS), []
        for match in self._matches:
            weights = match.mapping.weights(animation, times)
            for name, shapes in match.shapes.items():
                values = weights.values[:, weights.columns.index(name)]
                columns += [values > 0.5 if shape.is_binary else values for shape in shapes]
        return Keyframes(times, np.column_stack(columns).astype(float))

    def speaking(
        self, clips: Mapping[str, Keyframes], folder: Path | None, reporter: Reporter
    ) -> Document:
        """Return a copy with more animations. It keeps its links if `folder` is the model's."""
        document = self._document.copy()
        if not folder or folder.resolve() != self.path.parent.resolve():
            document.embed_linked_files()
        taken = {str(animation.get("name")) for animation in document.tree.get("animations", ())}
        for name, clip in clips.items():
            others = (other for n in count(2) if (other := f"{name}_{n}") not in clips)
            free = next(other for other in chain([name], others) if other not in taken)
            if free != name:
                reporter.notice(f"{self.path.name} has an animation {name}, so the line is {free}")
            document.add_animation(free, clip.times, self._channels(clip))
        return document

    def _channels(self, clip: Keyframes) -> Iterator[Channel]:
        """Make a channel for each node. It sets all the weights, so others stay as saved."""
        moved = dict[int, Doubles]()
        for shape, values in zip(self.shapes, clip.weights.T, strict=True):
            for node, target, weight in shape.binds:
                if node not in moved:
                    moved[node] = np.tile(self._meshes[node].rest, (len(values), 1))
                moved[node][:, target] += weight * values
        for node, weights in sorted(moved.items()):
            yield Channel(node, "weights", np.minimum(weights, self._meshes[node].rest.clip(1)))
