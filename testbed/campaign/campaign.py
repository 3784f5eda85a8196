"""A campaign: a workload, its cells, and how to measure them."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ...power.wording import counted
from ...workloads.base import Workload
from ...workloads.bench import Bench
from ...workloads.description import Description
from ...workloads.link import Link
from ...workloads.protocol import Forecast, Impossible, Load
from ...workloads.values import Cell, Reader, Value, choice, count, seconds, share
from ..bench.virtual.untidy import read_untidy
from ..conditions.chosen import Conditions
from ..results.record import CampaignRecord, Run
from .deciding import OFF, read_until_decided

MAX_RUNS = 1_000_000

Choices = dict[str, list[Value]]  # factor: values


@dataclass(frozen=True)
class Settings:
    repeats: int = 5
    seed: int = 1
    min_seconds: float = 1.0
    rest_seconds: float = 1.0
    max_rest_seconds: float = 10.0
    precision: float = 0.0  # none
    max_repeats: int = 30
    reference_every: int = 50
    retries: int = 2
    sampling: str = "energy"
    capture: str = "probe"
    max_wait_seconds: float = 900.0
    untidy: str = "off"
    until_decided: str = OFF


SETTING_READERS: dict[str, Reader] = {
    "repeats": count(1, MAX_RUNS),
    "seed": count(0, 2**63),
    "min_seconds": seconds(0, 3600),
    "rest_seconds": seconds(0, 3600),
    "max_rest_seconds": seconds(0, 3600),
    "precision": lambda text: 0.0 if text.lower() in ("off", "none") else share(0.001, 0.5)(text),
    "max_repeats": count(1, MAX_RUNS),
    "reference_every": count(0, MAX_RUNS),
    "retries": count(0, 100),
    "sampling": choice("energy", "waveform"),
    "capture": choice("probe", "full"),
    "max_wait_seconds": seconds(0, 86_400),
    "untidy": read_untidy,
    "until_decided": read_until_decided,
}
# Campaigns written before these existed may have factors of the same names.
LATER_SETTINGS = ("max_wait_seconds", "untidy", "until_decided")


@dataclass(frozen=True)
class Campaign:
    name: str
    workload: Workload
    factors: Choices
    exclude: list[Choices]
    add: list[Choices]
    settings: Settings
    cells: list[dict[str, Value | None]]
    left_out: Mapping[str, int]  # reason: combinations
    wildcards: frozenset[str]  # the factors that were written as `all`
    defaulted: frozenset[str]  # the factors that are at their defaults throughout
    conditions: Conditions = field(default_factory=Conditions)
    warnings: Sequence[str] = ()
    stated: frozenset[str] = frozenset()  # the factors that the file or --set gives a value, if only the default

    @property
    def run_count(self) -> int:
        return len(self.cells) * self.settings.repeats

    @property
    def most_repeats(self) -> int:
        goes_on = self.settings.precision or self.settings.until_decided != OFF
        return max(self.settings.repeats, self.settings.max_repeats if goes_on else 0)

    @property
    def omissions(self) -> list[str]:
        """What the plan leaves out, and what it was asked to and could not."""
        counts = self.left_out.items()
        lines = [f"left out, {counted(count, 'combination')}: {reason}" for reason, count in counts]
        return lines + [f"warning: {warning}" for warning in self.warnings]

    @property
    def description(self) -> Description:
        return self.conditions.describe(self.workload.describe())

    @property
    def workload_cells(self) -> list[dict[str, Value | None]]:
        """The cells as the workload sees them, without the conditions' factors."""
        return [self.conditions.workloads_part(cell) for cell in self.cells]

    def forecast(self, cell: Cell) -> Forecast:
        return self.conditions.forecast(cell, self.workload.forecast(self.conditions.workloads_part(cell)))

    def captures(self, cell: Cell) -> bool:
        """Whether the cell's whole window is captured."""
        return self.settings.capture == "full" or self.conditions.captures(cell)

    def resuming(self, earlier: CampaignRecord) -> "Campaign":
        """Without the conditions' factors that the folder was begun without. They are at their defaults."""
        dropped = self.conditions.by_key.keys() - earlier.factors
        cells = [{key: value for key, value in cell.items() if key not in dropped} for cell in self.cells]
        return replace(self, conditions=self.conditions.only(earlier.factors), cells=cells)

    @contextmanager
    def prepare(self, bench: Bench, cell: Cell, repeat: int, folder: Path) -> Iterator[tuple[Load, Link]]:
        """Sets the cell up under its conditions, which have another seed in each repeat."""
        seed = random.Random(f"{self.settings.seed}/conditions/{repeat}").getrandbits(63)
        with (
            self.conditions.applied(bench, cell, seed, folder) as bench,
            self.workload.prepare(bench, self.conditions.workloads_part(cell), self.settings.seed, folder) as load,
        ):
            yield load, bench.link

    def record(self, earlier: CampaignRecord | None = None) -> CampaignRecord:
        """For a folder that was begun as `earlier`, without the factors that a release has added since."""
        added = self.defaulted.difference(earlier.factors) if earlier else ()
        return CampaignRecord(
            name=self.name,
            workload=self.workload.name,
            factors={name: values for name, values in self.factors.items() if name not in added},
            settings=asdict(self.settings),
            cell_count=len(self.cells),
            exclude=self.exclude,
            add=self.add,
            command=self.workload.block_record(),
            description=self.description,
        )

    def completed(self, runs: Iterable[Run]) -> list[Run]:
        """Stored runs, with every factor that the workload has now."""
        return [replace(run, cell=self.conditions.complete(self.workload.complete(run.cell))) for run in runs]


def expand(
    workload: Workload, conditions: Conditions, factors: Choices, exclude: Sequence[Choices], add: Sequence[Choices]
) -> tuple[list[dict[str, Value | None]], Counter[str]]:
    """Every combination, less the excluded, plus the added; and why any were impossible."""

    def excluded(cell: Cell) -> bool:
        return any(_matches(rule, cell) for rule in exclude)

    kept = itertools.filterfalse(excluded, _combinations(factors))
    added = (cell for changes in add for cell in _combinations(factors | changes))
    levels = {
        name: [*values, *(value for changes in add for value in changes.get(name, ()))]
        for name, values in factors.items()
    }
    cells: dict[tuple[Value | None, ...], dict[str, Value | None]] = {}
    left_out: Counter[str] = Counter()
    for combination in itertools.chain(kept, added):
        try:
            own = workload.resolve(conditions.workloads_part(combination), levels)
            cell = {**own, **conditions.resolve(combination, has_traffic=workload.has_traffic_in(own))}
            if conditions.by_key:
                conditions.forecast(cell, workload.forecast(own))
            cells[tuple(cell.values())] = cell
        except Impossible as reason:
            left_out[str(reason)] += 1
    return list(cells.values()), left_out


def unmatched(rule: Choices, factors: Choices) -> str | None:
    """The factor that keeps an `exclude` rule from matching any combination."""
    return next((name for name, values in rule.items() if not set(values) & set(factors[name])), None)


def _matches(rule: Choices, cell: Cell) -> bool:
    return all(cell[name] in values for name, values in rule.items())


def _combinations(choices: Choices) -> Iterator[Cell]:
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))
