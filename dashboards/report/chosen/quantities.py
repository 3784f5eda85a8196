"""A metric in words, with its unit, and with where its numbers come from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ....testbed.results.formatting import energy_label, joule_unit
from ....testbed.results.metrics import Metric
from ....testbed.results.modelled import MODELLED, SIMULATED
from ....testbed.results.record import Manifest, Run, meter_label

_PREFIXED = ("J", "W", "s")
_UNITS = {"share": ("%", 100), "/s": ("", 1), "instruction": ("instructions", 1), "cycle": ("cycles", 1)}


@dataclass(frozen=True, eq=False)
class Quantity:
    metric: Metric
    words: str  # without the channel, such as "energy above idle per request"
    source: str  # `simulated`, `modelled` or the meter; empty for what needs no meter, such as bytes
    unit: str  # empty for a count or a ratio
    scale: float = 1  # how many of the unit make one of the metric's own

    @property
    def label(self) -> str:
        """Such as "energy above idle per request (mJ, simulated)"."""
        return bracketed(self.words, self.shown_unit, energy_label(self.source))

    @property
    def shown_unit(self) -> str:
        """Empty if the words have said it."""
        return "" if self.unit in self.words.split() else self.unit


def bracketed(words: str, *remarks: str) -> str:
    inside = ", ".join(filter(None, remarks))
    return f"{words} ({inside})" if inside and words else words or inside


def words_for(manifest: Manifest, metric: Metric) -> str:
    operation = manifest.description.operation
    for column in manifest.description.columns:
        if column.name == metric.name:
            return column.label.removeprefix(f"{metric.channel}: ") or column.name
    return {
        "net_joules": f"energy above idle per {operation}",
        "joules": f"total energy per {operation}",
        "watts": "mean power",
        "operations_per_second": f"{operation}s per second",
        "seconds": f"time per {operation}",
        "cpu_seconds": f"CPU time per {operation}",
        "cpu_percent": "CPU use",
    }.get(metric.name.removeprefix(f"{metric.channel}_"), metric.name)


def source_of(manifest: Manifest, metric: Metric, runs: Sequence[Run]) -> str:
    """That of the metric's channel alone, since a joined one may be real beside simulated ones."""
    if metric.modelled:
        return MODELLED
    if not metric.energy:  # an emulated device's time comes from a model too, but not its counts
        return SIMULATED if metric.drifts and any(run.modelled for run in runs) else ""
    if any(metric.channel in run.modelled for run in runs):
        return SIMULATED
    return meter_label({metric.channel: manifest.meters[metric.channel]})


def unit_for(unit: str, amounts: Iterable[float | None]) -> tuple[str, float]:
    """The one that suits these amounts, and how many of it make one `unit`."""
    if unit not in _PREFIXED:
        return _UNITS.get(unit, (unit, 1))
    joules, scale = joule_unit(amounts)
    return joules.removesuffix("J") + unit, scale
