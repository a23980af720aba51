"""Reading HTK's transform macros (~a ~b ~r ~j ~g ~f ~x ~y), as text or binary."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from mmap import mmap
from typing import Any, TypeVar, cast, get_args

import numpy as np

from visemic.arrays import Doubles, indices
from visemic.errors import HtkError, StrPath, UnsupportedError, VisemicError, listing
from visemic.formats.files import decode, read_bytes
from visemic.formats.hed import Scanner
from visemic.formats.transform_tokens import BAD_FORMAT, Tokens
from visemic.hmm.adaptation.transforms import (
    FEATURE_KINDS,
    Affine,
    BaseClasses,
    Components,
    InputTransform,
    RegressionTree,
    Transform,
    TransformKind,
)
from visemic.hmm.editing.items import ItemList
from visemic.hmm.model_set import NONE
from visemic.signal.kinds import Kind

T = TypeVar("T")
Macros = dict[tuple[str, str], Any]
"""By letter and name."""

MAX_DEPTH = 50
MOST = 1 << 24
_MEANINGS = {"a": "transform", "b": "base classes", "r": "regression tree", "j": "input transform"}
_ITEM_LIST = re.compile(rb"\s*\{[^}]*\}")
_COMPONENT = re.compile(
    r"""([^\s,.(){}\\*?"']+)\.state\[(\d{1,4})\](?:\.stream\[(\d{1,4})\])?\.mix\[(\d{1,4})\]"""
)


class Library:
    """Macros that are loaded, and the folders in which others have files named after them."""

    def __init__(self, macros: Macros, folders: Sequence[str] = ()) -> None:
        self.macros, self.folders = macros, list(folders)
        self.depth = 0

    def find(self, letter: str, name: str, first: Sequence[str] = ()) -> Any:
        """Look among the loaded macros, then in the `first` folders, then in the others."""
        for key in (letter, name), (letter, os.path.basename(name)):
            if key in self.macros:
                return self.macros[key]
        folders = [*first, *self.folders, ""]
        paths = [os.path.join(folder, name) for folder in folders]
        if not (path := next(filter(os.path.isfile, paths), None)):
            searched = listing(
                [folder or "the working folder" for folder in dict.fromkeys(folders)]
            )
            cause = f"the {_MEANINGS.get(letter, 'macro')} ~{letter} {name} is not in {searched}"
            raise HtkError(
                7035, cause, remedy="Give its folder with `input_places`, or load it with `mmfs`."
            )
        found = self._read(path, letter, [*first, os.path.dirname(path)])
        if letter == "a":  # not kept, so that memory does not grow with the speakers
            return found._replace(name=os.path.basename(name))
        return self.macros.setdefault((letter, name), found)

    def _read(self, path: str, letter: str, first: Sequence[str]) -> Any:
        parser = Parser(Tokens(path, read_bytes(path, 7010)), self, first)
        own_name = os.path.basename(path)
        while not parser.tokens.is_finished():
            found_letter, name, value = parser.definition()
            if found_letter == letter == "b" and os.path.basename(name) != own_name:
                # Transforms record this name, and could not find the file by it.
                cause = f"the base classes are named {name}, which is not the file's name"
                remedy = f'Begin the file with ~b "{own_name}".'
                raise HtkError(BAD_FORMAT, cause, file=path, remedy=remedy)
            if found_letter == letter:
                return value
            self.macros.setdefault((found_letter, name), value)
        remedy = "Check that this is the right file."
        raise HtkError(BAD_FORMAT, f"the file defines no ~{letter} macro", file=path, remedy=remedy)

    def read_within(self, path: StrPath, data: bytes | mmap, start: int) -> tuple[Any, int]:
        """Read a definition or an <INPUTXFORM> that stands in an MMF. Returns it and its end."""
        parser = Parser(Tokens(path, data, start), self, [os.path.dirname(path)])
        if parser.tokens.skip("INPUTXFORM"):
            loaded, found = set(self.macros), parser.part("j", parser.input_transform)
            has_own_file = ("j", found.name) not in loaded
            return found if has_own_file else found._replace(name=None), parser.tokens.at
        letter, name, self.macros[letter, name] = parser.definition()
        return None, parser.tokens.at


class Parser:
    def __init__(self, tokens: Tokens, library: Library, folders: Sequence[str]) -> None:
        self.tokens, self._library, self._folders = tokens, library, folders

    def definition(self) -> tuple[str, str, Any]:
        bodies: dict[str, Callable[[str], object]] = {
            "a": self.transform,
            "b": self.base_classes,
            "r": self.tree,
            "j": self.input_transform,
            "g": self.affines,
            "f": self.affine,
            "x": self.matrix,
            "y": self.bias,
        }
        for letter, body in bodies.items():
            if name := self.tokens.macro(letter):
                return letter, name, body(name)
        raise self.tokens.error("expected a transform macro, such as ~a or ~b")

    def part(self, letter: str, body: Callable[[None], T]) -> T:
        """Read a macro's name, or else a definition in its place."""
        if self._library.depth > MAX_DEPTH:
            raise self.tokens.error("a transform is its own parent, or has too many")
        self._library.depth += 1
        try:
            name = self.tokens.macro(letter)
            return cast(T, self._library.find(letter, name, self._folders)) if name else body(None)
        except VisemicError as error:
            raise error.located(self.tokens.path) from None
        finally:
            self._library.depth -= 1

    def transform(self, name: str | None) -> Transform:
        tokens = self.tokens
        from_tree = tokens.require("ADAPTKIND").choice("BASE", "TREE") == "TREE"
        base = self._base_of()
        parent = self.part("a", self.transform) if tokens.skip("PARENTXFORM") else None
        tokens.require("XFORMSET")
        kind, affines = self.part("g", self.affines)
        tokens.require("XFORMWGTSET")
        choices = np.full(len(base.members), NONE, np.int32)
        for number in range(1, len(choices) + 1):
            tokens.require("CLASSXFORM").integer(number, number)
            choices[number - 1] = tokens.integer(0, len(affines)) - 1
        return Transform(name, kind, base, affines, choices, parent, from_tree)

    def _base_of(self) -> BaseClasses:
        if not self.tokens.skip("BASECLASSES"):  # the HTK Book's spelling
            self.tokens.require("BASECLASS")
        return self.part("b", self.base_classes)

    def affines(self, _: str | None) -> tuple[TransformKind, list[Affine]]:
        tokens, affines = self.tokens, []
        kind = cast(TransformKind, tokens.require("XFORMKIND").choice(*get_args(TransformKind)))
        for number in range(1, tokens.require("NUMXFORMS").integer(0, MOST) + 1):
            tokens.require("LINXFORM").integer(number, number)
            affines.append(affine := self.part("f", self.affine))
            if any(len(block) != block.shape[1] for block in affine.blocks):
                raise tokens.error(f"transform {number} has a block that is not square")
            if kind in FEATURE_KINDS and affine.measured().log_determinant == -np.inf:
                raise tokens.error(f"transform {number} is singular")
            if kind == "MLLRVAR" and (affine.matrix.diagonal() <= 0).any():
                raise tokens.error(f"transform {number} would make a variance negative or zero")
        return kind, affines

    def affine(self, _: str | None) -> Affine:
        tokens = self.tokens
        width = tokens.require("VECSIZE").integer(0, 4096)
        bias = self.part("y", self.bias) if tokens.skip("OFFSET") else None
        log_determinant = tokens.numbers(1)[0] / 2 if tokens.skip("LOGDET") else None
        count = tokens.require("BLOCKINFO").integer(0, max(width, 1))
        sizes, blocks = [tokens.integer(0, width) for _ in range(count)], []
        for number in range(1, count + 1):
            tokens.require("BLOCK").integer(number, number)
            blocks.append(self.part("x", self.matrix))
        floor = tokens.vector() if tokens.skip("VARIANCE") else None
        if sum(sizes) != width or [block.shape[1] for block in blocks] != sizes:
            raise tokens.error("the blocks before this point do not add up to <VECSIZE>")
        if any(v is not None and len(v) != sum(map(len, blocks)) for v in (bias, floor)):
            raise tokens.error("a vector before this point does not have its transform's size")
        return Affine(blocks, bias, log_determinant, floor)

    def matrix(self, _: str | None) -> Doubles:
        self.tokens.require("XFORM")
        rows, columns = self.tokens.short(), self.tokens.short()
        return self.tokens.numbers(rows * columns).reshape(rows, columns)

    def bias(self, _: str | None) -> Doubles:
        return self.tokens.require("BIAS").vector()

    def input_transform(self, name: str | None) -> InputTransform:
        mask = self.tokens.require("MMFIDMASK").word()
        try:
            kind = str(Kind.parse(self.tokens.any_keyword()))
        except VisemicError:
            raise self.tokens.error("expected a parameter kind before this point") from None
        before_qualifiers = self.tokens.skip("PREQUAL")
        self.tokens.require("LINXFORM")
        return InputTransform(name, kind, self.part("f", self.affine), mask, before_qualifiers)

    def base_classes(self, name: str | None) -> BaseClasses:
        tokens, members = self.tokens, []
        mask = tokens.require("MMFIDMASK").word()
        if (
            level := tokens.require("PARAMETERS").choice("MIXBASE", "MEANBASE", "COVBASE")
        ) != "MIXBASE":
            cause = f"{level} (classes of means or covariances) is not supported"
            raise UnsupportedError(7001, cause, file=tokens.path, remedy="Use MIXBASE.")
        widths = (
            [tokens.short() for _ in range(tokens.short())] if tokens.skip("STREAMINFO") else []
        )
        for number in range(1, tokens.require("NUMCLASSES").integer(1, MOST) + 1):
            tokens.require("CLASS").integer(number, number)
            members.append(self._members())
        return BaseClasses(name, members, mask, widths)

    def _members(self) -> Components | ItemList:
        """Read an item list, in bulk if it is a long one that names every component."""
        text = decode(self.tokens.take(_ITEM_LIST, "an item list in braces")[0]).strip()
        found = _COMPONENT.findall(text)
        if _COMPONENT.sub("", text) == "{" + "," * (len(found) - 1) + "}":
            places = [(state, stream or 0, mix) for _, state, stream, mix in found]
            return Components([row[0] for row in found], indices(places).reshape(-1, 3))
        try:
            items = Scanner(self.tokens.path, text=text).item_list()
        except VisemicError as error:
            raise self.tokens.error(f"in the item list before this point, {error.cause}") from None
        if items[0].kind != "m":
            raise self.tokens.error("a class must name components, as in {*.state[2-4].mix[1-12]}")
        return items

    def tree(self, name: str | None) -> RegressionTree:
        tokens, tree = self.tokens, RegressionTree(name, self._base_of(), {}, {})
        while (is_inner := tokens.skip("NODE")) or tokens.skip("TNODE"):
            node = tokens.integer(1, MOST)
            values = [tokens.integer(1, MOST) for _ in range(tokens.integer(0, MOST))]
            if node in tree.children or node in tree.classes:
                raise tokens.error(f"node {node} is defined twice")
            if is_inner:
                tree.children[node] = values
            else:
                tree.classes[node] = [value - 1 for value in values]
        nodes = sorted([1, *(child for children in tree.children.values() for child in children)])
        classes = sorted(number for numbers in tree.classes.values() for number in numbers)
        if nodes != sorted([*tree.children, *tree.classes]):
            raise tokens.error("the nodes do not form a tree whose root is node 1")
        if classes != list(range(len(tree.base.members))):
            raise tokens.error("the terminal nodes do not hold each base class once")
        return tree
