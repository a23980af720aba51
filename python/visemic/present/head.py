"""A stylised head, computed from formulas, in any pose of its mouth.

A place on the head is (u, v): radians to the right of and above the middle of the mouth. The skin
is rings that spread from the lips to the back of the skull. x is right, y up and z forward.
"""

from typing import NamedTuple

import numpy as np

from visemic.arrays import Doubles
from visemic.mouth.articulation import ease

METRES = 0.115
"""Half the head's height, which is 1 in the formulas."""

_MOUTH_PITCH, _HALF_MOUTH, _JAW_DROP = -0.55, 0.32, 0.2
_SKIN, _LIP, _BLUSH, _HAIR, _THROAT = "efbb9b", "c9646a", "ec9c8c", "4a2c20", "26080c"


class Pose(NamedTuple):
    """Each field, at 1, is a morph target."""

    open: float = 0
    pucker: float = 0
    spread: float = 0
    press: float = 0
    tuck: float = 0


class Sheet(NamedTuple):
    """Rings of points, shape (rings, around, 3), with linear RGB colours that broadcast to them.

    Seen from outside, each ring runs anticlockwise round the one before.
    """

    points: Doubles
    colours: Doubles


def face(pose: Pose) -> list[Sheet]:
    """Return the parts that speech moves."""
    tongue = _ball((0, -0.585 - 0.7 * _JAW_DROP * pose.open, 0.55), (0.15, 0.06, 0.15), "a04450")
    return [_skin(pose), tongue, *_teeth(pose)]


def surroundings() -> list[Sheet]:
    """Return the hair, ears, neck and shoulders."""
    ears = [_ball((side * 0.77, -0.13, 0.02), (0.1, 0.16, 0.09), _SKIN) for side in (-1, 1)]
    neck = _turned([-0.7, -1.1, -1.25, -1.4], [0.31, 0.31, 0.34, 0.42], 1, "e2aa8a")
    slope = np.linspace(0, np.pi / 2, 12)
    heights = [-1.3, *(-1.85 + 0.6 * np.cos(slope) ** 0.8), -1.85, -1.85]
    radii = [0.3, *(0.38 + 0.8 * np.sin(slope)), 1.16, 0.01]
    shirt = _turned(heights, radii, 0.5, "3f7f86")
    return [_hair(), *ears, neck, shirt, *_brows()]


def eyes() -> list[Sheet]:
    sheets = []
    for side in (-1, 1):
        u, v = side * 0.385, 0.575
        sheets += [
            _dome((u + side * 0.008, v + 0.018), (0.178, 0.09), 0.004, "33201a", 0.004),
            _dome((u, v), (0.158, 0.082), 0.008, "fbf7f2"),
            _dome((u - side * 0.016, v + 0.006), (0.1, 0.08), 0.02, "6b4a32", 0.006),
            _dome((u - side * 0.016, v + 0.006), (0.058, 0.048), 0.026, "120c0c", 0.003),
            _dome((u - side * 0.016 + 0.03, v + 0.036), (0.019, 0.017), 0.031, "ffffff", 0.002),
        ]
    return sheets


def _skin(pose: Pose) -> Sheet:
    cos, sin = _circle(96)
    upper, arch = sin > 0, np.abs(sin)
    # Rings are numbered 0 where the lips meet, 1 at their outline, and below 0 inside the mouth.
    ring = np.r_[-1, -0.8, -0.5, -0.2, -0.08, 0:1:9j, 1.08][:, None]
    lip, inside = ring.clip(0), (-ring).clip(0)
    bow = 1 - 0.24 * np.exp(-((cos / 0.17) ** 2))
    thickness = np.where(upper, 0.092 * bow, -0.125) * arch**1.25
    thickness *= 1 + 0.12 * pose.pucker - 0.3 * pose.press - 0.3 * pose.tuck * ~upper
    hollow = np.interp(inside, [0, 0.2, 0.5, 0.8, 1], [0, 0.03, 0.2, 0.2, 0])
    u = (_HALF_MOUTH + 0.025 * lip + 0.5 * hollow) * cos * (inside < 1)
    v = 0.022 * cos**2 + thickness * lip + hollow * sin
    bulge = np.interp(lip, [0, 0.125, 0.25, 0.5, 0.75, 1, 1.08], [-1, 0.2, 0.7, 1, 0.75, 0.2, 0.1])
    height = 0.03 * bulge * arch**0.7 * (1 - 0.5 * pose.press) - 0.005 * cos**4
    height -= np.interp(inside, [0, 0.08, 0.2, 0.5, 0.8, 1], [0, 0.02, 0.035, 0.12, 0.36, 0.44])
    out = (np.linspace(0, 1, 49)[1:, None]) ** 2
    reach, rounder = out * np.pi, 1 - ease(out * 1.6)
    u = np.vstack([u, u[-1] * rounder + reach * cos])
    v = np.vstack([v, v[-1] * rounder + reach * sin])
    height = np.vstack([height, height[-1] * np.exp(-reach / 0.05)])
    away = np.vstack([0 * ring, reach])
    ring = np.vstack([ring, 2 + reach])
    return Sheet(_posed(u, v, height, away, ring, pose), _complexion(u, v, ring))


