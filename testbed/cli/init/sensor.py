"""A meter as the user names it, made into an inventory entry. Each kind's own file says what it needs."""

import inspect
import re
from dataclasses import dataclass

import yaml

from ....power.errors import BadInput
from ....power.meter import Meter, keys_of
from ....power.sensors import find_meter, flag_pairs, parse_sensor

_ON_THIS_MACHINE = {"url", "port", "driver"}  # the keys of an instrument, which need not burden a measured board


@dataclass(frozen=True)
class Sensor:
    entry: dict[str, str]
    meter: Meter
    assumed: tuple[str, ...]  # the keys that the user did not give

    @property
    def is_instrument(self) -> bool:
        return not _ON_THIS_MACHINE.isdisjoint(self.entry)

    @property
    def about(self) -> list[str]:
        return [line for line in manual(type(self.meter)).splitlines() if line and "{kind:" not in line]


def manual(meter_class: type[Meter]) -> str:
    """Its file's docstring, or its own where that shows an entry, as it must if the file holds several meters."""
    own = inspect.cleandoc(meter_class.__doc__ or "")
    return own if "{kind:" in own else inspect.getdoc(inspect.getmodule(meter_class)) or ""


def example(meter_class: type[Meter]) -> dict[str, str]:
    """The entry that its manual shows, less the kind."""
    found = re.search(r"\{kind:.*\}", manual(meter_class))
    entry = yaml.load(found[0], yaml.BaseLoader) if found else {}
    return {key: value for key, value in entry.items() if key != "kind"}


def usual_values(meter_class: type[Meter]) -> dict[str, str]:
    """Only of keys that cannot be wrong unnoticed, such as an address. A shunt or a voltage is never guessed."""
    keys = keys_of(meter_class)
    usual = {key for key, (_, rule) in keys.items() if rule.flag_default is not None}
    return {key: value for key, value in example(meter_class).items() if key in usual}


def read_sensor(role: str, text: str) -> Sensor:
    """From `KIND,KEY=VALUE`, or the `kind=KIND,KEY=VALUE` of `--sensor`."""
    given = flag_pairs(text if "=" in text.partition(",")[0] else f"kind={text}")
    kind = given.pop("kind", None) or given.pop("chip", "")
    meter_class = find_meter(kind.lower(), "--meter")
    if "password" in given or re.match(r"[^/]*(//)?[^/]*@", given.get("url", "")):
        raise BadInput("--meter: a password would stay in your shell's history. Give password_file=FILE instead.")
    usual = usual_values(meter_class)
    entry = {"kind": kind.lower()} | usual | given
    try:
        return Sensor(entry, parse_sensor(role, entry), tuple(key for key in usual if key not in given))
    except BadInput as error:
        keys = "".join(f",{key}={value}" for key, value in example(meter_class).items())
        raise BadInput(f"--meter: {str(error).rstrip('.')}. It looks like this: --meter '{kind}{keys}'") from None
