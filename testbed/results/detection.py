"""A cell's energy above idle, with its interval, and the detection limit under which it is only noise."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from . import statistics
from .record import Run

# In standard errors of a measurement of nothing: 5% false alarms, and 5% of loads of this size missed (Currie, 1968).
LIMIT_ERRORS = 3.29


@dataclass(frozen=True)
class NetEnergy:
    """Joules above idle for one operation."""

    estimate: statistics.Estimate
    detection_limit: float | None  # None for runs of method 1, unless they show that they are noise
    resolution: float = 0  # the meter's, under which no repeats bring the limit

    @property
    def detected(self) -> bool:
        return self.estimate.value > (self.detection_limit or 0)

    @property
    def bound(self) -> float | None:
        """The limit, if the energy is under it."""
        return None if self.detected else self.detection_limit or 0.0

    @property
    def most(self) -> float:
        """An upper bound, which holds even under the detection limit."""
        return max(self.estimate.value, self.estimate.high or 0, self.bound or 0)

    @property
    def negative(self) -> bool:
        """Further under zero than its interval is wide, which is a fault in the measurement and no noise."""
        low, high = self.estimate.low, self.estimate.high
        return low is not None and high is not None and high < min(0, low - high)

    def times(self, factor: float) -> "NetEnergy":
        limit = self.detection_limit and self.detection_limit * factor
        return NetEnergy(self.estimate.through(lambda joules: joules * factor), limit, self.resolution * factor)


@dataclass(frozen=True)
class Sample:
    """One run's joules above idle for an operation, with the uncertainty from its idle and its meter."""

    joules: float
    uncertainty: float | None = None  # a standard error
    resolution: float | None = None  # which repeats do not shrink
    undetected: float = 0  # the summed detection limits of its undetected parts


def samples(runs: Sequence[Run], channel: str) -> list[Sample]:
    found = []
    for run in runs:
        result = run.channels.get(channel)
        if result and result.net_joules is not None and run.operations:
            errors = (result.net_uncertainty_joules, result.resolution_joules)
            uncertainty, resolution = (None if joules is None else joules / run.operations for joules in errors)
            joules = statistics.in_block(result.net_joules / run.operations, run.block)
            found.append(Sample(joules, uncertainty, resolution))
    return found


def net_energy(repeats: Sequence[Sample], first_stage: int | None = None) -> NetEnergy | None:
    """The interval is that of the repeats, but never narrower than the idle's noise and the meter's step allow."""
    if not repeats:
        return None
    values = [sample.joules for sample in repeats]
    variances = [sample.uncertainty**2 for sample in repeats if sample.uncertainty is not None]
    error = math.sqrt(fmean(variances) / len(repeats)) if variances else 0
    resolution = max(sample.resolution or 0 for sample in repeats)
    estimate = statistics.mean(values, first_stage).widened(max(statistics.NORMAL_QUANTILE * error, resolution))
    limit = max(LIMIT_ERRORS * error, resolution) if variances else None
    # Energy above idle cannot be negative, so such a run reveals noise that the idle windows missed.
    if min(values) <= 0 and not estimate.within(0, math.inf):
        limit = max(limit or 0, *(abs(end) for end in (estimate.value, estimate.low, estimate.high) if end is not None))
    if not (undetected := max(sample.undetected for sample in repeats)):
        return NetEnergy(estimate, limit, resolution)
    limit = max(limit or 0, undetected)
    return NetEnergy(estimate.widened(undetected) if estimate.value > limit else estimate, limit, resolution)


def as_terms(repeats: Sequence[Sample], first_stage: int | None = None) -> list[Sample]:
    """One cell's repeats, ready to be added to others. If it is under its limit, a sum may be wrong by that much."""
    net = net_energy(repeats, first_stage)
    return [replace(sample, undetected=(net and net.bound) or 0) for sample in repeats]


def weighted_sum(terms: Iterable[tuple[float, Sample]]) -> Sample:
    """Noise adds in quadrature, and systematic errors add linearly."""
    terms = list(terms)
    noises = [weight * term.uncertainty for weight, term in terms if term.uncertainty is not None]
    block = next((statistics.block_of(term.joules) for _, term in terms), "")
    return Sample(
        statistics.in_block(sum(weight * term.joules for weight, term in terms), block),
        math.hypot(*noises) if noises else None,
        sum(abs(weight) * (term.resolution or 0) for weight, term in terms),
        sum(abs(weight) * term.undetected for weight, term in terms),
    )


def together(runs: Sequence[Run], channels: Sequence[str], first_stage: int | None = None) -> list[Sample]:
    """Several channels' sum in each of one cell's runs, which preserves their correlation."""
    whole = [run for run in runs if all(samples([run], channel) for channel in channels)]
    sides = [as_terms(samples(whole, channel), first_stage) for channel in channels]
    return [weighted_sum((1, term) for term in terms) for terms in zip(*sides, strict=True)]


def distinguishable(first: NetEnergy, second: NetEnergy) -> bool:
    """Whether their difference is itself above the detection limit."""
    limit = math.hypot(first.detection_limit or 0, second.detection_limit or 0)
    return abs(first.estimate.value - second.estimate.value) > limit


def remedy(nets: Iterable[NetEnergy | None]) -> str:
    """How to resolve those of these energies that are under their limits."""
    too_fine = [net.resolution > max(0, net.estimate.value) for net in nets if net and not net.detected]
    longer = "To resolve it, measure more operations in each run (raise min_seconds), or raise repeats"
    finer = "under the meter's resolution, so longer runs and more repeats will not help. That takes a finer meter"
    if not any(too_fine):
        return longer
    return f"It is {finer}" if all(too_fine) else f"{longer}. In some cases, though, it is {finer}"