def _posed(
    u: Doubles, v: Doubles, height: Doubles, away: Doubles, ring: Doubles, pose: Pose
) -> Doubles:
    """Move the lips, and the skin less the further `away` from them it is."""
    sin = _circle(u.shape[1])[1]
    above, below = sin.clip(0), (-sin).clip(0)
    near = np.exp(-((away / (0.34 - 0.2 * above**2)) ** 1.6))
    close = np.exp(-((away / 0.11) ** 2))
    outside, rim = ease(2 + 2.5 * ring), 1 - ease(ring / 1.2)
    points = _on_head(u, v, height + _relief(u, v) * (ring >= 0))
    x, y, z = points.transpose(2, 0, 1)
    narrowing = 0.33 * pose.pucker + 0.08 * pose.open - 0.16 * pose.spread
    x *= 1 - outside * (near * narrowing + 0.2 * pose.pucker * rim)
    lips = 0.3 + 0.7 * below**0.9 - 0.5 * above**0.9
    jaw = ease(0.35 - v / 0.3) * ease((z + 0.1) / 0.6) * 0.8
    y -= _JAW_DROP * pose.open * (close * lips + (1 - close) * jaw)
    y += close * pose.pucker * (0.026 * above**0.9 - 0.008 * below**0.5 + 0.026 * below**2)
    y += close * pose.tuck * (0.02 * above**2 + 0.006 * below)
    y += 0.015 * pose.spread * near * (1 - sin**2)
    z += pose.pucker * outside * (0.035 * near + 0.06 * close * (1 - 0.4 * sin**2))
    z -= 0.035 * pose.spread * near * (1 - sin**2) + 0.05 * pose.tuck * close * below
    z -= 0.03 * pose.open * jaw * (1 - close)
    return points


def _relief(u: Doubles, v: Doubles) -> Doubles:
    nose = 0.115 * _bump(u, v, (0, 0.29), (0.095, 0.075)) + 0.055 * _bump(
        u, v, (0, 0.42), (0.07, 0.14)
    )
    nose += 0.04 * _bump(np.abs(u), v, (0.105, 0.255), (0.055, 0.048))
    cheeks = 0.025 * _bump(np.abs(u), v, (0.5, 0.25), (0.22, 0.18))
    return nose + cheeks + 0.035 * _bump(u, v, (0, -0.38), (0.25, 0.15))


def _complexion(u: Doubles, v: Doubles, ring: Doubles) -> Doubles:
    stops = [-0.5, -0.08, 0, 0.25, 0.6, 0.9, 1.08]
    shades = np.array(
        [_linear(c) for c in (_THROAT, "6a222c", "80303a", "bf5860", _LIP, _LIP, _SKIN)]
    )
    colours = np.stack([np.interp(ring, stops, shade) for shade in shades.T], axis=-1)
    blush = 0.6 * _bump(np.abs(u), v, (0.52, 0.27), (0.2, 0.14))
    blush += 0.5 * _bump(u, v, (0, 0.28), (0.1, 0.07))
    nostrils = 0.3 * _bump(np.abs(u), v, (0.065, 0.225), (0.035, 0.018))
    tinted = colours + (_linear(_BLUSH) - colours) * (blush * (ring > 1))[..., None]
    return np.asarray(tinted * (1 - nostrils * (ring > 1))[..., None])


def _teeth(pose: Pose) -> list[Sheet]:
    """Make the teeth. Rounded lips cover them, so pucker draws them out of sight."""
    level, front = _on_head(np.zeros(1), np.zeros(1), 0)[0, 1:]
    hidden = 0.095 * pose.pucker
    rows = [
        (level + 0.032 + hidden, front - 0.075, 0.068, "f8f3e8"),
        (level - 0.062 - hidden - 0.92 * _JAW_DROP * pose.open, front - 0.135, 0.054, "ddd5c6"),
    ]
    return [
        _ball((x, y + 0.2 * x * x, z - 2.6 * x * x), (0.52 * width, 0.056, 0.02), colour, 0.35)
        for y, z, width, colour in rows
        for x in 0.23 * np.sin(np.arange(-3.5, 4) * width / 0.23)
    ]


def _brows() -> list[Sheet]:
    return [
        _dome((side * 0.39, 0.815), (0.19, 0.021), 0.002, _HAIR, bend=0.035) for side in (-1, 1)
    ]


