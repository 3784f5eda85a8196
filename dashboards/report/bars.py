"""Bars: one for each cell with its interval, or stacked from parts."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...testbed.results.formatting import Number, Row, withheld
from .lines import NO_INTERVAL, WIDTH_INCHES, add_legend, draw_limits, mark_single_runs
from .study import Study
from .tables import MARKS, limit_key

FILLS = (
    ("#4a7fab", ""),
    ("#f0c088", "///"),
    ("#b9d8b0", "..."),
    ("#dcdce4", "xxx"),
    ("#ffffff", ""),
    ("#d99aa8", "\\" * 4),
    ("#a8d0ea", "---"),
    ("#e8e0a0", "++"),
)
OUTLINE = {"edgecolor": "#222", "linewidth": 0.5}

Stacks = Mapping[str, Sequence[float]]  # each bar's name, and its parts

_LABEL_WIDTH = 44


def bar_figure(study: Study, cells: Sequence[Row], columns: Mapping[str, str], label: str, scale: float) -> Figure:
    """`columns` gives each panel's title and column."""
    names = [
        textwrap.fill(
            f"{study.format_cell(cell, study.varied)} {MARKS.get(cell['limited_by'], '')}".strip(),
            _LABEL_WIDTH,
            max_lines=4,
        )
        for cell in cells
    ]
    height = 0.12 + 0.14 * (1 + max(name.count("\n") for name in names))
    figure = Figure(figsize=(WIDTH_INCHES, 1 + height * len(cells)), layout="constrained")
    panels = figure.subplots(1, len(columns), sharex=True, sharey=True, squeeze=False)[0]
    factor, key = study.leading_factor, {}
    levels = list(dict.fromkeys(cell.get(factor) for cell in study.cells))
    for axes, (title, column) in zip(panels, columns.items(), strict=True):
        for place, cell in enumerate(cells):
            value, high = cell[column], cell[f"{column}_high"]
            if bound := withheld(cell, column):
                draw_bound(axes, place, bound.scaled(scale))
                continue
            if value is None:
                axes.annotate("no result", (0, place), xytext=(4, 0), textcoords="offset points", va="center")
                continue
            colour, hatch = FILLS[levels.index(cell.get(factor)) % len(FILLS)]
            half_width = None if high is None else (high - value) * scale
            axes.barh(place, value * scale, 0.7, xerr=half_width, capsize=3, color=colour, hatch=hatch, **OUTLINE)
            if high is None:
                key |= mark_single_runs(axes, [value * scale], [place], sideways=True)
        axes.set_title(title, size="medium", parse_math=False)
        axes.grid(axis="x", alpha=0.25)
    notes = " ".join([limit_key(cells), *(f"{NO_INTERVAL} {words}." for words in key)]).strip()
    figure.supxlabel(f"{label}\n{notes}".strip(), size="medium", parse_math=False)
    panels[0].set_yticks(range(len(names)), names, parse_math=False)
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    if any(withheld(cell, column) for cell in cells for column in columns.values()):
        leave_room_for_bounds(panels[0])
    if all((cell[column] or 0) >= 0 for cell in cells for column in columns.values()):
        panels[0].set_xlim(left=0)  # a whisker may reach below zero, and the quantity cannot
    return figure


def draw_bound(axes: Axes, place: float, bound: Number) -> None:
    """In the place of a bar."""
    limit = bound.limit or 0
    draw_limits(axes, [limit], [place], sideways=True)
    axes.annotate(bound.text, (limit, place), xytext=(4, 0), textcoords="offset points", va="center", size="small")


def leave_room_for_bounds(axes: Axes) -> None:
    """For an arrow near zero, and for the words beside the largest."""
    axes.tick_params(axis="y", length=0, pad=11)
    axes.set_xlim(0, 1.35 * axes.get_xlim()[1])


def stacked_figure(bands: Sequence[Mapping[str, Stacks]], parts: Sequence[str], label: str) -> Figure:
    """A band is a row of titled panels, which share their bars' names and their scale."""
    names = [list(dict.fromkeys(name for stacks in band.values() for name in stacks)) for band in bands]
    heights = [0.55 + 0.15 * len(each) for each in names]
    figure = Figure(figsize=(WIDTH_INCHES, 0.8 + sum(heights)), layout="constrained")
    grid = figure.subplots(len(bands), len(bands[0]), sharex="row", sharey="row", squeeze=False, height_ratios=heights)
    for panels, band, bars in zip(grid, bands, names, strict=True):
        for axes, (title, stacks) in zip(panels, band.items(), strict=True):
            places = [bars.index(name) for name in stacks]
            for index, (colour, hatch) in enumerate(FILLS[: len(parts)]):
                widths, starts = (
                    [each[index] for each in stacks.values()],
                    [sum(each[:index]) for each in stacks.values()],
                )
                axes.barh(places, widths, 0.7, starts, color=colour, hatch=hatch, **OUTLINE)
            axes.set_title(title, size="medium", parse_math=False)
            axes.grid(axis="x", alpha=0.25)
        panels[0].set_xlim(
            0, 1.03 * max((sum(each) for stacks in band.values() for each in stacks.values()), default=1) or 1
        )
        panels[0].set_yticks(range(len(bars)), bars, size="small", parse_math=False)
        panels[0].set_ylim(len(bars) - 0.4, -0.6)
    for axes in grid[-1]:
        axes.set_xlabel(label)
    keys = (Patch(facecolor=colour, hatch=hatch, **OUTLINE) for colour, hatch in FILLS)
    add_legend(figure, dict(zip(parts, keys, strict=False)))
    return figure
