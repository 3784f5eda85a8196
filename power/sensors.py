"""Validates sensor entries, whether from an inventory, `--sensor` or `--sensors`, and makes meters of them."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, fields
from itertools import combinations
from typing import Any

from . import meters
from .errors import BadInput
from .meter import Key, Meter, key_name, keys_of, sensor_called
from .quantities import PERCENT, parse_quantity
from .wording import sentence, unknown


def parse_sensor(name: object, entry: Mapping[Any, Any]) -> Meter:
    """Values may be numbers or text."""
    if not isinstance(name, str) or not name or not name.isprintable():
        raise BadInput(f"a sensor's name must be printable text, not {name!r}")
    meter_class = _meter_class(name, entry)
    keys = keys_of(meter_class)
    values = {}
    for key, value in entry.items():
        if key in keys:
            values[key] = _read_value(value, *keys[key])
            if values[key] is None:
                shown = "empty, or is not text" if keys[key][1].free_text else repr(value)
                raise BadInput(f"{sensor_called(name)}: {key} is {shown}. It must be {keys[key][1].wanted}.")
        elif key not in ("kind", "chip"):
            raise BadInput(f"{sensor_called(name)}: {_unknown('key', key, ['kind', *keys])}")
    for key in required_keys(meter_class):
        if key not in values:
            raise BadInput(f"{sensor_called(name)} has no {key}. It must be {keys[key][1].wanted}.")
    field_names = {key_name(field.name): field.name for field in fields(meter_class)}
    return meter_class(name, **{field_names[key]: value for key, value in values.items()})


def sensor_from_flag(text: str) -> Meter:
    """Reads `name=server,kind=ina226,shunt_ohms=0.1`."""
    entry = flag_pairs(text)
    meter_class = _meter_class(entry.get("name", Meter.default_name), entry)
    defaults = {
        name: key.flag_default for name, (_, key) in keys_of(meter_class).items() if key.flag_default is not None
    }
    name = entry.pop("name", meter_class.default_name)
    return parse_sensor(name, defaults | entry)


def flag_pairs(text: str) -> dict[str, Any]:
    """Free text, such as a command, goes on past a comma, up to a key of its kind that has not been given yet."""
    kind = re.search(r"(?:^|,)\s*(?:kind|chip)\s*=([^,]*)", text)
    keys = keys_of(_meter_class(Meter.default_name, {"kind": kind[1]} if kind else {}))
    entry: dict[str, str] = {}
    open_key = None
    for part in text.split(","):
        key, equals, value = part.partition("=")
        key = key.strip()
        if open_key and not (equals and key in ("name", "kind", *keys) and key not in entry):
            entry[open_key] += f",{part}"
        elif equals:
            entry[key], open_key = value, key if key in keys and keys[key][1].free_text else None
        else:
            raise BadInput(f"--sensor: cannot read {part!r}. Write KEY=VALUE, with commas between the pairs.")
    return {key: value.strip() for key, value in entry.items()}


def sensors_from_json(text: str) -> tuple[Meter, ...]:
    try:
        entries = json.loads(text)
    except json.JSONDecodeError:
        entries = None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BadInput("--sensors must be a JSON list of objects, each with a name and the keys of --sensor")
    return distinct(parse_sensor(entry.pop("name", None), entry) for entry in entries)


def distinct(sensors: Iterable[Meter]) -> tuple[Meter, ...]:
    sensors = tuple(sensors)
    if not sensors:
        raise BadInput("no sensor is given. Describe at least one.")
    for one, other in combinations(sensors, 2):
        if one.name == other.name:
            raise BadInput(f"{one} and {other} have the same name. Give each its own, as in name=server.")
        if one.device == other.device:
            raise BadInput(f"{one} and {other} are the same device. {sentence(one.if_duplicated)}")
    return sensors


def with_default(meter: Meter, key: str, value: int | None) -> Meter:
    """Applies a setting of the whole host to a meter that has this key, and no value of its own for it."""
    if value is None or key not in keys_of(type(meter)):
        return meter
    entry = {key: value} | meter.entry()
    return parse_sensor(entry.pop("name"), entry)


def required_keys(meter_class: type[Meter]) -> list[str]:
    return [key_name(field.name) for field in fields(meter_class)[1:] if field.default is MISSING]


def find_meter(kind: str, place: str) -> type[Meter]:
    if kind not in meters.kinds():
        raise BadInput(f"{place}: {_unknown('kind', kind, meters.kinds())}")
    try:
        return meters.find(kind)
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def _meter_class(name: str, entry: Mapping[Any, Any]) -> type[Meter]:
    """`chip` is another name for `kind`."""
    named = {str(entry[key]).strip().lower() for key in ("kind", "chip") if key in entry}
    if len(named) > 1:
        raise BadInput(
            f"{sensor_called(name)}: kind is {entry['kind']!r}, but chip is {entry['chip']!r}. Keep one of them."
        )
    return find_meter(named.pop() if named else meters.DEFAULT_KIND, sensor_called(name))


def _read_value(value: object, value_type: type, key: Key) -> int | float | str | None:
    """None if the key cannot have this value."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    text = str(value).strip()
    if key.choices:
        return text.lower() if text.lower() in key.choices else None
    if value_type is str:
        return text or None
    try:
        if value_type is int:
            number = int(text, 10 if text.lstrip("+-").replace("_", "").isdecimal() else 0)
        else:
            fraction = parse_quantity(text, PERCENT) if key.percent else None
            number = float(text if fraction is None else fraction)
        return number if math.isfinite(number) and key.low <= number <= key.high else None
    except (ValueError, OverflowError):
        return None


def _unknown(what: str, word: object, choices: list[str]) -> str:
    """Chips' names are all alike, so only a very near one is suggested."""
    return unknown(what, str(word), choices, cutoff=0.85)
