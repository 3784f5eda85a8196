"""What one cell has of one metric: a mean or a ratio with its interval, a bound, or a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....power.errors import BadInput
from ....testbed.results import statistics
from ....testbed.results.cells import first_stage, good, net_of
from ....testbed.results.detection import distinguishable
from ....testbed.results.metrics import Metric
from ....testbed.results.modelled import of_one_model
from ....testbed.results.pairs import ratio_between
from ....testbed.results.record import Manifest, Run
from ....testbed.results.statistics import Estimate
from .selection import Entry

FAILED, NO_VALUE, NO_RATIO, NOT_DETECTED = "failed", "no value", "no ratio", "not detected"


@dataclass(frozen=True)
class Amount:
    """It has one of an estimate, a limit and a gap."""

    estimate: Estimate | None = None
    limit: float | None = None  # the detection limit, which the energy is under
    gap: str = ""
    is_baseline: bool = False
    unresolved: bool = False  # a ratio that seems to differ from 1, though by less than the meter can detect

    @property
    def extent(self) -> float | None:
        return self.estimate.value if self.estimate else self.limit

    @property
    def lacks_interval(self) -> bool:
        return bool(self.estimate and self.estimate.low is None and not self.is_baseline)

    def scaled(self, scale: float) -> "Amount":
        estimate = self.estimate and self.estimate.through(lambda each: each * scale)
        return replace(self, estimate=estimate, limit=self.limit and self.limit * scale)


def mean_of(manifest: Manifest, runs: Sequence[Run], metric: Metric) -> Amount:
    if not (kept := good(runs)):
        return Amount(gap=FAILED)
    if metric.energy == "net" and (net := net_of(manifest, kept, metric.channel)):
        return (
            Amount(net.estimate) if net.detected else Amount(limit=net.bound) if net.bound else Amount(gap=NOT_DETECTED)
        )
    values = metric.measure(kept)
    return Amount(statistics.mean(values, first_stage(manifest))) if values else Amount(gap=NO_VALUE)


def ratio_of(manifest: Manifest, entry: Entry, metric: Metric, among: int) -> Amount:
    """As `compare --between` gives it, for one of `among` ratios whose intervals hold together."""
    sides = good(entry.runs), good(entry.baseline)
    if not sides[0]:
        return Amount(gap=FAILED)
    if metric.energy and not of_one_model(sides, metric.channel):
        raise BadInput(
            f"--baseline: the {metric.channel} is an emulated microcontroller on one side only, and the two energies "
            "come from unrelated models. Choose another --channel, --metric or --baseline."
        )
    nets = [net for side in sides if metric.energy == "net" and (net := net_of(manifest, side, metric.channel))]
    if not all(net.detected for net in nets):
        return Amount(gap=NO_RATIO)
    if not (ratio := ratio_between(manifest, entry.runs, entry.baseline, metric.measure, among)):
        return Amount(gap=NO_RATIO)
    if entry.runs is entry.baseline:
        return Amount(Estimate(1), is_baseline=True)
    return Amount(ratio, unresolved=bool(nets) and ratio.outside(1, 1) and not distinguishable(*nets))