def _hair() -> Sheet:
    """Make rings from the crown to a hairline that is high at the parting and low at the nape."""
    cos, sin = _circle(128)
    turn = np.arctan2(sin, cos)
    turns = [-2, -1.6, -1.25, -0.9, -0.3, 0.25, 0.42, 0.6, 0.95, 1.25, 1.6, 2]
    lengths = [2.2, 1.62, 1.62, 1.2, 1.02, 0.8, 0.68, 0.88, 1.2, 1.62, 1.62, 2.2]
    hairline = np.interp(turn + np.linspace(-0.1, 0.1, 5)[:, None], turns, lengths).mean(axis=0)
    along = np.sin(np.linspace(0.002, np.pi / 2, 28))[:, None]
    down, locks = along * hairline, np.cos(22 * turn + 3 * along) * along**2
    directions = np.stack([np.sin(down) * sin, np.cos(down), np.sin(down) * cos], axis=-1)
    volume = (0.13 + 0.006 * locks) * np.sqrt(1 - along**8) - 0.01
    points = _skull(directions) + volume[..., None] * directions
    return Sheet(points, _linear(_HAIR) * (1 + 0.15 * locks)[..., None])


def _skull(directions: Doubles) -> Doubles:
    """Make an egg, narrower at the jaw, with the chin brought forward."""
    x, y, z = np.moveaxis(directions, -1, 0)
    low = ease(-y)
    return np.stack(
        [0.79 * x * (1 + 0.02 * low), y, 0.82 * z + 0.27 * low * ease(z + 0.9)], axis=-1
    )


def _on_head(u: Doubles, v: Doubles, height: Doubles | float) -> Doubles:
    """Return the point at a place, `height` in front of the skull."""
    angle = np.hypot(u, v)
    up, ahead = v * np.sinc(angle / np.pi), np.cos(angle)
    cos, sin = np.cos(_MOUTH_PITCH), np.sin(_MOUTH_PITCH)
    directions = [u * np.sinc(angle / np.pi), up * cos + ahead * sin, ahead * cos - up * sin]
    points = _skull(np.stack(directions, axis=-1))
    points[..., 2] += height
    return points


def _dome(
    centre: tuple[float, float],
    radii: tuple[float, float],
    lift: float,
    colour: str,
    rise: float = 0.014,
    bend: float = 0,
) -> Sheet:
    """Make an oval on the skin, kept level by undoing the slant of places off the midline."""
    cos, sin = _circle(32)
    reach = np.array([0.01, 0.35, 0.65, 0.88, 1, 1.001])[:, None]
    across = radii[0] * reach * cos
    u, v = centre[0] + across, centre[1] + radii[1] * reach * sin - bend * (reach * cos) ** 2
    v -= 0.3 * centre[0] * across * (centre[1] - 0.35)
    height = np.where(reach > 1, 0, lift + rise * (1 - reach**2))
    return Sheet(_on_head(u, v, height + _relief(u, v)), _linear(colour))


def _ball(
    centre: tuple[float, ...], radii: tuple[float, ...], colour: str, roundness: float = 1
) -> Sheet:
    """Make an ellipsoid, or with less `roundness` a box with soft edges."""
    cos, sin = _circle(16)
    down = np.linspace(0.001, np.pi - 0.001, 9)[:, None]
    unit = np.stack([np.sin(down) * sin, np.cos(down) + 0 * cos, np.sin(down) * cos], axis=-1)
    return Sheet(np.sign(unit) * np.abs(unit) ** roundness * radii + centre, _linear(colour))


def _turned(heights: list[float], radii: list[float], depth: float, colour: str) -> Sheet:
    """Turn a shape about the neck. Beyond the neck's own radius it is flattened to `depth`."""
    cos, sin = _circle(40)
    y, radius = np.array(heights)[:, None], np.array(radii)[:, None]
    thick = radius - (1 - depth) * 1.5 * (radius - 0.42).clip(0)
    return Sheet(
        np.stack([radius * sin, y + 0 * cos, thick * cos - 0.06], axis=-1), _linear(colour)
    )


def _circle(count: int) -> tuple[Doubles, Doubles]:
    angles = np.arange(count) * 2 * np.pi / count
    return np.cos(angles).round(12), np.sin(angles).round(12)


def _bump(
    u: Doubles, v: Doubles, centre: tuple[float, float], radii: tuple[float, float]
) -> Doubles:
    return np.exp(-(((u - centre[0]) / radii[0]) ** 2) - ((v - centre[1]) / radii[1]) ** 2)


def _linear(colour: str) -> Doubles:
    return np.asarray((np.array(list(bytes.fromhex(colour))) / 255) ** 2.2)
