"""The link as a condition: it is shaped for each run, tried before the workload starts, and judged afterwards."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ....workloads.bench import Bench
from ....workloads.description import quantity
from ....workloads.failures import RunFailed, TooSlow
from ....workloads.link import PERFECT
from ....workloads.protocol import Forecast, Impossible
from ....workloads.shaper import Shaper
from ....workloads.values import Value
from ..base import Condition, Values
from .factors import FACTORS, link_of
from .seen import COLUMNS, ECHOES, Seen

if TYPE_CHECKING:
    from ....dashboards.report.section import Section
    from ....dashboards.report.study import Study
    from ...results.record import Run

_TRIALS = 3  # they come before the workload, so making one again cannot choose among its runs
_SETTING_UP_SECONDS, _TRIAL_BYTES = 0.3, 15_000
_OTHER_ROUND_TRIPS = 25  # of a run's trial, warm-up and probe


class LinkCondition(Condition):
    name = "link"
    factors = FACTORS
    columns = COLUMNS

    def forecast(self, values: Values, forecast: Forecast) -> Forecast:
        link = link_of(values)
        round_trips = max(1, forecast.batch_round_trips)
        # As if nothing were lost, and all went the quicker way: a cell is left out only if it cannot be in time.
        quicker = max(link.down_bits_per_second, link.up_bits_per_second)
        least = round_trips * link.rtt_seconds + (8 * forecast.batch_wire_bytes / quicker if quicker else 0)
        if least >= forecast.deadline_seconds:
            longer = "" if forecast.deadline_seconds == Forecast.deadline_seconds else ", or a longer deadline"
            raise Impossible(
                f"with {_in_words(values)}, the link is too slow for the load's deadline of "
                f"{forecast.deadline_seconds:g} s; choose a faster link or a smaller load{longer}"
            )
        if least > forecast.paced_seconds > 0:
            raise Impossible(
                f"with {_in_words(values)}, the link is too slow for the cell's rate; "
                "lower it or lengthen its interval, or choose a faster link"
            )
        added = link.seconds(round_trips, forecast.batch_wire_bytes)
        others = _SETTING_UP_SECONDS + link.seconds(_OTHER_ROUND_TRIPS, _TRIAL_BYTES)
        batch_seconds = forecast.batch_seconds + max(0, added - forecast.paced_seconds)
        return replace(forecast, batch_seconds=batch_seconds, run_seconds=forecast.run_seconds + others)

    def missing_requirements(self, bench: Bench, cells: Sequence[Values]) -> list[str]:
        if not bench.shaper:
            return [
                f"the link of {bench.name} cannot be impaired: delay, loss and bandwidth need a server and a client "
                "on two hosts, both of which gatewatt can log in to. Leave the link's factors out."
            ]
        links = list(map(link_of, cells))
        most = max(max(link.down_bits_per_second, link.up_bits_per_second) for link in links)
        if bench.link_mbits and most > 1e6 * bench.link_mbits:
            return [
                f"bandwidth {quantity(most, 'bit/s')} is over this bench's own {bench.link_mbits} Mbit/s. Lower it."
            ]
        return bench.shaper.lacking()

    @contextmanager
    def apply(self, bench: Bench, values: Values, seed: int, folder: Path) -> Iterator[Bench]:
        """A cell that adds nothing takes the same path, so that only the factor differs between cells."""
        assert bench.shaper
        seen = Seen(link_of(values), bare=bench.shaper.trial(PERFECT, ECHOES))
        with bench.shaper.shaping(seen.asked, seed) as counts:
            seen = _tried(bench.shaper, seen, folder)
            yield replace(bench, link=seen.asked)
        (seen := replace(seen, counts=counts)).write(folder)
        if fault := seen.delay_fault():
            raise TooSlow(fault)
        if fault := seen.loss_fault():
            raise RunFailed(fault)

    def results(self, values: Values, folder: Path, run: "Run") -> Mapping[str, Value | None]:
        if (seen := Seen.read(folder)).asked != link_of(values):
            raise RunFailed("its link was not the cell's")
        return seen.results()

    def sections(self, study: "Study") -> Iterable["Section"]:
        from .report import section

        return [section(study)]


def _tried(shaper: Shaper, seen: Seen, folder: Path) -> Seen:
    fault = None
    for _ in range(_TRIALS):
        (seen := replace(seen, trial=shaper.trial(seen.asked, ECHOES))).write(folder)
        if not (fault := next(seen.trial_faults(), None)):
            return seen
    raise TooSlow(fault)


def _in_words(values: Values) -> str:
    named = (factor for factor in FACTORS if values[factor.name] != factor.default)
    return " and ".join(f"{each.name} {each.describe(None).format(values[each.name])}" for each in named)
