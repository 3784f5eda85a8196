"""A figure by the factors that its author chose, made at the width at which it will be printed."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import NullLocator

from ....power.errors import BadInput
from ....testbed.results.formatting import below, printable
from ....workloads.spelling import unknown
from .. import export
from ..bars import FILLS
from ..widths import PAGE_HEIGHT_INCHES, read_length
from ..wrapping import wrap
from .amounts import FAILED
from .choice import Choice, capitalised
from .files import format_of, write
from .marks import FAILED_MARK, GAP_MARK, Canvas, Scale, legend_key
from .panels import Panel, numbers_of, panels_of

SCALES = ("auto", "linear", "log")

# All lengths here are in points.
_TYPE, _SMALL_TYPE = 8, 7
_LINE = 1.25 * _TYPE
_AXIS = 42  # beside the panels, for the values' ticks and label
_NARROWEST_PANEL, _THINNEST_BAR = 85, 5
_MOST_PANELS = 24
_STYLE: dict[Any, Any] = {
    "font.size": _TYPE,
    "axes.titlesize": _TYPE,
    "axes.titlepad": 3,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.5,
}


class ChosenFigure(Figure):
    """A matplotlib figure that keeps its fonts and its width however it is saved."""

    caption = ""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with export.styled(), matplotlib.rc_context(_STYLE):
            super().savefig(*arguments, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        write(path, self._image(format_of(path, export.IMAGE_FORMATS, "`gatewatt table` gives the numbers")))

    def _repr_svg_(self) -> str:
        return self._image("svg").decode()

    def _image(self, format: str) -> bytes:
        with export.styled(), matplotlib.rc_context(_STYLE):
            return export.image(self, format)


@dataclass(frozen=True)
class _Grid:
    across: int
    sideways: bool
    panel_width: float
    panel_height: float  # of the plot alone
    ticks: Sequence[str]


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
        return _Drawing(choice, x, series, 72 * width_inches, scale).figure(height_inches)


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
        self.scales = {
            each: Scale.of(
                [
                    one
                    for other, found in choice.amounts.items()
                    if other.unit == each.unit and (each.unit or choice.baseline or other is each)
                    for one in found.values()
                ],
                scale,
            )
            for each in choice.quantities
        }
        # A bar's length means nothing on a logarithmic scale.
        self.style = (
            "lines" if self.numbers else "dots" if any(each.logarithmic for each in self.scales.values()) else "bars"
        )
        self.one_label = len({each.label for each in choice.quantities}) == 1

    def figure(self, height_inches: float | None) -> ChosenFigure:
        grid, keys, notes = self._grid(), self._keys(), list(self._notes())
        down = math.ceil(len(self.panels) / grid.across)
        foot = wrap(printable(" ".join(notes)), self.width - 8, partial(_measure, size=_SMALL_TYPE))
        titles = [_wrapped(panel.title, grid.panel_width) for panel in self.panels]
        keys = {_wrapped(name, self.width - 40): key for name, key in keys.items()}
        key_columns = max(1, min(len(keys), int((self.width - 8) // (34 + max(map(_measure, keys), default=0)))))
        key_lines = math.ceil(len(keys) / key_columns) * max(map(_lines, keys), default=0)
        tick_lines = 3 if grid.sideways else 1 + max(map(_lines, grid.ticks))
        frame = (
            down * ((max(map(_lines, titles)) + tick_lines) * _LINE + 10) + (1.25 * key_lines + len(foot)) * _LINE + 8
        )
        height = 72 * height_inches if height_inches else frame + down * grid.panel_height
        self._check_size(height, (height - frame) / down, given=bool(height_inches))

        figure = ChosenFigure(figsize=(self.width / 72, height / 72), layout="constrained")
        figure.caption = " ".join([self.choice.caption(), *notes])
        for place, (panel, title) in enumerate(zip(self.panels, titles, strict=True)):
            axes = figure.add_subplot(down, grid.across, place + 1)
            canvas = Canvas(axes, self.scales[panel.quantity], self.style, grid.sideways)
            self._draw(canvas, panel, grid)
            axes.set_title(title)
            label = capitalised(panel.quantity.label)
            first, last = place % grid.across == 0, place + grid.across >= len(self.panels)
            if grid.sideways:
                axes.tick_params(labelleft=first)
                axes.set_ylabel(self.x if first else "")
                axes.set_xlabel(_wrapped(label, grid.panel_width) if last or not self.one_label else "")
            else:
                room = (height - frame) / down + 2 * _LINE
                axes.tick_params(labelleft=first or not self.one_label)
                axes.set_ylabel(_wrapped(label, room) if first or not self.one_label else "")
                axes.set_xlabel(self.x if last else "")
        if keys:
            spacing = {"columnspacing": 1, "handletextpad": 0.5, "handlelength": 2.2, "borderpad": 0}
            figure.legend(keys.values(), keys, loc="outside upper center", ncols=key_columns, frameon=False, **spacing)
        figure.supxlabel("\n".join(foot), x=4 / self.width, ha="left", multialignment="left", size=_SMALL_TYPE)
        return figure

    def _draw(self, canvas: Canvas, panel: Panel, grid: _Grid) -> None:
        axes, amounts, count = canvas.axes, self.choice.amounts[panel.quantity], len(self.series)
        places = list(self.numbers.values()) if self.numbers else list(range(len(self.values)))
        canvas.set_scale(is_ratio=bool(self.choice.baseline))
        if self.numbers and _is_wide(places):
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        for rank, key in enumerate(self.series):
            entries = (panel.entries.get((value, *key)) for value in self.values)
            shift = 0 if self.numbers else 0.8 * ((rank + 0.5) / count - 0.5)
            canvas.draw(
                rank, [place + shift for place in places], [each and amounts[each] for each in entries], 0.8 / count
            )
        canvas.factor_axis.set_ticks(places, grid.ticks)
        if grid.sideways:
            axes.set_ylim(len(places) - 0.5, -0.5)
        elif not self.numbers:
            axes.set_xlim(-0.5, len(places) - 0.5)

    def _grid(self) -> _Grid:
        """As many panels side by side as leave room for their labels. If one alone does not, it is turned sideways."""
        labels = [self.choice.selection.label_of(self.x, value) for value in self.values]
        count, quantities = len(self.panels), len(self.choice.quantities)
        # A row holds one quantity or all of them, so that like panels stand above each other.
        widths = [
            each
            for each in range(count, 0, -1)
            if count // quantities % each == 0 or each % quantities == 0 == count % each
        ]
        for across in widths if count // quantities < 5 else range(min(count, 4), 0, -1):
            room = (self.width - _AXIS) / across - 8 if self.one_label else self.width / across - _AXIS - 12
            height = min(max(0.55 * room, 80), 150)
            if across > 1 and room < _NARROWEST_PANEL:
                continue
            if self.numbers:
                return _Grid(across, False, room, height, _thinned(list(self.numbers.values()), labels, room))
            slot = room / len(labels)
            ticks = [_wrapped(label, slot - 4) for label in labels]
            fit = all(_measure(each) <= slot - 3 and _lines(each) <= 2 for each in ticks)
            if fit and 0.8 * slot >= _THINNEST_BAR * len(self.series):
                return _Grid(across, False, room, height, ticks)
        ticks = [_wrapped(label, 0.4 * self.width) for label in labels]
        room = self.width - max(map(_measure, ticks)) - 28
        if room < _NARROWEST_PANEL / 2:
            raise BadInput(f"the values of {self.x} are too long for this width. Give a larger --width.")
        across = next(each for each in widths if each == 1 or room / each >= 1.2 * _NARROWEST_PANEL)
        slot = max(max(map(_lines, ticks)) * _LINE + 2, (_THINNEST_BAR + 2) * len(self.series) / 0.8)
        return _Grid(across, True, room / across - 8, max(40, slot * len(ticks)), ticks)

    def _check_size(self, height: float, panel_height: float, *, given: bool) -> None:
        fewer = self.choice.selection.narrowing(self.others) or f"--where {self.x}=A,B"
        remedy = f"Show less, as with {fewer}{' or one --channel' * (len(self.choice.quantities) > 1)}"
        panels = f"{len(self.panels)} panels" if len(self.panels) > 1 else f"{len(self.values)} values of {self.x}"
        if len(self.panels) > _MOST_PANELS:
            raise BadInput(f"{panels} are more than the {_MOST_PANELS} that a figure can hold. {remedy}.")
        if given and panel_height < 30:
            raise BadInput("--height leaves no room for the plot beside its labels. Raise it, or leave it out.")
        if not given and height > 72 * PAGE_HEIGHT_INCHES:
            raise BadInput(f"{panels} would be taller than a page. {remedy}, or give a larger --width or a --height.")

    def _keys(self) -> dict[str, Any]:
        names = (self.choice.selection.name_of(self.by[0], key[0]) for key in self.series if key)
        return {name: legend_key(rank, self.style) for rank, name in enumerate(names)}

    def _notes(self) -> Iterator[str]:
        yield from self.choice.notes([self.x, *self.by, *self.others], "Whiskers are")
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
        if any(each.logarithmic for each in self.scales.values()):
            yield "Logarithmic scale."


@lru_cache(maxsize=1 << 12)
def _measure(text: str, size: float = _TYPE) -> float:
    font = FontProperties(size=size)
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n"))


def _wrapped(text: str, width: float) -> str:
    return "\n".join(wrap(printable(text), width, _measure))


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _is_wide(places: Sequence[float]) -> bool:
    return 0 < 16 * places[0] <= places[-1]


def _thinned(places: Sequence[float], labels: Sequence[str], width: float) -> list[str]:
    """A tick whose label would touch the one before it has none."""
    along = [math.log(place) for place in places] if _is_wide(places) else places
    points = [0.9 * width * (each - along[0]) / (along[-1] - along[0]) for each in along]
    kept, edge = [], -math.inf
    for point, label in zip(points, labels, strict=True):
        half = _measure(label) / 2
        kept.append(label if point - half > edge + 3 else "")
        edge = point + half if kept[-1] else edge
    return kept
