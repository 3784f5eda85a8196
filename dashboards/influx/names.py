"""What a factor or a column is called in InfluxDB.

InfluxDB 3 refuses a whole write if a name is a tag in one point of a measurement and a field in another, and every
version refuses a field that changes its type. Users and plug-ins choose names freely, so here the name alone decides
what it holds: those in fields.toml and those that end in their type are fields, and all others are tags.
"""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ...workloads.description import OWN_PREFIX
from .lines import Value

Fields = Mapping[str, Value | None]

OWN_TAGS = ("bench", "campaign", "campaign_id", "meter", "channel", "cell", "status")
CONNECTION_TAGS = ("capture", "tls_version", "cipher_suite")
_RESERVED = {*OWN_TAGS, *CONNECTION_TAGS, "time", "run", "repeat", "operations", "seconds", "frames", "bytes"}
_TYPES = ("number", "text", "boolean")
_FACTOR_PREFIX = "factor_"
_MAX_CHARACTERS = 200  # so that a line does not cut a type off its name

_LISTS = tomllib.loads(Path(__file__).with_name("fields.toml").read_text())


def factor_tags(measurement: str, cell: Fields) -> dict[str, Value | None]:
    return {factor_tag(measurement, name, cell): value for name, value in cell.items()}


def factor_tag(measurement: str, name: str, factors: Mapping[str, object]) -> str:
    tag = name[:_MAX_CHARACTERS]
    if tag in _RESERVED or tag[:1] in ("", "_") or _type_of(measurement, tag):
        tag = _FACTOR_PREFIX + tag.replace(".", "_")
        while tag in factors:
            tag = _FACTOR_PREFIX + tag
    return tag


def typed_fields(measurement: str, columns: Fields) -> dict[str, Value | None]:
    named = ((name[:_MAX_CHARACTERS], value) for name, value in columns.items() if value is not None)
    return {_field(measurement, name, type(value)): value for name, value in named}


@lru_cache(maxsize=4096)
def _field(measurement: str, name: str, of: type) -> str:
    kind = "boolean" if issubclass(of, bool) else "text" if issubclass(of, str) else "number"
    fitting = (each for each in (name, OWN_PREFIX + name) if _type_of(measurement, each) == kind)
    return next(fitting, f"{name}.{kind}")


@lru_cache(maxsize=4096)
def _type_of(measurement: str, name: str) -> str | None:
    """None for a tag."""
    _, dot, ending = name.rpartition(".")
    if dot and ending in _TYPES:
        return ending
    if name.startswith(_FACTOR_PREFIX):
        return None
    lists = _LISTS[measurement]
    if name.endswith(tuple(lists.get("number_endings", "").split())):
        return "number"
    spellings = {name, name.removeprefix(OWN_PREFIX)}
    return next((kind for kind in _TYPES if spellings.intersection(lists.get(kind, "").split())), None)
