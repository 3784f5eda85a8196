"""Lines against a numeric factor, in panels. Markers and dashes tell them apart, so that greyscale loses nothing."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Affine2D, offset_copy

from ...testbed.results.formatting import Row, extent, upper_limit
from .study import Study

WIDTH_INCHES = 7.2  # of two columns in a journal
COLOURS = ("#1b3f66", "#d9822b", "#5f9e6e", "#9c3d54", "#7f7f7f", "#6fb1d6")
DASHES = ("-", "--", ":", "-.")
MARKERS = "os^Dv*P"
UNDETECTED = "below the detection limit"
NO_INTERVAL, SINGLE_RUN = "≈", "from a single run, with no interval"

_LIMITS = {"client": "o", "link": "s"}
_RING: dict[str, Any] = {"linestyle": "", "markersize": 9, "markerfacecolor": "none", "color": "#555", "mew": 0.5}
_MAX_TICKS = 7
_WIDE_RANGE = 16  # from which an axis is logarithmic


@dataclass(frozen=True)
class Panel:
    title: str
    rows: Sequence[Row]
    column: str  # with _low and _high for its interval


def line_figure(
    study: Study,
    panels: Sequence[Panel],
    x: str,
    series: Mapping[str, Sequence[Any]],
    label: str,
    *,
    across: int = 2,
    scale: float = 1,
    same_scale: bool = False,
    logarithmic: bool = False,
) -> Figure:
    """`series` holds up to two factors with their values: one sets colour and marker, and the next the dashes."""
    across = min(across, len(panels))
    down = math.ceil(len(panels) / across)
    figure = Figure(figsize=(WIDTH_INCHES, 1.3 + down * (2.2 if across < 3 else 1.5)), layout="constrained")
    grid = list(figure.subplots(down, across, sharey=same_scale, squeeze=False).flat)
    places = sorted({row[x] for panel in panels for row in panel.rows})
    legend: dict[str, Line2D] = {}
    for axes, panel in zip(grid, panels, strict=False):
        legend |= _draw(study, axes, panel, x, series, scale)
        title = textwrap.fill(panel.title, 100 // across, max_lines=4)
        axes.set_title(title, size="medium" if across < 3 else "small", parse_math=False, y=1)
        _set_x(study, axes, x, places, _MAX_TICKS if across < 3 else 4)
    for axes in grid[len(panels) :]:
        axes.remove()
    for axes in grid[len(panels) - across : len(panels)]:
        axes.set_xlabel(x, parse_math=False)
    values = [value for panel in panels for row in panel.rows if (value := extent(row, panel.column)) is not None]
    if values and min(values) > 0 and (logarithmic or (same_scale and min(values) * _WIDE_RANGE < max(values))):
        for axes in grid[: len(panels)]:
            axes.set_yscale("log")
            plain_logarithmic(axes.yaxis)
    else:
        for axes in grid[: 1 if same_scale else len(panels)]:
            axes.set_ylim(bottom=min(0, axes.get_ylim()[0]) if min(values, default=0) < 0 else 0)
    figure.supylabel(label, size="medium", parse_math=False)
    names = sorted(legend, key=lambda name: name.startswith(("limited by", UNDETECTED, SINGLE_RUN)))
    add_legend(figure, {textwrap.fill(name, 90, max_lines=3): legend[name] for name in names if name})
    return figure


def add_legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    if handles:
        across = max(1, min(4, 110 // (8 + max(map(len, handles)))))
        legend = figure.legend(
            handles.values(), handles, loc="outside lower center", ncols=across, frameon=False, handlelength=3
        )
        for text in legend.get_texts():
            text.set(parse_math=False, size="small")


def draw_limits(
    axes: Axes,
    xs: Sequence[float],
    ys: Sequence[float],
    colour: str = "#222",
    *,
    sideways: bool = False,
    size: float = 16,
) -> dict[str, Line2D]:
    """Upper limits in the usual notation: a stroke at the limit, and an arrow towards zero. Gives the legend's key."""
    if not xs:
        return {}
    strokes = [((-0.5, 0), (0.5, 0)), ((0, 0), (0, -1)), ((-0.35, -0.55), (0, -1)), ((0.35, -0.55), (0, -1))]
    points = [point[::-1] if sideways else point for stroke in strokes for point in stroke]
    arrow = Path(points, [Path.MOVETO, Path.LINETO] * len(strokes))
    style: dict[str, Any] = {"linestyle": "", "marker": arrow, "markersize": size, "fillstyle": "none", "mew": 1}
    axes.plot(xs, ys, color=colour, clip_on=False, **style)
    return {UNDETECTED: Line2D([], [], color="#222", **style)}


