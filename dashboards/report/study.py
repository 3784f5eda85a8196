"""What a report is handed: a campaign's tables, and the words that describe it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...power import meters
from ...testbed.results.advice.contests import reader_of
from ...testbed.results.comparer import Comparer
from ...testbed.results.formatting import Row, energy_label, listed
from ...testbed.results.rows import own_name
from ...testbed.results.standings import Standings
from ...testbed.results.statistics import in_block
from ...workloads.bench import ROLES
from ...workloads.description import Description


@dataclass(frozen=True)
class Study:
    name: str
    workload: str
    description: Description
    meter: str
    channels: Sequence[str]
    factors: Mapping[str, Sequence[Any]]
    planned_runs: int
    cells: Sequence[Row]  # as in cells.csv, but for what is under its detection limit: see `formatting.withheld`
    raw_cells: Sequence[Row]  # as in cells.csv
    runs: Sequence[Row]  # as in runs.csv
    provenance: Mapping[str, Mapping[str, Any]]  # heading: facts
    comparer: Comparer  # says how sure a difference between two cells is
    analyses: Mapping[str, Any] = field(default_factory=dict)  # what was computed for the sections, by name
    shared_cores: bool = False
    link_mbits: Sequence[int] = ()  # the speeds that the runs recorded
    generic_figures: bool = True
    real_meters: Mapping[str, str] = field(default_factory=dict)  # the kind of each channel that is not simulated
    blocks: int = 0  # the benches or days that it was merged from
    damaged: Mapping[str, str] = field(default_factory=dict)  # the runs whose records cannot be used, and why
    unread: Sequence[str] = ()  # what is missing from the report because a raw file is, in sentences
    devices: Mapping[str, str] = field(default_factory=dict)  # what a channel powers, where its name does not say

    @property
    def standings(self) -> Standings:
        return self.analyses["standings"]

    def subject(self, channel: str) -> str:
        """What spends a channel's energy, for a sentence."""
        return (
            f"the {self.devices.get(channel) or (channel if channel in ROLES else f'device on the meter “{channel}”')}"
        )

    @property
    def simulated(self) -> bool:
        return self.meter == "simulated"

    @property
    def simulated_channels(self) -> list[str]:
        return [name for name in self.channels if name not in self.real_meters]

    @property
    def simulated_from(self) -> str:
        """A channel that has energy and no samples is an emulated device's."""
        counts = [run.get(f"{name}_samples") for run in self.runs if run["status"] == "ok" for name in self.channels]
        sources = {
            "CPU time and traffic": any(counts) or 0 not in counts,
            "the work of an emulated device": 0 in counts,
        }
        return ", and from ".join(words for words, used in sources.items() if used)

    def is_emulated(self, cell: Row) -> bool:
        """Whether an emulated device ran it, whose time is a model's too."""
        return any(0 in self.repeats(cell, f"{name}_samples") for name in self.simulated_channels)

    @property
    def time_note(self) -> str:
        """For the end of a heading over times or rates. It is empty where they all come from a clock."""
        emulated = [self.is_emulated(cell) for cell in self.cells if cell["runs"]]
        return "" if not any(emulated) else " (simulated)" if all(emulated) else " (simulated for emulated devices)"

    @property
    def operation(self) -> str:
        return self.description.operation

    @property
    def baseline(self) -> tuple[str, Any] | None:
        return self.description.baseline

    @property
    def loaded(self) -> bool:
        """False for a workload that has nothing above idle and no throughput."""
        return self.description.has_load

    def format_value(self, factor: str, value: Any) -> str:
        return self.description.format_value(factor, value)

    def format_cell(self, cell: Row, factors: Sequence[str] | None = None) -> str:
        return self.description.format_cell(cell, factors)

    def repeats(self, cell: Row, column: str) -> list[Any]:
        """The values that a column of runs.csv has in one cell's good runs."""
        block = own_name("block", self.factors)
        found = ((run.get(column), run.get(block)) for run in self._good_runs[self._key(cell)])
        return [
            in_block(each, of) if of and type(each) in (int, float) else each for each, of in found if each is not None
        ]

    @cached_property
    def _good_runs(self) -> Mapping[tuple[Any, ...], list[Row]]:
        found = defaultdict(list)
        for run in self.runs:
            if run["status"] == "ok":
                found[self._key(run)].append(run)
        return found

    def _key(self, row: Row) -> tuple[Any, ...]:
        return tuple(row[name] for name in self.factors)

    @property
    def energy_label(self) -> str:
        return energy_label(self.meter)

    @property
    def meter_notice(self) -> str:
        return meters.notice("+".join([self.meter, *self.real_meters.values()]))

    @property
    def varied(self) -> list[str]:
        return [name for name, values in self.factors.items() if len(values) > 1]

    @cached_property
    def choices(self) -> list[str]:
        """The varied factors that a designer chooses. The others are circumstances."""
        reader = reader_of(self.comparer.manifest)
        return [name for name in self.varied if name in reader.advisor.reads or reader.kind(name) == "choice"]

    @property
    def compared(self) -> str:
        """The factors that vary, in words, such as "server (nginx and apache)"."""
        values = ([self.format_value(name, each) for each in self._measured_values(name)] for name in self.varied)
        parts = [f"{name.replace('_', ' ')} ({listed(each)})" for name, each in zip(self.varied, values, strict=True)]
        return listed(parts, len(parts)) if parts else ""

    def _measured_values(self, name: str) -> list[Any]:
        """Without those that the bench lacked. A cell may hold what a value resolved to, so then all are given."""
        asked, measured = self.factors[name], {cell[name] for cell in self.cells} - {None}
        if measured and measured <= set(asked):
            return [value for value in asked if value in measured]
        return list(asked)

    @property
    def fixed(self) -> str:
        """The factors that do not vary, in words. They come from the cells, where a default may have been resolved."""
        shown = {}
        for name in (name for name in self.factors if name not in self.varied):
            factor, values = self.description.factor(name), {cell[name] for cell in self.cells} - {None}
            if len(values) == 1 and not (factor.minor and values == {factor.default}):
                shown[name] = values.pop()
        return self.format_cell(shown)

    @property
    def leading_factor(self) -> str:
        """The one that colours are given to."""
        return next((name for name in (*(self.baseline or ())[:1], *self.varied) if name in self.varied), "")

    @property
    def repeated(self) -> bool:
        return any(cell["runs"] > 1 for cell in self.cells)

    @property
    def whiskers(self) -> str:
        """For a figure's caption."""
        return "Whiskers are 95% intervals." if self.repeated else "Single runs, so there are no intervals."

    @property
    def unrested_runs(self) -> list[Row]:
        return [run for run in self.runs if run["rested"] is False and run["status"] == "ok"]

    @property
    def failed_runs(self) -> list[Row]:
        return [run for run in self.runs if run["status"] != "ok"]
