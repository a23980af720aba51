"""Decision trees as SVG. The root is on the left, and each leaf has a row of its own."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from visemic.hmm.trees import TreeView

_ROW, _LETTER, _PADDING, _GAP, _MARGIN = 26, 7.3, 7, 44, 20
_ROOT = -1
"""Boxes are known by the branch that leads to them: 2 * node for no, and one more for yes."""

_UNPRINTABLE = re.compile("[\0-\x1f\udc80-\udcff\ufffe\uffff]")
_STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1c2430 }
.heading { font-size: 15px; font-weight: bold }
.note, .count { fill: #5b6675 }
.answer { font-size: 10px; fill: #5b6675 }
path { fill: none; stroke: #a9b2bf; stroke-linejoin: round }
.question rect { fill: #eaf1fb; stroke: #6f93c5 }
.leaf rect { fill: #f4f5f7; stroke: #b8bfc9 }
.taken rect { fill: #ffe8c7; stroke: #c96a00; stroke-width: 2 }
path.taken { stroke: #c96a00 }
"""


class _Box(NamedTuple):
    branch: int
    parent: int | None
    place: int
    """As in `Tree.branches`."""
    label: str
    numbers: str
    x: float

    @property
    def right(self) -> float:
        return self.x + len(_printable(self.label + self.numbers)) * _LETTER + 2 * _PADDING


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\{ord(match[0]) & 255:03o}", text)


def _text(text: str) -> str:
    return escape(_printable(text))


def draw_trees(views: Sequence[TreeView], note: str = "") -> str:
    """Return one drawing with the trees one under another, and a line of `note` above them."""
    parts = [f'<text class="note" x="{_MARGIN}" y="{_MARGIN + 4}">{_text(note)}</text>']
    top, width = float(_MARGIN + _ROW * bool(note)), _MARGIN + len(note) * _LETTER
    for view in views:
        boxes = _boxes(view)
        heights = _heights(boxes, top + _ROW + 4)
        parts.append(
            f'<text class="heading" x="{_MARGIN}" y="{top + 8}">{_text(view.title)}</text>'
        )
        parts += _drawn(view, boxes, heights)
        top = max(heights.values()) + 1.5 * _ROW
        width = max(width, _MARGIN + len(view.title) * 9.1, *(box.right for box in boxes))
    width, height = round(width + _MARGIN), round(top)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">\n<style>{_STYLE}</style>\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _boxes(view: TreeView) -> list[_Box]:
    """Return each box before those under it, yes before no."""
    tree, boxes = view.tree, list[_Box]()
    pending: list[tuple[int, _Box | None, int]] = [(_ROOT, None, 0 if tree.questions else 1)]
    while pending:
        branch, parent, place = pending.pop()
        label = tree.leaves[place - 1] if place > 0 else f"{tree.questions[-place]}?"
        count = "" if view.totals is None else " {:,.0f} / {:,.0f}".format(*view.totals[branch])
        x = _MARGIN if parent is None else parent.right + _GAP
        boxes.append(box := _Box(branch, parent and parent.branch, place, label, count, x))
        if place <= 0:
            pending += [(-2 * place + yes, box, int(tree.branches[-place, yes])) for yes in (0, 1)]
    return boxes


def _heights(boxes: list[_Box], top: float) -> dict[int, float]:
    leaves = [box for box in boxes if box.place > 0]
    heights = {box.branch: top + row * _ROW for row, box in enumerate(leaves)}
    for box in reversed(boxes):
        if box.place <= 0:
            heights[box.branch] = (heights[-2 * box.place] + heights[1 - 2 * box.place]) / 2
    return heights


def _drawn(view: TreeView, boxes: list[_Box], heights: dict[int, float]) -> Iterator[str]:
    taken = set() if view.path is None else {_ROOT, *(2 * node + yes for node, yes in view.path)}
    for box in sorted(boxes, key=lambda box: box.branch in taken):
        y, mark = heights[box.branch], " taken" * (box.branch in taken)
        if box.parent is not None:
            share = (
                0.1
                if view.totals is None
                else view.totals[box.branch, 0] / (view.totals[_ROOT, 0] or 1)
            )
            yield (
                f'<path class="edge{mark}" stroke-width="{1 + 5 * share + bool(mark):.1f}" '
                f'd="M{box.x - _GAP + 1:.1f} {heights[box.parent]:.1f}h9V{y:.1f}H{box.x:.1f}"/>'
                f'<text class="answer" x="{box.x - _GAP + 17:.1f}" y="{y - 6:.1f}">'
                f"{'yes' if box.branch % 2 else 'no'}</text>"
            )
        style = "leaf" if box.place > 0 else "question"
        hint = box.label if box.place > 0 else ", ".join(view.questions[-box.place].patterns)
        yield (
            f'<g class="{style}{mark}"><title>{_text(hint)}</title>'
            f'<rect x="{box.x:.1f}" y="{y - 10:.1f}" width="{box.right - box.x:.1f}" height="20" '
            f'rx="{2 if box.place > 0 else 9}"/><text x="{box.x + _PADDING:.1f}" y="{y + 4:.1f}">'
            f'{_text(box.label)}<tspan class="count">{box.numbers}</tspan></text></g>'
        )
