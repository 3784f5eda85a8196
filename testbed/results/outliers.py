"""The runs that lie far from the other repeats of their cell. They are marked, and never left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from . import statistics
from .record import Manifest, Run


@dataclass(frozen=True)
class Outlier:
    run: str
    channel: str
    net: bool
    times: float  # its energy for an operation, over the median of its cell


def outliers(manifest: Manifest, runs: Sequence[Run], *, first_rule: bool = False) -> list[Outlier]:
    """Of one cell's good runs. Older tables counted by the `first_rule`: total energy alone, among five or more."""
    fewest = statistics.MANY_FOR_OUTLIERS if first_rule else statistics.FEWEST_FOR_OUTLIERS
    return [
        each
        for channel in manifest.meters
        for net in ((False,) if first_rule else (True, False))
        for each in _on_channel(runs, channel, fewest, net=net)
    ]


def _on_channel(runs: Sequence[Run], channel: str, fewest: int, *, net: bool) -> Iterator[Outlier]:
    found = []
    for run in runs:
        result = run.channels.get(channel)
        if result and run.operations and (joules := result.net_joules if net else result.joules) is not None:
            limit = (result.detection_limit_joules or 0) if net else 0
            found.append((run.id, joules / run.operations, limit / run.operations))
    values = [joules for _, joules, _ in found]
    if len(values) < fewest or (centre := median(values)) <= 0:
        return
    for (name, joules, limit), marked in zip(found, statistics.outliers(values), strict=True):
        if marked and abs(joules - centre) > limit:  # or else it is only the idle's noise
            yield Outlier(name, channel, net, joules / centre)
