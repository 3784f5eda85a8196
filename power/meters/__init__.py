"""Every kind of meter, built in or from a plug-in. Each one's docstring shows its inventory entry."""

import inspect
import json
import pkgutil
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..meter import Meter, keys_of
from ..plugins import Offer, Registry, Unusable, installed

GROUP = "gatewatt.meters"
DEFAULT_KIND = "ina219"
# Nothing is installed on a meter's host. It is sent this file in place of the entry points.
OFFERS_FILE = "offers.json"
_NOT_METERS = ("none", "simulated", "modelled", "log")  # results use these words where a kind would stand


def _offers() -> list[Offer]:
    if (sent := Path(__file__).with_name(OFFERS_FILE)).exists():
        return [Offer(**each) for each in json.loads(sent.read_text())]
    if __name__ == "power.meters":  # the folder was copied to a board by hand
        return [Offer(name, f"{__name__}.{name}:{name.title()}") for _, name, _ in pkgutil.iter_modules(__path__)]
    return installed(GROUP)


def _accept(offer: Offer, found: Any) -> type[Meter]:
    if not (isinstance(found, type) and issubclass(found, Meter)):
        raise Unusable(f"{offer.target} is not a subclass of gatewatt.api.Meter")
    if inspect.isabstract(found):
        raise Unusable(f"{offer.target} lacks the method {', '.join(sorted(found.__abstractmethods__))}")
    if found.kind != offer.name:
        raise Unusable(f'{offer.target} must have `kind = "{offer.name}"`, the name of its entry point')
    if inspect.get_annotations(found) and "__dataclass_fields__" not in vars(found):
        raise Unusable(f"{offer.target} needs `@dataclass(frozen=True)` for its keys")
    if taken := {"kind", "chip"}.intersection(field.name for field in fields(found)):
        raise Unusable(f"{offer.target} cannot have a key named {taken.pop()}")
    keys_of(found)
    return found


METERS = Registry("meter", _offers, _accept, _NOT_METERS)


def kinds() -> list[str]:
    return METERS.names()


def find(kind: str) -> type[Meter]:
    """Imports no other meter, so each may need a library of its own."""
    return METERS.find(kind)


def label(joined: str) -> str:
    """For a caption, from kinds joined by +. Stored results may name a meter that is not installed, or `simulated`."""
    known = {"log": "joined log", "none": "no meter"}  # alone, one would pass for a logarithm and the other for zero
    return "+".join((kind in METERS and find(kind).label) or known.get(kind, kind) for kind in joined.split("+"))


def notice(joined: str) -> str:
    return " ".join(dict.fromkeys(filter(None, (find(kind).notice for kind in joined.split("+") if kind in METERS))))
