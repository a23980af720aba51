"""Writing HTK's transform macros."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from visemic.arrays import Doubles
from visemic.errors import HtkError
from visemic.formats.files import encode
from visemic.formats.hed import format_pattern
from visemic.formats.strings import quote
from visemic.formats.transform_tokens import CODES, HTS_CODES
from visemic.hmm.adaptation.transforms import (
    Affine,
    BaseClasses,
    Components,
    InputTransform,
    RegressionTree,
    Transform,
)

if TYPE_CHECKING:
    from visemic.formats.mmf_writer import Style


def format_transform(transform: Transform, style: Style) -> bytes:
    printer = _Printer(style)
    printer.macro("a", transform.name or "")
    printer.transform(transform)
    return b"".join(printer.pieces)


def format_input_transform(transform: InputTransform, style: Style) -> bytes:
    printer = _Printer(style)
    printer.macro("j", transform.name or "")
    printer.input_transform(transform)
    return b"".join(printer.pieces)


def format_set_transforms(
    parent: str | None, of_input: InputTransform | None, style: Style
) -> bytes:
    """Return the options that end a ~o."""
    printer = _Printer(style)
    if parent:
        printer.keyword("PARENTXFORM", end="")
        printer.macro("a", parent)
    if of_input and style.embeds_input_transform:
        printer.keyword("INPUTXFORM", end="")
        printer.input_transform(of_input)
    return b"".join(printer.pieces)


def format_base_classes(base: BaseClasses) -> str:
    """Write classes that name their components one by one."""
    lines = [_header("b", base.name or ""), f"<MMFIDMASK> {base.mask}", "<PARAMETERS> MIXBASE"]
    if widths := base.stream_widths:
        lines.append(f"<STREAMINFO> {len(widths)} {' '.join(map(str, widths))}")
    lines.append(f"<NUMCLASSES> {len(base.members)}")
    for number, members in enumerate(base.members, 1):
        assert isinstance(members, Components)
        items = (
            f"{format_pattern(name)}.state[{state}]{f'.stream[{stream}]' * bool(stream)}.mix[{mix}]"
            for name, (state, stream, mix) in zip(
                members.models, members.places.tolist(), strict=True
            )
        )
        lines.append(f"<CLASS> {number} {{{','.join(items)}}}")
    return "\n".join(lines) + "\n"


def format_regression_tree(tree: RegressionTree) -> str:
    rows = {node: ("NODE", children) for node, children in tree.children.items()}
    rows |= {node: ("TNODE", [c + 1 for c in classes]) for node, classes in tree.classes.items()}
    lines = [_header("r", tree.name or ""), f"<BASECLASS>{_header('b', tree.base.name or '')}"]
    for node, (keyword, values) in sorted(rows.items()):
        lines.append(f"<{keyword}> {node} {len(values)} {' '.join(map(str, values))}")
    return "\n".join(lines) + "\n"


def _header(letter: str, name: str) -> str:
    return f"~{letter} " + quote(name, '"')


class _Printer:
    def __init__(self, style: Style) -> None:
        self.pieces: list[bytes] = []
        self._is_binary, self._codes = style.binary, HTS_CODES if style.hts else CODES
        self._order = "=" if style.natural_order else ">"

    def _layout(self, text: str) -> None:
        if not self._is_binary:
            self._text(text)

    def _text(self, text: str) -> None:
        self.pieces.append(encode(text))

    def macro(self, letter: str, name: str) -> None:
        self._text(_header(letter, name))
        self._layout("\n")

    def keyword(self, word: str, *counts: int, size: int = 4, end: str = "\n") -> None:
        if self._is_binary:
            values = np.array(counts, f"{self._order}i{size}")
            self.pieces.append(b":%c%b" % (self._codes[word], values.tobytes()))
        else:
            self._text(f"<{word}>{''.join(f' {count}' for count in counts)}{end}")

    def _numbers(self, values: Doubles) -> None:
        if not (np.abs(values) < np.finfo(np.float32).max).all():
            cause = "a transform cannot be saved: it has a number that is not finite"
            raise HtkError(7031, cause, remedy="Raise SPLITTHRESH, or use smaller blocks.")
        if self._is_binary:
            self.pieces.append(values.astype(f"{self._order}f4").tobytes())
        else:
            row = b" %e" * values.shape[-1] + b"\n"
            self.pieces.append(row * len(np.atleast_2d(values)) % tuple(values.ravel().tolist()))

    def _vector(self, word: str, values: Doubles) -> None:
        self.keyword(word, len(values), size=2)
        self._numbers(values)

    def transform(self, transform: Transform) -> None:
        self.keyword("ADAPTKIND", end="")
        self._text("TREE\n" if transform.from_tree else "BASE\n")
        self.keyword("BASECLASS", end="")
        self.macro("b", transform.base.name or "")
        if parent := transform.parent:
            self.keyword("PARENTXFORM", end="")
            if parent.name:
                self.macro("a", parent.name)
            else:
                self.transform(parent)
        self.keyword("XFORMSET")
        self.keyword("XFORMKIND", end="")
        self._text(f"{transform.kind}\n")
        self.keyword("NUMXFORMS", len(transform.affines))
        for number, affine in enumerate(transform.affines, 1):
            self.keyword("LINXFORM", number)
            self._affine(affine)
        self.keyword("XFORMWGTSET")
        for number, choice in enumerate(transform.choices.tolist(), 1):
            self.keyword("CLASSXFORM", number, choice + 1, end="")
            self._text("\n")

    def input_transform(self, transform: InputTransform) -> None:
        self.keyword("MMFIDMASK", end="")
        self._text(f" {transform.mask} <{transform.kind}>")
        if transform.before_qualifiers:
            self.keyword("PREQUAL", end="")
        self._layout("\n")
        self.keyword("LINXFORM", end="")
        self._affine(transform.affine)

    def _affine(self, affine: Affine) -> None:
        self.keyword("VECSIZE", affine.width)
        if affine.bias is not None:
            self.keyword("OFFSET")
            self._vector("BIAS", affine.bias)
        if affine.log_determinant is not None:
            self.keyword("LOGDET", end="")
            self._numbers(np.array([2 * affine.log_determinant]))
        self.keyword("BLOCKINFO", len(affine.blocks), *(block.shape[1] for block in affine.blocks))
        for number, block in enumerate(affine.blocks, 1):
            self.keyword("BLOCK", number)
            self.keyword("XFORM", *block.shape, size=2)
            self._numbers(block)
        if affine.floor is not None:
            self._vector("VARIANCE", affine.floor)
