"""A figure by the factors that its author chose, made at the width at which it will be printed."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ....power.errors import BadInput
from ....power.wording import unknown
from ....testbed.results.formatting import below
from .. import export
from ..bars import FILLS
from ..lines import NO_INTERVAL
from ..widths import PAGE_HEIGHT_INCHES, read_length
from .amounts import FAILED, Amount
from .choice import Choice, capitalised
from .files import format_of, write
from .grid import LINE, SMALL_TYPE, TYPE, Contents, Grid, arrange, is_wide, lines_in, measure, wrapped
from .marks import FAILED_MARK, GAP_MARK, Canvas, Scale, legend_key
from .panels import Panel, numbers_of, panels_of
from .quantities import Quantity
from .table import ChosenTable, make_table

SCALES = ("auto", "linear", "log")

_MOST_PANELS = 24
_STYLE: dict[Any, Any] = {
    "font.size": TYPE,
    "axes.titlesize": TYPE,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.5,
}


class ChosenFigure(Figure):
    """A matplotlib figure that keeps its fonts and its width however it is saved."""

    caption: str
    numbers: ChosenTable  # what it draws

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with export.styled(), matplotlib.rc_context(_STYLE):
            super().savefig(*arguments, **options)

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """A name that ends as a table's does gets the figure's numbers. Gives any warning about them."""
        if (format := format_of(path)) not in export.IMAGE_FORMATS:
            return self.numbers.save(path)
        write(path, self._image(format))
        return []

    def _repr_svg_(self) -> str:
        return self._image("svg").decode()

    def _image(self, format: str) -> bytes:
        with export.styled(), matplotlib.rc_context(_STYLE):
            return export.image(self, format)


def make_figure(
    choice: Choice, x: str, by: str | None, width: str = "column", height: str | None = None, scale: str = "auto"
) -> ChosenFigure:
    """Each channel or metric gets panels, and so does any other factor that varies."""
    if scale not in SCALES:
        raise BadInput(f"--scale: {unknown('scale', scale, SCALES)}")
    if scale == "log" and any(each.extent is not None and each.extent <= 0 for each in choice.every_amount):
        raise BadInput("--scale log cannot show a value of zero or less, and there is one. Use --scale linear.")
    (x, *more), series = choice.factors(x=[x], by=[by] if by else [])
    if more or len(series) > 1:
        raise BadInput("--x and --by take one factor each. Leave the others out, and they get panels.")
    width_inches, height_inches = read_length("--width", width), read_length("--height", height, 25) if height else None
    with export.styled(), matplotlib.rc_context(_STYLE):
        figure = _Drawing(choice, x, series, 72 * width_inches, scale).figure(height_inches)
    figure.numbers = make_table(choice, [x], series, width)
    return figure


class _Drawing:
    def __init__(self, choice: Choice, x: str, by: Sequence[str], width: float, scale: str) -> None:
        selection = choice.selection
        self.choice, self.x, self.by, self.width = choice, x, by, width
        self.series = selection.keys(by)
        if len(self.series) > len(FILLS):
            raise BadInput(
                f"--by {by[0]} has {len(self.series)} values, and only {len(FILLS)} series can be told apart. "
                f"Put it on --x, or keep fewer with --where {by[0]}=A,B."
            )
        self.others = selection.others([x, *by])
        self.panels = panels_of(choice, [x, *by], self.others)
        self.numbers = numbers_of(selection, x)
        self.values = list(self.numbers or selection.values(x))
        self.scales = {each: Scale.of(self._alike(each), scale) for each in choice.quantities}
        self.logarithmic = any(each.logarithmic for each in self.scales.values())
        # A bar's length means nothing on a logarithmic scale.
        self.style = "lines" if self.numbers else "dots" if self.logarithmic else "bars"
        self.one_label = len({each.label for each in choice.quantities}) == 1

    def figure(self, height_inches: float | None) -> ChosenFigure:
        notes = " ".join(self._notes())
        foot = wrapped(notes, self.width - 8, SMALL_TYPE)
        names = [wrapped(self.choice.selection.name_of(*self.by, *key), self.width - 40) for key in self.series if key]
        key_columns = max(1, min(len(names), int(self.width // (30 + max(map(measure, names), default=0)))))
        key_lines = math.ceil(len(names) / key_columns) * max(map(lines_in, names), default=0)
        margins = (1.25 * key_lines + lines_in(foot)) * LINE + 10
        grid = self._grid(72 * (height_inches or PAGE_HEIGHT_INCHES) - margins, given=bool(height_inches))

        figure = ChosenFigure(figsize=(self.width / 72, (grid.height + margins) / 72), layout="constrained")
        figure.caption = f"{self.choice.caption()} {notes}"
        for place, panel in enumerate(self.panels):
            axes = figure.add_subplot(grid.down, grid.across, place + 1)
            self._draw(Canvas(axes, self.scales[panel.quantity], self.style, grid.sideways), panel, grid)
            self._label(axes, place, grid)
        if names:
            keys = [legend_key(rank, self.style) for rank in range(len(names))]
            spacing = {"columnspacing": 1, "handletextpad": 0.5, "handlelength": 2.2, "borderpad": 0}
            figure.legend(keys, names, loc="outside upper center", ncols=key_columns, frameon=False, **spacing)
        figure.supxlabel(foot, x=4 / self.width, ha="left", multialignment="left", size=SMALL_TYPE)
        return figure

    def _alike(self, quantity: Quantity) -> list[Amount]:
        """The same quantity has one scale on every channel."""
        others = (found for each, found in self.choice.amounts.items() if each.words == quantity.words)
        return [amount for found in others for amount in found.values()]

    def _label(self, axes: Axes, place: int, grid: Grid) -> None:
        first, last = place % grid.across == 0, place + grid.across >= len(self.panels)
        label = capitalised(self.panels[place].quantity.label)
        axes.set_title(grid.titles[place])
        if grid.sideways:
            axes.tick_params(labelleft=first)
            axes.set_ylabel(wrapped(self.x, grid.panel_height + LINE) if first else "")
            axes.set_xlabel(wrapped(label, grid.panel_width) if last or not self.one_label else "")
        else:
            axes.tick_params(labelleft=first or not self.one_label)
            axes.set_ylabel(wrapped(label, grid.panel_height + 1.5 * LINE) if first or not self.one_label else "")
            axes.set_xlabel(wrapped(self.x, grid.panel_width) if last else "")

    def _draw(self, canvas: Canvas, panel: Panel, grid: Grid) -> None:
        axes, amounts, count = canvas.axes, self.choice.amounts[panel.quantity], len(self.series)
        places = list(self.numbers.values()) if self.numbers else list(range(len(self.values)))
        canvas.set_scale(is_ratio=bool(self.choice.baseline))
        if self.numbers and is_wide(places):
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        for rank, key in enumerate(self.series):
            entries = (panel.entries.get((value, *key)) for value in self.values)
            shift = 0 if self.numbers else 0.8 * ((rank + 0.5) / count - 0.5)
            canvas.draw(
                rank, [place + shift for place in places], [each and amounts[each] for each in entries], 0.8 / count
            )
        for place in places[::2] if self.style == "dots" and count > 1 else ():  # bands show whose dots are whose
            (axes.axhspan if grid.sideways else axes.axvspan)(place - 0.5, place + 0.5, color="0.95", zorder=0)
        ticks = {place: tick for place, tick in zip(places, grid.ticks, strict=True) if tick}
        canvas.factor_axis.set_ticks(list(ticks), list(ticks.values()))
        if grid.sideways:
            axes.set_ylim(len(places) - 0.5, -0.5)
        elif self.numbers:  # every panel spans them all, whatever it holds
            axes.update_datalim([(places[0], 1), (places[-1], 1)], updatey=False)
            axes.autoscale_view(scaley=False)
        else:
            axes.set_xlim(-0.5, len(places) - 0.5)

    def _grid(self, height: float, *, given: bool) -> Grid:
        selection, count, quantities = self.choice.selection, len(self.panels), len(self.choice.quantities)
        fewer = [selection.narrowing(self.others), *["one --channel or --metric"] * (quantities > 1)]
        remedy = f"Show less, as with {', or '.join(filter(None, fewer)) or f'--where {self.x}=A,B'}"
        if count > _MOST_PANELS:
            raise BadInput(f"{count} panels are more than the {_MOST_PANELS} that a figure can hold. {remedy}.")
        labels = [selection.label_of(self.x, value) for value in self.values]
        titles, places = [panel.title for panel in self.panels], list(self.numbers.values())
        grid = arrange(
            Contents(titles, quantities, self.one_label, labels, places, len(self.series)), self.width, height
        )
        if given:
            least = 0.75 * grid.panel_height if grid.sideways else 4 * LINE
            if (grid := grid.at_height(height)).panel_height < least:
                raise BadInput("--height leaves no room for the plot beside its labels. Raise it, or leave it out.")
        elif grid.height > height:
            what = f"{count} panels" if count > 1 else f"{len(labels)} values of {self.x}"
            raise BadInput(f"{what} would be taller than a page. {remedy}; or give a larger --width, or a --height.")
        return grid

    def _notes(self) -> Iterator[str]:
        yield from self.choice.notes([self.x, *self.by, *self.others], "Whiskers are", NO_INTERVAL)
        if any(self.scales[each].cuts(one) for each, found in self.choice.amounts.items() for one in found.values()):
            yield "A whisker without a cap goes beyond the axis."
        limits = (
            one.limit / each.scale for each, found in self.choice.amounts.items() for one in found.values() if one.limit
        )
        if limit := max(limits, default=None):
            yield f"An arrow marks an energy under its detection limit ({below(limit)})."
        gaps = dict.fromkeys(amount.gap for amount in self.choice.every_amount if amount.gap)
        if FAILED in gaps:
            yield f"{FAILED_MARK} marks a cell whose runs all failed."
        if rest := [gap for gap in gaps if gap != FAILED]:
            yield f"{GAP_MARK} means {' or '.join(rest)}."
        if any(len(panel.entries) < len(self.values) * len(self.series) for panel in self.panels):
            yield "An empty place was not run."
        if self.logarithmic:
            every = all(each.logarithmic for each in self.scales.values())
            yield "The scale is logarithmic." if every else "Some scales are logarithmic."
