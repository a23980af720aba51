"""The 30 control points and 28 distances of Arb et al., sections 2.2 and 2.3.

The distances are the outer and inner widths, then heights below the line between the outer
corners: 7 on each outer arc and 5 on each inner arc, in the order of `LipLayout.arcs`, and last the
upper and lower teeth. Without teeth there are 28 points and 26 distances.
"""

import numpy as np

from visemic._kernels import curves
from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout


def control_layout(teeth: bool) -> LipLayout:
    return LipLayout(outer=16, inner=12, teeth=teeth)


def control_points(lips: Doubles, layout: LipLayout) -> Doubles:
    """Resample pose-free lips so that each arc's points are evenly spaced between its corners."""
    control = control_layout(layout.teeth)
    result = np.empty((len(lips), len(control.columns)))
    curves.even_arcs(lips, layout.arcs(), result, control.arcs())
    if layout.teeth:
        result[:, -4:] = lips[:, -4:]
    return result


def to_distances(lips: Doubles, layout: LipLayout) -> Doubles:
    """Measure pose-free lips of any layout."""
    control = control_layout(layout.teeth)
    points = control_points(lips, layout)
    x, y = points[:, 0::2], points[:, 1::2]
    widths = [x[:, arc[-1]] - x[:, arc[0]] for arc in control.arcs()[::2]]
    return np.column_stack([*widths, y[:, _measured_points(control)]])


def distance_names(teeth: bool) -> list[str]:
    """Name the columns of `to_distances`. Points are counted from the image-left corner."""
    titles = ("outer upper", "outer lower", "inner upper", "inner lower")
    arcs = zip(titles, control_layout(teeth).arcs(), strict=True)
    heights = [f"{title} {i}" for title, arc in arcs for i in range(1, len(arc) - 1)]
    return ["outer width", "inner width", *heights, *["upper teeth", "lower teeth"] * teeth]


def _measured_points(control: LipLayout) -> list[int]:
    rings = control.outer + control.inner
    teeth = [rings, rings + 1] if control.teeth else []
    return [point for arc in control.arcs() for point in arc[1:-1]] + teeth