def mark_single_runs(
    axes: Axes, xs: Sequence[float], ys: Sequence[float], *, sideways: bool = False
) -> dict[str, Line2D]:
    """Where a whisker would be, since a value without one looks exact. Gives the legend's key."""
    if not xs:
        return {}
    sign = TextPath((0, 0), NO_INTERVAL)
    centred = sign.transformed(Affine2D().translate(*-sign.get_extents().get_points().mean(axis=0)))
    style: dict[str, Any] = {
        "linestyle": "",
        "marker": centred,
        "markersize": 6.5,
        "color": "#222",
        "mew": 0.2,
        "zorder": 3,
    }
    beside = offset_copy(axes.transData, axes.get_figure(), *((7, 0) if sideways else (0, 8)), units="points")  # pyright: ignore[reportArgumentType]
    axes.add_artist(Line2D(xs, ys, transform=beside, clip_on=False, gid="single run", **style))
    return {SINGLE_RUN: Line2D([], [], **style)}


def plain_logarithmic(axis: Axis) -> None:
    """Labels a logarithmic axis with ordinary numbers."""
    axis.set_major_locator(_ReadableLogLocator())
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.12g}"))


class _ReadableLogLocator(LogLocator):
    """The roundest ticks of which three are in view."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        decades = LogLocator(numticks=7).tick_values(vmin, vmax)
        choices = [[decade * sub for decade in decades for sub in subs] for subs in ((1,), (1, 3), (1, 2, 5))]
        even = MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3).tick_values(vmin, vmax)
        shown = ([tick for tick in ticks if vmin <= tick <= vmax] for ticks in (*choices, even))
        return next((ticks for ticks in shown if len(ticks) >= 3), [])


def _draw(
    study: Study, axes: Axes, panel: Panel, x: str, series: Mapping[str, Sequence[Any]], scale: float
) -> dict[str, Line2D]:
    lines: dict[tuple[int, ...], list[Row]] = {}
    drawn = sorted((row for row in panel.rows if extent(row, panel.column) is not None), key=lambda row: row[x])
    # A cell whose runs all failed stays, so that its line breaks there.
    for row in sorted([*drawn, *(row for row in panel.rows if row.get("runs") == 0)], key=lambda row: row[x]):
        ranks = tuple(levels.index(row[name]) if row[name] in levels else 0 for name, levels in series.items())
        lines.setdefault(ranks, []).append(row)
    legend = {}
    for ranks, rows in sorted(lines.items()):
        first, second = (*ranks, 0, 0)[:2]
        colour = COLOURS[first % len(COLOURS)]
        (legend[study.format_cell(rows[0], list(series))],) = axes.plot(
            *_points(rows, x, panel.column, scale),
            color=colour,
            linestyle=DASHES[second % len(DASHES)],
            linewidth=1,
            marker=MARKERS[first % len(MARKERS)],
            markersize=4,
            markerfacecolor="white" if second else colour,
        )
        bounds = {row[x]: limit * scale for row in rows if (limit := upper_limit(row, panel.column)) is not None}
        legend |= draw_limits(axes, list(bounds), list(bounds.values()), colour)
        if sure := [row for row in rows if row.get(f"{panel.column}_low") is not None]:
            (places, lows), (_, highs) = (_points(sure, x, f"{panel.column}_{end}", scale) for end in ("low", "high"))
            axes.vlines(places, lows, highs, color=colour, linewidth=0.8)
            axes.plot(places * 2, lows + highs, linestyle="", marker="_", markersize=5, color=colour)
    single = [row for row in drawn if row.get("runs") == 1 and row[panel.column] is not None]
    legend |= mark_single_runs(axes, *_points(single, x, panel.column, scale))
    for limit, marker in _LIMITS.items():
        if rows := [row for row in drawn if row.get("limited_by") == limit and row[panel.column] is not None]:
            points = _points(rows, x, panel.column, scale)
            (legend[f"limited by the {limit}"],) = axes.plot(*points, marker=marker, **_RING)
    axes.margins(y=0.08)
    axes.grid(alpha=0.25)
    return legend


def _points(rows: Sequence[Row], x: str, column: str, scale: float) -> tuple[list[float], list[float]]:
    """A line breaks where there is only an upper limit, or no good run."""
    return [row[x] for row in rows], [math.nan if row.get(column) is None else row[column] * scale for row in rows]


def _set_x(study: Study, axes: Axes, factor: str, places: Sequence[float], most_ticks: int) -> None:
    if places and 0 < places[0] * _WIDE_RANGE <= places[-1]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    ticks = places[:: math.ceil(len(places) / most_ticks) or 1]
    axes.set_xticks(ticks, [study.format_value(factor, place) for place in ticks])
    axes.tick_params(labelsize="small")
