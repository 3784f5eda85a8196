"""Numbers as they are shown to people."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_PREFIXES = (("", 1.0), ("m", 1e3), ("µ", 1e6), ("n", 1e9))


@dataclass(frozen=True)
class Number:
    """An entry of a table: people see the text, and a spreadsheet gets the rest."""

    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return self.text


def measured(row: Mapping[str, Any], column: str, scale: float = 1, digits: int = 3) -> Number:
    """A column of cells.csv with its interval, such as "1.23 ± 0.04"."""
    parts = (row.get(f"{column}{suffix}") for suffix in ("", "_low", "_high"))
    return Number(plus_minus(row, column, scale, digits), *(part and part * scale for part in parts))


def percent(row: Mapping[str, Any], column: str) -> Number:
    """Such as "48% (44 to 52)"."""
    return Number(percent_range(row, column), *(row[f"{column}{suffix}"] for suffix in ("", "_low", "_high")))


def spanned(row: Mapping[str, Any], column: str) -> Number:
    """A ratio, whose interval is lopsided, such as "0.52 (0.48 to 0.57)"."""
    value, low, high = (row[f"{column}{suffix}"] for suffix in ("", "_low", "_high"))
    if value is None:
        return Number("")
    decimals = max(2, _decimals(value, 2))
    ends = "" if low is None else f" ({_outwards(low, high, decimals)})"
    return Number(f"{value:.{decimals}f}{ends}", value, low, high)


def plain(value: float | None, digits: int = 3) -> Number:
    return Number(rounded(value, digits), value)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def joule_unit(joules: Iterable[float | None]) -> tuple[str, float]:
    """The unit in which the largest is at least 1, and how many of it make a joule. Far outliers do not decide."""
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
    """A mean and the reach of its interval, rounded up so that it never looks surer than it is."""
    value, high = row[column], row[f"{column}_high"]
    if value is None or high is None:
        return rounded(value and value * scale, digits)
    decimals = _decimals(max(abs(value), high - value) * scale, digits)
    reach = math.ceil((high - value) * scale * 10**decimals) / 10**decimals
    return f"{value * scale:.{decimals}f} ± {reach:.{decimals}f}"


def percent_range(row: Mapping[str, Any], column: str, decimals: int = 0) -> str:
    value, low, high = (row[f"{column}{suffix}"] for suffix in ("", "_low", "_high"))
    if value is None:
        return ""
    decimals += 99.5 <= value < 100  # a saving is never all of it
    centre = f"{value:z.{decimals}f}%"
    return centre if low is None else f"{centre} ({_outwards(low, high, decimals)})"


def byte_size(count: int) -> str:
    for unit, size in (("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count and count % size == 0:
            return f"{count // size} {unit}"
    return f"{count} B"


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
