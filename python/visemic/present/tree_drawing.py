"""Decision trees as SVG flow charts. One answer leads down and the other to the right.

The chosen path, or else the larger branch, goes down, which keeps the drawing narrow. A folded
branch links to a hidden chart of its own, which CSS shows in the tree's place.
"""

import heapq
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from visemic.hmm.trees import TreeView

MOST_UNFOLDED, _FOLDED_ROWS = 40, 14
"""A tree with more leaves than the first is folded into charts of about the second's rows."""

_ROW, _LETTER, _PADDING, _GAP, _MARGIN, _LINE = 36, 7.3, 7, 38, 20, 18
_ROOT = -1
"""Boxes are known by the branch that leads to them: 2 * node for no, and one more for yes."""

_UNPRINTABLE = re.compile("[\0-\x1f\udc80-\udcff\ufffe\uffff]")
_VIEWPORT = '<meta xmlns="http://www.w3.org/1999/xhtml" name="viewport" content="initial-scale=1"/>'
"""Without it a phone shrinks the drawing until it cannot be read."""
_STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1c2430 }
.heading { font-size: 15px; font-weight: bold }
.note, .count { fill: #5b6675 }
.answer { font-size: 10px; fill: #5b6675 }
path { fill: none; stroke: #a9b2bf }
.question rect { fill: #eaf1fb; stroke: #6f93c5 }
.leaf rect { fill: #f4f5f7; stroke: #b8bfc9 }
.folded rect { fill: #fff; stroke: #6f93c5; stroke-dasharray: 3 2 }
a text { fill: #1a5fb4 }
.taken rect { fill: #ffe8c7; stroke: #c96a00; stroke-width: 2 }
path.taken { stroke: #c96a00 }
g:target { display: inline }
"""


class _Box(NamedTuple):
    branch: int
    kind: str
    """question, leaf or folded."""
    label: str
    numbers: str
    x: float
    row: int

    @property
    def right(self) -> float:
        return self.x + len(_printable(self.label + self.numbers)) * _LETTER + 2 * _PADDING


_Chart = list[tuple[_Box | None, _Box]]
"""Each box after its parent."""


class _Layout:
    """Places one tree's boxes."""

    def __init__(self, view: TreeView, unfold: bool) -> None:
        self.view, tree = view, view.tree
        self.places = dict(enumerate(tree.branches.ravel().tolist()))
        self.places[_ROOT] = 0 if tree.questions else 1
        self.taken = {2 * node + yes for node, yes in view.path or ()}
        self.taken |= set() if view.path is None else {_ROOT}
        self.leaves = dict.fromkeys(self.places, 1)
        leading_to = {-place: branch for branch, place in self.places.items() if place <= 0}
        for node in reversed(tree.top_down()):
            self.leaves[leading_to[node]] = self.leaves[2 * node] + self.leaves[2 * node + 1]
        whole = unfold or self.leaves[_ROOT] <= MOST_UNFOLDED
        self.rows = self.leaves[_ROOT] if whole else _FOLDED_ROWS

    def charts(self) -> Iterator[tuple[int, _Chart]]:
        """Yield the root's chart, then each folded branch's, with the top of the chart above."""
        tops = [(_ROOT, _ROOT)]
        for above, top in tops:
            chart = self._placed(None, top, _MARGIN, 0, self._unfolded(top))
            tops += [(top, box.branch) for _, box in chart if box.kind == "folded"]
            yield above, chart

    def _children(self, branch: int) -> list[int]:
        return [1 - 2 * self.places[branch], -2 * self.places[branch]]

    def _unfolded(self, top: int) -> set[int]:
        """Choose the questions on the path, then those over the most leaves."""
        chosen, pending = set[int](), [(False, 0, top)]
        while pending:
            aside, _, branch = heapq.heappop(pending)
            if self.places[branch] <= 0 and (not aside or len(chosen) + 1 < self.rows):
                chosen.add(branch)
                for child in self._children(branch):
                    heapq.heappush(pending, (child not in self.taken, -self.leaves[child], child))
        return chosen

    def _placed(
        self, parent: _Box | None, branch: int, x: float, row: int, unfolded: set[int]
    ) -> _Chart:
        chart: _Chart = []
        while True:
            chart.append((parent, box := self._box(branch, x, row, branch in unfolded)))
            if branch not in unfolded:
                return chart
            children = self._children(branch)
            side, branch = sorted(children, key=lambda b: (b in self.taken, self.leaves[b]))
            chart += self._placed(box, side, box.right + _GAP, row, unfolded)
            parent, row = box, chart[-1][1].row + 1

    def _box(self, branch: int, x: float, row: int, unfolded: bool) -> _Box:
        tree, totals, place = self.view.tree, self.view.totals, self.places[branch]
        numbers = "" if totals is None else " {:,.0f} / {:,.0f}".format(*totals[branch])
        if place > 0:
            return _Box(branch, "leaf", tree.leaves[place - 1], numbers, x, row)
        if unfolded:
            return _Box(branch, "question", f"{tree.questions[-place]}?", numbers, x, row)
        return _Box(branch, "folded", f"+ {self.leaves[branch]:,} leaves", numbers, x, row)


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\{ord(match[0]) & 255:03o}", text)


def _escaped(text: str) -> str:
    return escape(_printable(text))


def _text(style: str, x: float, y: float, text: str) -> str:
    return f'<text class="{style}" x="{x:.1f}" y="{y:.1f}">{_escaped(text)}</text>'


def draw_trees(views: Sequence[TreeView], context: str | None = None, unfold: bool = False) -> str:
    """Return one drawing with the trees one under another. `context` names the marked path."""
    layouts = [_Layout(view, unfold) for view in views]
    notes = [f"Orange marks the path of {context}."] if context else []
    notes += ["The numbers are frames / models."] * (views[0].totals is not None)
    notes += ["Click a dashed box to open it."] * any(t.rows < t.leaves[_ROOT] for t in layouts)
    parts = [_text("note", _MARGIN, _MARGIN + _LINE * i, note) for i, note in enumerate(notes)]
    top, width = _LINE * len(notes), _MARGIN + _LETTER * max(map(len, notes), default=0)
    for number, layout in enumerate(layouts):
        charts = list(layout.charts())
        boxes = [box for _, chart in charts for _, box in chart]
        height = _ROW * (max(box.row for box in boxes) + 2) + _LINE
        parts.append(f'<g transform="translate(0 {top})">')
        parts += [*_tree(layout, charts, f"tree{number}", height), "</g>"]
        heading = _MARGIN + (len(layout.view.title) + 8) * 9.1
        top, width = top + height, max(width, heading, *(box.right for box in boxes))
    width = round(width + _MARGIN)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
        f'viewBox="0 0 {width} {top}">\n<metadata>{_VIEWPORT}</metadata>\n'
        f"<style>{_STYLE}</style>\n"
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _tree(
    layout: _Layout, charts: list[tuple[int, _Chart]], name: str, height: int
) -> Iterator[str]:
    for above, chart in charts:
        top, title = chart[0][1].branch, layout.view.title
        if top == _ROOT:
            yield f'<g id="{name}_{top}">{_text("heading", _MARGIN, _ROW - 6, title)}'
        else:
            yield (
                f'<g id="{name}_{top}" display="none">'
                f'<rect y="10" width="100%" height="{height - 10}" fill="#fff"/>'
                f'<a href="#{name}_{above}">{_text("heading", _MARGIN, _ROW - 6, f"← {title}")}</a>'
            )
        yield from (_edge(layout, parent, box) for parent, box in chart if parent)
        for _, box in chart:
            drawn = _drawn(layout, box)
            yield f'<a href="#{name}_{box.branch}">{drawn}</a>' if box.kind == "folded" else drawn
        yield "</g>"


def _middle(box: _Box) -> float:
    return _ROW * (box.row + 1.5)


def _edge(layout: _Layout, parent: _Box, box: _Box) -> str:
    """Draw the line to a node, thicker for more frames."""
    totals, taken, y = layout.view.totals, box.branch in layout.taken, _middle(parent)
    share = 0.1 if totals is None else totals[box.branch, 0] / (totals[_ROOT, 0] or 1)
    if box.row == parent.row:
        line, label = f"M{parent.right:.1f} {y}H{box.x:.1f}", (parent.right + 9, y - 6)
    else:
        line, label = f"M{box.x + 14:.1f} {y}V{_middle(box)}", (box.x + 22, y + 21.5)
    style = f'class="edge{" taken" * taken}" stroke-width="{1 + 5 * share + taken:.1f}"'
    return f'<path {style} d="{line}"/>' + _text("answer", *label, ("no", "yes")[box.branch % 2])


def _drawn(layout: _Layout, box: _Box) -> str:
    y, hint = _middle(box), box.label
    if box.kind == "question":
        hint = ", ".join(layout.view.questions[-layout.places[box.branch]].patterns)
    return (
        f'<g class="{box.kind}{" taken" * (box.branch in layout.taken)}">'
        f"<title>{_escaped(hint)}</title>"
        f'<rect x="{box.x:.1f}" y="{y - 10}" width="{box.right - box.x:.1f}" height="20" '
        f'rx="{2 if box.kind == "leaf" else 9}"/><text x="{box.x + _PADDING:.1f}" y="{y + 4}">'
        f'{_escaped(box.label)}<tspan class="count">{box.numbers}</tspan></text></g>'
    )
