"""The units that a log's columns can have."""

import unicodedata
from dataclasses import dataclass

from ..errors import BadInput
from ..quantities import CURRENT, ENERGY, POWER, TIME, VOLTAGE, normalize


@dataclass(frozen=True)
class Unit:
    quantity: str
    factor: float  # to seconds, watts, amps, volts or joules


_QUANTITIES = {"time": TIME, "power": POWER, "current": CURRENT, "voltage": VOLTAGE, "energy": ENERGY}
_UNITS = {name: Unit(quantity, float(size)) for quantity, units in _QUANTITIES.items() for name, size in units.items()}
_UNITS |= {"millis": _UNITS["ms"], "micros": _UNITS["us"], "nanos": _UNITS["ns"]}
EXAMPLES = {
    "time": "s, ms, us, min or d",
    "power": "W or mW",
    "current": "A or mA",
    "voltage": "V or mV",
    "energy": "J, uJ, Wh or kWh",
}


def find_unit(text: str) -> Unit | None:
    return _UNITS.get(normalize(unicodedata.normalize("NFKC", text)))


def unit_from_flag(quantity: str, text: str) -> Unit:
    unit = find_unit(text)
    if not unit or unit.quantity != quantity:
        raise BadInput(
            f"--{quantity}-unit {text}: this is not a unit of {quantity}. Give one such as {EXAMPLES[quantity]}"
        )
    return unit
