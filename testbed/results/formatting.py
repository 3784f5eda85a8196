"""Numbers as they are shown to people."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Decimal
from typing import Any

from ...power import meters
from ...power.wording import counted as counted

Row = Mapping[str, Any]  # of a table, by column

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|&~#@$!]")
_PREFIXES = (("", 1.0), ("m", 1e3), ("µ", 1e6), ("n", 1e9))


@dataclass(frozen=True)
class Number:
    """An entry of a table: people see the text, and a spreadsheet gets the rest."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None  # the detection limit, if the value is under it
    unit: str = ""  # of the value, in words, where only the text would show it
    grade: str = ""  # how sure a difference is

    def __str__(self) -> str:
        return self.text

    def scaled(self, scale: float) -> "Number":
        value, low, high, limit = (part and part * scale for part in (self.value, self.low, self.high, self.limit))
        return replace(self, value=value, low=low, high=high, limit=limit)


def below(limit: float, unit: str = "J") -> str:
    """Such as "below 40 µJ", rounded up to two digits."""
    if not limit:
        return "not detected"
    exact = Decimal(f"{limit:.9e}")
    limit = float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - 1), ROUND_CEILING))
    joules, scale = joule_unit([limit])
    return f"below {limit * scale:.12g} {joules.removesuffix('J')}{unit}"


def withheld(row: Mapping[str, Any], column: str) -> Number | None:
    """A value that rests on an energy under its detection limit leaves its column empty, and this stands in for it.

    So code that knows nothing of limits can neither show noise, nor rank it, nor divide by it.
    """
    return row.get(f"{column}_withheld")


def upper_limit(row: Mapping[str, Any], column: str) -> float | None:
    return (bound := withheld(row, column)) and bound.limit


def upper_limits(rows: Iterable[Mapping[str, Any]], column: str) -> list[float]:
    return [limit for row in rows if (limit := upper_limit(row, column)) is not None]


def extent(row: Mapping[str, Any], column: str) -> float | None:
    """The value or its upper limit: how far a unit or an axis must reach. None if it was not measured."""
    return upper_limit(row, column) if row.get(column) is None else row[column]


def energy(row: Mapping[str, Any], column: str) -> str:
    """For a sentence, such as "1.23 ± 0.04 mJ" or "below 40 µJ"."""
    unit, scale = joule_unit([row[column]])
    return str(withheld(row, column) or f"{plus_minus(row, column, scale)} {unit}")


def multiplied(row: Mapping[str, Any], column: str, count: float) -> Number:
    """The joules of so many operations."""
    number = measured(row, column, count)
    return number if number.limit is None else replace(number, text=below(number.limit))


def measured(row: Mapping[str, Any], column: str, scale: float = 1, digits: int = 3) -> Number:
    """A column of cells.csv with its interval, such as "1.23 ± 0.04"."""
    if bound := withheld(row, column):
        return bound.scaled(scale)
    value, low, high = (row.get(f"{column}{suffix}") for suffix in ("", "_low", "_high"))
    return Number(plus_minus(row, column, scale, digits), value, low, high).scaled(scale)


def percent(row: Mapping[str, Any], column: str) -> Number:
    """Such as "48% (44 to 52)", or "about 48%" if it has no interval."""
    parts = (row[f"{column}{suffix}"] for suffix in ("", "_low", "_high"))
    about = "about " * (row[column] is not None and row[f"{column}_low"] is None)
    return withheld(row, column) or Number(about + percent_range(row, column), *parts, unit="per cent")


def ratio_with_interval(row: Mapping[str, Any], column: str) -> Number:
    """A ratio, whose interval is asymmetric, such as "0.52 (0.48 to 0.57)"."""
    value, low, high = (row[f"{column}{suffix}"] for suffix in ("", "_low", "_high"))
    if value is None:
        return withheld(row, column) or Number("")
    decimals = max(2, _decimals(value, 2))
    if low is None:
        return Number(f"about {value:.{decimals}f}", value)
    ends = "" if math.isclose(low, high) else f" ({_outwards(low, high, decimals)})"
    return Number(f"{value:.{decimals}f}{ends}", value, low, high)


def plain(value: float | None, digits: int = 3) -> Number:
    return Number(rounded(value, digits), value)


def listed(words: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    *first, last = words if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last


def joule_unit(joules: Iterable[float | None]) -> tuple[str, float]:
    """The unit in which the largest is at least 1, and how many of it make a joule. Far outliers are ignored."""
    amounts = sorted(abs(value) for value in joules if value is not None) or [1.0]
    largest = min(amounts[-1], 100 * amounts[len(amounts) // 2] or amounts[-1])
    prefix, scale = next((each for each in _PREFIXES if largest * each[1] >= 1), _PREFIXES[-1])
    return f"{prefix}J", scale


def with_unit(values: Sequence[float | None], unit: str) -> list[str]:
    """Joules or watts, all with the one prefix that suits them."""
    joules, scale = joule_unit(values)
    return ["" if value is None else f"{rounded(value * scale)} {joules.removesuffix('J')}{unit}" for value in values]


def rounded(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{_decimals(value, digits)}f}"


def plus_minus(row: Mapping[str, Any], column: str, scale: float = 1, digits: int = 3) -> str:
    """A mean and the half-width of its interval, rounded up so that it never looks more precise than it is."""
    value, high = row[column], row[f"{column}_high"]
    if value is None or high is None:
        return rounded(value and value * scale, digits)
    decimals = _decimals(max(abs(value), high - value) * scale, digits)
    steps = round((high - value) * scale * 10**decimals, 6)  # equal repeats leave a float's error, which is no width
    half_width = math.ceil(steps) / 10**decimals
    return f"{value * scale:.{decimals}f}" + (f" ± {half_width:.{decimals}f}" if half_width else "")


def percent_range(row: Mapping[str, Any], column: str, decimals: int = 0) -> str:
    value, low, high = (row[f"{column}{suffix}"] for suffix in ("", "_low", "_high"))
    if value is None:
        return ""
    decimals += 99.5 <= value < 100  # so that a saving is never rounded to 100%
    centre = f"{value:z.{decimals}f}%"
    return (
        centre
        if low is None or math.isclose(low, high, abs_tol=1e-9)
        else f"{centre} ({_outwards(low, high, decimals)})"
    )


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def markdown_text(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def _outwards(low: float, high: float, decimals: int) -> str:
    step = 10**decimals
    return f"{math.floor(low * step) / step:.{decimals}f} to {math.ceil(high * step) / step:.{decimals}f}"


def _decimals(value: float, digits: int) -> int:
    return min(9, max(0, digits - 1 - math.floor(math.log10(abs(value))))) if value else 0


def energy_label(meter: str) -> str:
    """The label that goes with every energy."""
    return meters.label(meter)
