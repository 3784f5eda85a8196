"""Arranging a chosen figure's panels so that their labels fit. All lengths are in points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from ....testbed.results.formatting import printable
from ..wrapping import wrap

TYPE, SMALL_TYPE = 8, 7
LINE = 1.25 * TYPE

_AXIS = 44  # beside a panel, for the values' ticks and label
_NARROWEST_PANEL, _LOWEST_PANEL, _THINNEST_BAR = 75, 60, 4.5
_MOST_ACROSS = 6
_WIDE_RANGE = 16  # from which a numeric factor's axis is logarithmic


@dataclass(frozen=True)
class Grid:
    across: int
    down: int
    sideways: bool  # the factor runs down the side
    ticks: Sequence[str]
    titles: Sequence[str]
    panel_width: float
    panel_height: float  # without its title, ticks and label

    @property
    def frame_height(self) -> float:
        tick_lines = 3 if self.sideways else 1 + max(map(lines_in, self.ticks))
        return self.down * ((max(map(lines_in, self.titles)) + tick_lines) * LINE + 6)

    @property
    def height(self) -> float:
        return self.frame_height + self.down * self.panel_height

    def at_height(self, height: float) -> "Grid":
        return replace(self, panel_height=(height - self.frame_height) / self.down)


@dataclass(frozen=True)
class Contents:
    titles: Sequence[str]  # of the panels, quantity by quantity
    quantities: int
    one_label: bool  # the panels of a row can share the values' axis
    labels: Sequence[str]  # along the factor's axis
    places: Sequence[float]  # theirs, if the factor is a number
    series: int


def arrange(contents: Contents, width: float, most_height: float) -> Grid:
    """The most compact. Upright is preferred, and so are rows in which like panels stand above each other."""
    count = len(contents.titles)
    facets = count // contents.quantities

    def cost(grid: Grid) -> tuple[bool, float]:
        ragged = facets % grid.across and (grid.across % facets or count % grid.across)
        return grid.height > most_height, grid.height * (1.3 if ragged else 1) * (1.6 if grid.sideways else 1)

    def lowered(grid: Grid) -> Grid:
        lower = grid.at_height(most_height - 1)
        return lower if not grid.sideways and _LOWEST_PANEL <= lower.panel_height < grid.panel_height else grid

    grids = (each for across in range(1, min(count, _MOST_ACROSS) + 1) for each in _grids(contents, width, across))
    return min(map(lowered, grids), key=cost)


def is_wide(places: Sequence[float]) -> bool:
    return 0 < _WIDE_RANGE * places[0] <= places[-1]


@lru_cache(maxsize=1 << 12)
def measure(text: str, size: float = TYPE) -> float:
    font = FontProperties(size=size)
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n"))


def wrapped(text: str, width: float, size: float = TYPE) -> str:
    return "\n".join(wrap(printable(text), width, lambda line: measure(line, size), cut=True))


def lines_in(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _grids(contents: Contents, width: float, across: int) -> Iterator[Grid]:
    def grid(sideways: bool, ticks: Sequence[str], room: float, height: float) -> Grid:
        titles = [wrapped(title, room) for title in contents.titles]
        return Grid(across, math.ceil(len(titles) / across), sideways, ticks, titles, room, height)

    room = (width - _AXIS) / across - 8 if contents.one_label else width / across - _AXIS - 12
    height, slot = min(max(0.55 * room, 85), 150), room / len(contents.labels)
    if contents.places:
        if room >= _NARROWEST_PANEL or across == 1:
            yield grid(False, _thinned(contents.places, contents.labels, room), room, height)
        return
    if room >= _NARROWEST_PANEL and 0.8 * slot >= _THINNEST_BAR * contents.series:
        # Side by side, a name is not broken at its hyphens.
        ticks = [wrap(printable(label), slot - 4, measure) for label in contents.labels]
        whole = across == 1 or all(
            " ".join(lines) == label for lines, label in zip(ticks, contents.labels, strict=True)
        )
        if whole and all(len(lines) <= 2 and max(map(measure, lines)) <= slot - 3 for lines in ticks):
            yield grid(False, ["\n".join(lines) for lines in ticks], room, height)
    ticks = [wrapped(label, 0.4 * width) for label in contents.labels]
    room = (width - max(map(measure, ticks)) - 24) / across - 10
    if room >= _NARROWEST_PANEL or across == 1:
        slot = max(max(map(lines_in, ticks)) * LINE + 2, (_THINNEST_BAR + 1.5) * contents.series / 0.8)
        yield grid(True, ticks, room, max(_LOWEST_PANEL, slot * len(ticks)))


def _thinned(places: Sequence[float], labels: Sequence[str], width: float) -> list[str]:
    """A tick whose label would touch the one before it has none, and is not drawn."""
    along = [math.log(place) for place in places] if is_wide(places) else places
    kept, edge = [], -math.inf
    width -= max(map(measure, labels)) / 2  # the last label hangs over the end, and the panel shrinks for it
    for place, label in zip(along, labels, strict=True):
        point, half = 0.9 * width * (place - along[0]) / (along[-1] - along[0]), measure(label) / 2
        kept.append(label if point - half > edge + 5 else "")
        edge = point + half if kept[-1] else edge
    return kept
