"""Every workload and the campaigns that it ships, built in or from a plug-in, and the defaults among them."""

import inspect
from collections import Counter
from pathlib import Path
from typing import Any

from ..power.plugins import Offer, Registry, Unusable, installed
from .base import Workload

GROUP = "gatewatt.workloads"
DEFAULT_WORKLOAD = "web"  # of a campaign file that names none
STARTERS = Path(__file__).with_name("starters")  # the first campaigns that `init` writes
NULL_CAMPAIGN = "known-loads"  # which `doctor --null` runs
_FIRST = ("web", "telemetry", "handshake", "primitive", "idle", "pulses")  # entry points keep no order


def _offers() -> list[Offer]:
    return sorted(
        installed(GROUP),
        key=lambda offer: _FIRST.index(offer.name) if offer.is_built_in and offer.name in _FIRST else len(_FIRST),
    )


def _accept(offer: Offer, found: Any) -> Workload:
    if not (isinstance(found, type) and issubclass(found, Workload)):
        raise Unusable(f"{offer.target} is not a subclass of gatewatt.api.Workload")
    if inspect.isabstract(found):
        raise Unusable(f"{offer.target} lacks the method {', '.join(sorted(found.__abstractmethods__))}")
    workload = found()
    if getattr(workload, "name", None) != offer.name:
        raise Unusable(f'{offer.target} must have `name = "{offer.name}"`, the name of its entry point')
    # Some commands ask these of every workload. A fault in one must show here, where it stops nothing else.
    _ = workload.describe().column_names, [path.stem for path in workload.campaigns()]
    _ = [program.package for needed in workload.programs(None).values() for program in needed]
    return workload


WORKLOADS = Registry("workload", _offers, _accept)


def campaigns() -> dict[str, Path]:
    """By name. A plug-in's campaign whose name is taken is named WORKLOAD/NAME."""
    shipped = [(name, path) for name, workload in WORKLOADS.items() for path in workload.campaigns()]
    counts = Counter(path.stem.lower() for _, path in shipped)
    named = {}
    for workload, path in sorted(shipped, key=lambda each: each[1].name):
        name, offer = path.stem.lower(), WORKLOADS.offer(workload)
        named[name if counts[name] == 1 or (offer and offer.is_built_in) else f"{workload}/{name}"] = path
    return named
