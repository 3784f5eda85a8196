"""Reading factors' values as people write them. A reader raises ValueError with the cause and remedy."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal

from ..power.quantities import (
    BYTES,
    ENERGY,
    NO_UNIT,
    PERCENT,
    POWER,
    TIME,
    Units,
    may_be_thousands,
    parse_quantity,
    unit,
)
from ..power.wording import unknown

Value = bool | int | float | str
Cell = Mapping[str, Value | None]  # None where a factor does not apply
Reader = Callable[[str], Value]

AUTO = "auto"  # a default that the workload chooses once it sees the whole campaign

_TRUE, _FALSE = ("true", "on", "yes", "y", "1"), ("false", "off", "no", "n", "0")
_BYTES = BYTES | NO_UNIT
_SECONDS = TIME | NO_UNIT | unit(60, "m")


def choice(*names: str, aliases: Mapping[str, str] | None = None) -> Reader:
    known = {
        _letters(spelling): name for spelling, name in ({name: name for name in names} | dict(aliases or {})).items()
    }

    def read(text: str) -> str:
        if _letters(text) not in known:
            raise ValueError(unknown("value", text, names))
        return known[_letters(text)]

    return read


def switch(text: str) -> bool:
    if text.lower() not in (*_TRUE, *_FALSE):
        raise ValueError(unknown("value", text, ("true", "false")))
    return text.lower() in _TRUE


def count(low: int, high: int) -> Reader:
    return lambda text: _whole(text, NO_UNIT, low, high, f"a whole number from {low} to {high}")


def size(low: int, high: int) -> Reader:
    wanted = f"a size from {low} B to {high >> 20} MiB, such as 512 or 128 KiB"
    return lambda text: _whole(text, _BYTES, low, high, wanted)


def whole_seconds(low: int, high: int) -> Reader:
    wanted = f"whole seconds from {low} to {high}, such as 30 or 10 min"
    return lambda text: _whole(text, _SECONDS, low, high, wanted)


def seconds(low: float, high: float) -> Reader:
    wanted = f"a time from {low:g} to {high:g} seconds, such as 0.5 or 500 ms"
    return lambda text: float(_quantity(text, _SECONDS, low, high, wanted))


def watts(low: float, high: float) -> Reader:
    wanted = f"a power from {low:g} to {high:g} W with its unit, such as 5 mW"
    return lambda text: float(_quantity(text, POWER, low, high, wanted))


def joules(low: float, high: float) -> Reader:
    wanted = f"an energy from {low:g} to {high:g} J with its unit, such as 2 mJ"
    return lambda text: float(_quantity(text, ENERGY, low, high, wanted))


def per_second(low: float, high: float) -> Reader:
    """A rate, such as `10`, `10/s`, `1/10s` or `6 per minute`. No limit is stored as 0."""
    wanted = f"a rate from {low * 3600:g}/h to {high:g}/s, such as 10 or 6/min, or off"

    def read(text: str) -> float:
        if text.lower() in ("off", "none", "max", "unlimited", "0", "0.0"):
            return 0.0
        amount, *period = re.split(r"\s*(?:/|\bper\b)\s*", text.lower().removesuffix("hz").strip(), maxsplit=1)
        number, per = parse_quantity(amount, NO_UNIT), "".join(period)
        period_seconds = _SECONDS.get(per) or parse_quantity(per, _SECONDS)
        if number is not None and period_seconds:
            rate = float(number / period_seconds)
            if low <= rate <= high:
                return rate
            raise ValueError(f"{text[:60]} is out of range. Write {wanted}.")
        raise ValueError(f"cannot read {text[:60]!r}. Write {wanted}.")

    return read


def is_no_time(text: str) -> bool:
    return text.lower() in ("off", "none", "back to back") or parse_quantity(text, _SECONDS) == 0


def interval(low: float, high: float) -> Reader:
    """The time from one operation to the next. Back to back is stored as 0."""
    return lambda text: 0.0 if is_no_time(text) else seconds(low, high)(text)


def interval_as_rate(low: float, high: float) -> Reader:
    return lambda text: 0.0 if is_no_time(text) else 1 / float(seconds(low, high)(text))


def rate_as_interval(low: float, high: float) -> Reader:
    return lambda text: round(1 / rate, 9) if (rate := float(per_second(low, high)(text))) else 0.0


def share(low: float, high: float) -> Reader:
    """A percentage, stored as a fraction. The sign is required, since 0.5 could be either."""
    wanted = f"a percentage from {low:.1%} to {high:.0%}, with its sign, such as 2%"
    return lambda text: float(_quantity(text, PERCENT, low, high, wanted))


def _whole(text: str, units: Units, low: int, high: int, wanted: str) -> int:
    if re.match(r"0\d", text):  # the tail of 1,024 in a list, or octal to YAML
        raise ValueError(f"{text!r} starts with a zero. Write {wanted}, without thousands separators.")
    if may_be_thousands(text):
        raise ValueError(f"{text!r} may be a fraction or thousands. Write {wanted}, without a separator.")
    number = _quantity(text, units, low, high, wanted)
    if number != int(number):
        raise ValueError(f"{text!r} does not come to a whole number. Write {wanted}.")
    return int(number)


def _quantity(text: str, units: Units, low: float, high: float, wanted: str) -> Decimal:
    number = parse_quantity(text, units)
    if number is None:
        raise ValueError(f"cannot read {text[:60]!r}. Write {wanted}.")
    if not low <= float(number) <= high:
        raise ValueError(f"{text[:60]} is out of range. Write {wanted}.")
    return number


def _letters(text: str) -> str:
    return re.sub(r"[-_\s]", "", text).lower()
