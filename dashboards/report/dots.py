"""Named rows of dots on a logarithmic axis, for costs that lie orders of magnitude apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...testbed.results.formatting import Number
from .lines import COLOURS, MARKERS, WIDTH_INCHES, add_legend, draw_limits, plain_logarithmic


@dataclass(frozen=True)
class Dot:
    row: str
    series: str
    amount: Number

    @property
    def value(self) -> float:
        """0, which is not drawn, unless it was measured and detected."""
        return (self.amount.value or 0) if self.amount.limit is None else 0


def dot_figure(panels: Mapping[str, Sequence[Dot]], label: str, order: Sequence[str] = ()) -> Figure:
    """Rows, and any series that `order` lacks, keep the order in which they come. Only what is above zero is drawn."""
    everything = [dot for dots in panels.values() for dot in dots]
    rows = list(dict.fromkeys(dot.row for dot in everything))
    series = list(dict.fromkeys([*order, *(dot.series for dot in everything)]))
    row_inches = max(0.1 + 0.035 * len(series), 0.15 * max(len(row.splitlines()) for row in rows) + 0.03)
    figure = Figure(figsize=(WIDTH_INCHES, 1.3 + row_inches * len(rows)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    legend: dict[str, Line2D] = {}
    key: dict[str, Line2D] = {}

    def height(dot: Dot) -> float:
        return rows.index(dot.row) + 0.7 * ((series.index(dot.series) + 0.5) / len(series) - 0.5)

    for axes, (title, dots) in zip(grid, panels.items(), strict=True):
        for rank, name in enumerate(series):
            drawn = [dot for dot in dots if dot.series == name and dot.value > 0]
            places = [height(dot) for dot in drawn]
            colour, marker = COLOURS[rank % len(COLOURS)], MARKERS[rank % len(MARKERS)]
            values = [dot.value for dot in drawn]
            (legend[name],) = axes.plot(values, places, linestyle="", color=colour, marker=marker, markersize=4)
            bounds = [dot for dot in dots if dot.series == name and dot.amount.limit]
            limits = [dot.amount.limit or 0 for dot in bounds]
            key |= draw_limits(axes, limits, [height(dot) for dot in bounds], colour, sideways=True)
        axes.set_xscale("log")
        axes.set_title(title, size="medium", parse_math=False)
        axes.grid(axis="x", alpha=0.25)
        for place in range(0, len(rows), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="0.95", zorder=0)
    # At least tenfold, so that a few per cent do not fill the page. Fixed now, since an interval may reach zero.
    left, right = grid[0].get_xlim()
    margin = max(1, 10 * left / right) ** 0.5
    grid[0].set_xlim(left / margin, right * margin)
    for axes, dots in zip(grid, panels.values(), strict=True):
        for dot in (dot for dot in dots if dot.amount.low is not None and dot.value > 0):
            rank = series.index(dot.series)
            low = max(dot.amount.low or 0, grid[0].get_xlim()[0])
            axes.hlines(height(dot), low, dot.amount.high, color=COLOURS[rank % len(COLOURS)], linewidth=0.8)
    plain_logarithmic(grid[0].xaxis)
    grid[0].set_yticks(range(len(rows)), rows, parse_math=False)
    grid[0].set_ylim(len(rows) - 0.5, -0.5)
    grid[len(grid) // 2].set_xlabel(label, parse_math=False, x=0.5 if len(grid) % 2 else 0)
    add_legend(figure, {name: line for name, line in legend.items() if name} | key)
    return figure
