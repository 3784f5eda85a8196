"""All that one configuration would cost in the deployment, and what of it lies beyond the measurements."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....workloads.advice import Configuration
from .. import statistics
from ..cells import rates
from ..detection import NetEnergy, Sample, net_energy
from ..pairs import Rounds, mean_by_round
from ..record import Run
from ..statistics import Estimate
from . import day
from .conditions import CellReader
from .needs import FLASH, LATENCY, LIFE, RAM, Figures
from .operation import BYTES, BYTES_DOWN, BYTES_UP, RADIO, Operation, Operations
from .pricing import Price, price
from .use import DAY_SECONDS, Use

# The ways in which advice may lie beyond what was measured.
SIZE, INTERVAL, BACK_TO_BACK, PINGS, CONCURRENCY = "size", "interval", "back to back", "pings", "concurrency"

_SAME_INTERVAL = 0.05


@dataclass(frozen=True)
class Choice:
    configuration: Configuration
    run: Run  # one of those that it rests on
    price: Price
    operation: Operation
    net: NetEnergy  # for an operation, by the meters of the spared sides together
    sides: Mapping[str, NetEnergy]  # by channel
    cost: NetEnergy  # which ranks it: `net`, and the radio if the user named one
    costs: Rounds  # the same in each round
    budget: day.Budget
    batteries: Mapping[str, day.Battery]  # by channel, each with a battery of its own
    megabytes: Mapping[str, Estimate | None]  # a month: up, down, and in all
    latency_seconds: Estimate | None
    figures: Figures
    beyond: Sequence[str]
    most_per_day: float  # the operations that the bench could keep up
    rank: int | None = None  # None under the detection limit
    tied: bool | None = None  # with the first; None without a rank, or without repeats to tell by


@dataclass(frozen=True)
class Appraiser:
    reader: CellReader
    operations: Operations
    use: Use
    idle_watts: Mapping[str, Estimate]  # by spared channel
    stage: int | None

    def appraise(self, configuration: Configuration, runs: Sequence[Run], size: int | None) -> Choice:
        use, channels, cells = self.use, list(self.idle_watts), defaultdict(list)
        for run in runs:
            cells[self.reader.size(run.cell) or 0].append(run)
        operations = {measured: self.operations.of(cell) for measured, cell in cells.items()}
        priced = price({measured: each.repeats for measured, each in operations.items()}, size or 0, channels)
        nearest = min(cells, key=lambda measured: abs(measured - (size or 0)))

        def mean(name: str) -> Estimate | None:
            values = priced.values(name)
            return statistics.mean(values, self.stage).through(lambda each: max(0, each)) if values else None

        def counted(names: Sequence[str]) -> list[Sample]:
            on_device = use.radio and (len(channels) == 1 or "client" in names)
            return priced.of([*names, RADIO] if on_device else names)

        net, cost, latency = self._net(priced.of(channels)), self._net(counted(channels)), mean(LATENCY)
        batteries = {name: day.battery(self.idle_watts[name], self._net(counted([name])), use) for name in channels}
        lives = [each.least_days for each in batteries.values() if each.least_days is not None]
        memory = {name: max(priced.values(name), default=None) for name in (FLASH, RAM)}
        traffic = {"up": BYTES_UP, "down": BYTES_DOWN, "all": BYTES}
        return Choice(
            configuration=configuration,
            run=cells[nearest][0],
            price=priced,
            operation=operations[nearest],
            net=net,
            sides={name: self._net(priced.of([name])) for name in channels},
            cost=cost,
            costs=mean_by_round(cells[nearest], [sample.joules for sample in counted(channels)]),
            budget=day.budget(self.idle_watts, net, mean(RADIO), cost, use),
            batteries=batteries,
            megabytes={way: day.megabytes_a_month(mean(name), use) for way, name in traffic.items()},
            latency_seconds=latency,
            figures={LATENCY: latency and latency.value, LIFE: min(lives, default=None), **memory},
            beyond=self._beyond(runs[0], priced, operations[nearest]),
            most_per_day=self._most_per_day(runs, latency),
        )

    def _beyond(self, run: Run, priced: Price, operation: Operation) -> list[str]:
        advisor, use = self.reader.advisor, self.use
        # A battery's days rest on the pace, whether an interval or a count gave it.
        spaced = bool(use.spaced or use.battery_joules or use.life_days or use.radio or advisor.pace_factors)
        measured = advisor.interval_seconds(run.cell)
        near = math.isclose(measured, use.interval_seconds, rel_tol=_SAME_INTERVAL)
        marks = {
            SIZE: priced.basis not in ("measured", "interpolated"),
            BACK_TO_BACK: spaced and not measured,
            INTERVAL: spaced and measured and not near,
            PINGS: operation.ping_modelled,
            CONCURRENCY: spaced and self.reader.concurrency(run.cell) > 1,
        }
        return [mark for mark, applies in marks.items() if applies]

    def _most_per_day(self, runs: Sequence[Run], latency: Estimate | None) -> float:
        """A paced run shows only its pace, and not what the bench could do."""
        if not self.reader.advisor.interval_seconds(runs[0].cell):
            return DAY_SECONDS * max(rates(runs))
        return DAY_SECONDS / latency.value if latency and latency.value else math.inf

    def _net(self, repeats: Sequence[Sample]) -> NetEnergy:
        net = net_energy(repeats, self.stage)
        assert net
        return net
