"""Figures for the reports, as SVG images that a page can hold inline."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from visemic.arrays import Doubles
from visemic.mouth.contours import LipLayout
from visemic.mouth.phones import Phone
from visemic.present.player import data_uri
from visemic.talker.evaluation.intervals import Estimate

WIDTH = 11
_LABEL_LETTERS, _LEGEND_COLUMNS = 24, 4
_PALETTE = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f5ab8", "#8c6d31")
_INK, _FAINT = "#222222", "#e4e4e4"


def colour(number: int) -> str:
    return _PALETTE[number % len(_PALETTE)]


def _wrapped(labels: Iterable[str]) -> tuple[list[str], float]:
    """Break long names into lines, and give the inches that the tallest adds to one line."""
    lines = [textwrap.wrap(label, _LABEL_LETTERS) for label in labels]
    return ["\n".join(own) for own in lines], 0.15 * (max(map(len, lines)) - 1)


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False)  # a name may hold dollar signs
        matplotlib.rc("svg", fonttype="none", hashsalt="visemic")
        matplotlib.rc("font", size=9)
        matplotlib.rc("axes.spines", top=False, right=False)
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        yield


def _image(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return data_uri("image/svg+xml", svg.getvalue())


@_style()
def intervals(scores: Mapping[str, Mapping[str, Estimate]]) -> str:
    """Draw a panel for each measure, with a row for each talker."""
    names = list(next(iter(scores.values())))
    labels, extra = _wrapped(scores)
    size = (min(WIDTH, 4 + 1.5 * len(names)), 0.7 + (0.3 + extra) * len(scores))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        axes.set_title(name, fontsize=9)
        axes.locator_params(axis="x", nbins=2 if names[1:] else 6, steps=[1, 2, 5])
        axes.tick_params(axis="x", labelsize=7.5)  # three labels must fit under a narrow panel
        axes.grid(axis="x", color=_FAINT)
        for row, (value, low, high) in enumerate(score[name] for score in scores.values()):
            axes.plot(np.array([low, high], float), [row, row], color=colour(row))
            axes.plot(np.array([value], float), [row], "o", color=colour(row), markersize=5)
    panels[0].set_yticks(range(len(scores)), labels)
    panels[0].set_ylim(len(scores) - 0.5, -0.5)
    return _image(figure)


class Outlines(NamedTuple):
    """One row of mouths. The arrays have shape (frames, columns)."""

    label: str
    tracked: Doubles
    made: Doubles


@_style()
def outlines(rows: Sequence[Outlines], layout: LipLayout, number: int) -> str:
    """Draw solid generated lips over dotted tracked ones, frame by frame, as Arb does."""
    points = np.concatenate([row.tracked for row in rows]).reshape(-1, 2)
    step_x, step_y = np.ptp(points, axis=0) * [1.15, 1.3]
    frames = max(len(row.tracked) for row in rows)
    inches = min(1.15, 4.3 / frames)
    labels, extra = _wrapped(row.label for row in rows)
    margin = 0.5 + 0.07 * min(max(map(len, labels)), _LABEL_LETTERS)
    size = (margin + inches * frames, 0.35 + len(rows) * (extra + inches * step_y / step_x))
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    for place, row in enumerate(rows):
        for lips, style, ink in ((row.made, "-", colour(number)), (row.tracked, ":", _INK)):
            x = lips[:, 0::2] + step_x * np.arange(len(lips))[:, None]
            y = lips[:, 1::2] + step_y * place
            axes.plot(_strokes(x, layout), _strokes(y, layout), style, color=ink, linewidth=1.1)
    axes.set_xticks(step_x * np.arange(frames), [f"frame {i + 1}" for i in range(frames)], size=8)
    axes.set_yticks(step_y * np.arange(len(rows)), labels, size=8)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.set_aspect("equal")
    axes.margins(0.02)
    axes.invert_yaxis()
    return _image(figure)


def _strokes(coordinates: Doubles, layout: LipLayout) -> Doubles:
    """Join every frame's arcs into one line, which NaN breaks. Each line is slow to make."""
    broken = np.column_stack([coordinates, np.full(len(coordinates), np.nan)])
    return broken[:, [point for arc in layout.arcs() for point in (*arc, -1)]].ravel()


class Trajectories(NamedTuple):
    times: Doubles
    tracked: Mapping[str, Doubles]
    """A panel is drawn for each of these signals."""
    made: Mapping[str, Mapping[str, Doubles]]
    """By talker, then by signal."""
    phones: Sequence[Phone]
    shaded: Sequence[tuple[float, float]]


@_style()
def trajectories(data: Trajectories) -> str:
    labels, extra = _wrapped(["tracked", *data.made])
    legend = (0.2 + extra) * math.ceil(len(labels) / _LEGEND_COLUMNS)
    figure = Figure((WIDTH, 0.7 + legend + 1.35 * len(data.tracked)), layout="constrained")
    panels = figure.subplots(len(data.tracked), sharex=True, squeeze=False)[:, 0]
    for axes, (name, values) in zip(panels, data.tracked.items(), strict=True):
        lines = axes.plot(data.times, values, color=_INK, linewidth=1.6, zorder=2.5)
        for number, made in enumerate(data.made.values()):
            lines += axes.plot(data.times, made[name], color=colour(number), linewidth=1.3)
        for start, end in data.shaded:
            axes.axvspan(start, end, color="#fbf0cf", linewidth=0)
        axes.set_ylabel(name)
        _mark_phones(axes, data.phones, named=axes is panels[0])
    panels[-1].set_xlim(data.times[0], data.times[-1])
    panels[-1].set_xlabel("seconds")
    figure.legend(lines, labels, loc="outside upper center", ncols=_LEGEND_COLUMNS, frameon=False)
    return _image(figure)


def _mark_phones(axes: Axes, phones: Sequence[Phone], named: bool) -> None:
    spoken, frame = [phone for phone in phones if not phone.silent], axes.get_xaxis_transform()
    edges = sorted({time for phone in spoken for time in phone[1:]})
    axes.vlines(edges, 0, 1, transform=frame, color=_FAINT, linewidth=0.8, zorder=1.5)
    for name, start, end in spoken if named else ():
        axes.text((start + end) / 2, 1.03, name, transform=frame, ha="center", size=8)


@_style()
def preferences(shares: Mapping[tuple[str, str], float], versions: Sequence[str]) -> str:
    """Draw, for each pair, a bar divided by the share of answers that chose the first."""
    labels, extra = _wrapped(name for pair in shares for name in pair)
    figure = Figure((6.5, 0.7 + (0.55 + extra) * len(shares)), layout="constrained")
    axes = figure.subplots()
    for row, (pair, share) in enumerate(shares.items()):
        parts = [share, 1 - share]
        colours = [colour(versions.index(name)) for name in pair]
        bars = axes.barh([row, row], parts, 0.6, [0, share], color=colours, edgecolor="white")
        texts = [f"{part:.0%}" if part >= 0.07 else "" for part in parts]
        axes.bar_label(bars, texts, label_type="center", color="white", weight="bold")
    axes.vlines(0.5, -0.5, len(shares) - 0.5, color=_INK, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(shares)), labels[0::2])
    axes.secondary_yaxis("right").set_ticks(range(len(shares)), labels[1::2])
    axes.set_xticks(np.linspace(0, 1, 5), [f"{25 * i}%" for i in range(5)])
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5), xlabel="share of answers")
    return _image(figure)
