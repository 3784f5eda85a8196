"""Drawing one panel of a chosen figure. Hatches, markers and dashes tell series apart, so greyscale loses nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..bars import FILLS, OUTLINE
from ..lines import COLOURS, DASHES, MARKERS, NO_INTERVAL, draw_limits, plain_logarithmic
from .amounts import FAILED, Amount

FAILED_MARK, GAP_MARK = "×", "∅"

_WIDE_RANGE = 100  # from which the scale is logarithmic, unless the author says otherwise
_LONGEST_WHISKER = 2.5  # times the largest value; a longer one would flatten all else
_LARGE = 10_000  # from which ticks read 10 k


@dataclass(frozen=True)
class Scale:
    """The axis of values that several panels share."""

    low: float
    high: float
    logarithmic: bool

    @classmethod
    def of(cls, amounts: Sequence[Amount], kind: str) -> "Scale":
        values = [value for amount in amounts if (value := amount.extent) is not None] or [1]
        ends = [end for each in amounts if each.estimate for end in (each.estimate.low, each.estimate.high) if end]
        least, most = min(values), max(values)
        if least > 0 and (kind == "log" or (kind == "auto" and most >= _WIDE_RANGE * least)):
            low, high = max(min([least, *ends]), least / 3), min(max([most, *ends]), most * _LONGEST_WHISKER)
            margin = max(1.3, (high / low) ** 0.1, (10 * low / high) ** 0.5)
            return cls(low / margin, high * margin, True)
        high = min(max([most, *ends]), _LONGEST_WHISKER * max(most, -least))
        marked = any(each.lacks_interval for each in amounts)
        return cls(1.1 * min([least, *ends]) if least < 0 else 0, max(0, high) * (1.15 if marked else 1.06) or 1, False)

    def cuts(self, amount: Amount) -> bool:
        estimate = amount.estimate
        ends = (estimate.low, estimate.high) if estimate else ()
        return any(end is not None and not self.low <= end <= self.high for end in ends)


@dataclass(frozen=True)
class Canvas:
    """One panel, in terms of a place along the factor and a value across it."""

    axes: Axes
    scale: Scale
    style: str  # bars, dots or lines
    sideways: bool

    @property
    def value_axis(self) -> Axis:
        return self.axes.xaxis if self.sideways else self.axes.yaxis

    @property
    def factor_axis(self) -> Axis:
        return self.axes.yaxis if self.sideways else self.axes.xaxis

    def set_scale(self, *, is_ratio: bool) -> None:
        axes, scale, name = self.axes, self.scale, "x" if self.sideways else "y"
        if scale.logarithmic:
            axes.set(**{f"{name}scale": "log"})
            plain_logarithmic(self.value_axis)
        else:
            self.value_axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        if scale.high >= _LARGE and not (scale.logarithmic and scale.low < 1):
            self.value_axis.set_major_formatter(EngFormatter())
        axes.set(**{f"{name}lim": (scale.low, scale.high)})
        self.value_axis.grid(alpha=0.25)
        if is_ratio:
            (axes.axvline if self.sideways else axes.axhline)(1, color="#222", linewidth=0.6, linestyle=":", zorder=0.9)

    def draw(self, rank: int, places: Sequence[float], amounts: Sequence[Amount | None], thickness: float) -> None:
        """One series. None is a cell that was not run, and a line breaks at whatever has no value."""
        values = [each.estimate.value if each and each.estimate else math.nan for each in amounts]
        ink = "#111" if self.style == "bars" else COLOURS[rank % len(COLOURS)]
        if self.style == "bars":
            bars = [(place, value) for place, value in zip(places, values, strict=True) if not math.isnan(value)]
            bar = self.axes.barh if self.sideways else self.axes.bar
            bar([place for place, _ in bars], [value for _, value in bars], thickness, **_fill(rank))
        else:
            self.axes.plot(*self._xy(places, values), clip_on=False, **_pen(rank, self.style))
        for place, amount in zip(places, amounts, strict=True):
            if amount:
                self._mark(place, amount, ink)

    def _mark(self, place: float, amount: Amount, ink: str) -> None:
        estimate = amount.estimate
        if amount.limit is not None:
            draw_limits(self.axes, *self._xy([place], [amount.limit]), ink, sideways=self.sideways, size=11)
        elif not estimate:
            mark, at = FAILED_MARK if amount.gap == FAILED else GAP_MARK, self._xy(place, max(self.scale.low, 0))
            # On the axis itself, where it cannot pass for a small value.
            self.axes.text(*at, mark, ha="center", va="center_baseline", color=ink, size="large", clip_on=False)
        elif amount.lacks_interval:
            self._write_beside(NO_INTERVAL, place, estimate.value, ink)
        elif estimate.low is not None and estimate.high is not None:
            ends = [estimate.low, estimate.high]
            shown = [min(max(end, self.scale.low), self.scale.high) for end in ends]
            self.axes.plot(*self._xy([place] * 2, shown), color=ink, linewidth=0.8, gid="whisker")
            caps = [end for end in ends if end in shown]
            cap = "|" if self.sideways else "_"
            self.axes.plot(
                *self._xy([place] * len(caps), caps), color=ink, linestyle="", marker=cap, markersize=4, mew=0.8
            )

    def _write_beside(self, mark: str, place: float, value: float, ink: str) -> None:
        gap = 1 if self.style == "bars" else 3
        where: Mapping[str, Any] = {"va": "center"} if self.sideways else {"ha": "center", "va": "bottom"}
        at, offset = self._xy(place, value), self._xy(0, gap)
        self.axes.annotate(mark, at, offset, textcoords="offset points", color=ink, annotation_clip=False, **where)

    def _xy(self, place: Any, value: Any) -> tuple[Any, Any]:
        return (value, place) if self.sideways else (place, value)


def legend_key(rank: int, style: str) -> Patch | Line2D:
    return Patch(**_fill(rank)) if style == "bars" else Line2D([], [], **_pen(rank, style))


def _fill(rank: int) -> dict[str, Any]:
    colour, hatch = FILLS[rank]
    return {"facecolor": colour, "hatch": hatch, **OUTLINE}


def _pen(rank: int, style: str) -> dict[str, Any]:
    return {
        "color": COLOURS[rank % len(COLOURS)],
        "marker": MARKERS[rank % len(MARKERS)],
        "markersize": 3.5,
        "linestyle": DASHES[rank % len(DASHES)] if style == "lines" else "",
        "linewidth": 1,
    }
