"""The base class of every workload. A small one needs only `name`, `forecast`, `prepare` and `recompute`."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from .advice import Advisor
from .bench import ROLES, Bench
from .description import Column, Description
from .factor import Factor
from .protocol import Forecast, Impossible, Load, Program
from .shell import Shell
from .values import Cell, Value

if TYPE_CHECKING:
    from ..dashboards.report.section import Section
    from ..dashboards.report.study import Study
    from ..testbed.results.folder import Folder
    from ..testbed.results.record import Manifest, Run
    from .entry import Entry
    from .finding import Finding

Needs = Mapping[str, Set[type]]  # role: capabilities


def shell_on(*roles: str) -> Needs:
    return MappingProxyType({role: {Shell} for role in roles})


@dataclass(frozen=True)
class TransferTest:
    """A cell that fills the link, with which `doctor` tries the link and the capture."""

    factors: Cell
    bytes_per_operation: int


class Workload(ABC):
    """`analyse`, `sections` and `check_meters` import their code when called: SciPy and matplotlib load slowly."""

    name: str
    operation = "operation"  # what `operations` counts, in the singular
    needs: Needs = shell_on(*ROLES)  # checked against the bench before a campaign starts
    roles: tuple[str, ...] = ROLES  # those whose energy is measured
    factors: tuple[Factor, ...] = ()
    # By factor, in rising order: `auto` stands for the first that the cells' conditions allow.
    steps: Mapping[str, Sequence[float]] = MappingProxyType({})
    columns: tuple[Column, ...] = ()  # the results that a probe gives
    baseline: tuple[str, Value] | None = None  # the factor and value against which savings are reported
    has_load = True  # if not, only total energy is reported, and no throughput
    per_byte_factor: str | None = None  # the size of an operation, if costs are also given for each byte
    concurrency_factor: str | None = None  # where it is 1, the steps of a connection can be told apart in the power

    block_help = ""  # if a campaign file must have a block of this workload's name: what to put in it
    generic_figures = True  # whether the report plots energy and throughput against the factors
    advisor: Advisor | None = None
    transfer_test: TransferTest | None = None

    # Running a cell

    @abstractmethod
    def forecast(self, cell: Cell) -> Forecast: ...

    @abstractmethod
    def prepare(self, bench: Bench, cell: Cell, seed: int, folder: Path) -> AbstractContextManager[Load]:
        """Sets the cell up, keeping its raw files in the run's folder."""

    @abstractmethod
    def recompute(self, cell: Cell, folder: Path, counts: Sequence[int]) -> dict[str, Value | None]:
        """The probe's results and `operations`, from a good run's raw files alone.

        The window held the last calls of `Load.run`, one for each of `counts`.
        """

    # Planning a campaign

    def campaigns(self) -> list[Path]:
        """The campaigns that it ships: by default, those in `campaigns/` beside this class's file."""
        return sorted(Path(inspect.getfile(type(self))).with_name("campaigns").glob("*.yml"))

    def resolve(self, cell: Cell, factors: Mapping[str, Sequence[Value]]) -> Cell:
        """The cell as it is run and stored, with None for each factor that does not apply. May raise Impossible.

        `factors` are the whole campaign's, for a default that must be the same throughout.
        """
        return cell

    def has_traffic_in(self, cell: Cell) -> bool:
        """Whether the factors of the link apply to a resolved cell."""
        return self.has_traffic

    def programs(self, cells: Sequence[Cell] | None) -> dict[str, list[Program]]:
        """What each role needs installed for these cells; for any cell, if None."""
        return {}

    def unsupported_cells(self, bench: Bench, cells: Sequence[Cell], wildcards: Set[str]) -> list[str | None]:
        """For each cell, why this bench cannot run it, or None. The plan leaves it out, and gives the reason.

        `wildcards` are the factors that were written as `all`.
        """
        return [None] * len(cells)

    def missing_requirements(self, bench: Bench, cells: Sequence[Cell]) -> list[str]:
        """What the installed programs cannot do for the remaining cells, each with its remedy. Any stops the start."""
        return []

    def extras(self, cells: Sequence[Cell]) -> dict[str, str]:
        """For `setup`: optional Python modules that these cells need here, each with pip's name for it."""
        return {}

    def fetch(self, cells: Sequence[Cell]) -> None:
        """For `setup`: downloads what these cells need, beyond their `programs`."""
        return

    def software(self, bench: Bench, cells: Sequence[Cell]) -> dict[str, dict[str, str]]:
        """By role, versions that no installed package tells. A folder resumes only with the same."""
        return {}

    def is_modelled(self, bench: Bench, cell: Cell) -> bool:
        """Whether all that is measured of the cell runs on an emulated device. Its load is then `Emulated`."""
        return False

    # A block of its own in the campaign file, for a workload with `block_help`

    def placeholders(self, block: "Entry") -> Set[str]:
        """The factors that the block uses. They stay the user's, even where a condition has one of the same name."""
        return frozenset()

    def with_block(self, block: "Entry", factors: Sequence["Entry"], folder: Path) -> "Workload":
        """The workload as the block configures it. `folder` is the campaign file's."""
        raise NotImplementedError

    def check_block(self, block: "Entry", cells: Sequence[Cell], *, full_capture: bool) -> None:
        """Raises BadInput for what can be judged only once the cells and settings are known."""
        raise NotImplementedError

    def block_record(self) -> dict[str, Any]:
        """For the manifest. A folder resumes only with the same."""
        return {}

    # Results

    def analyse(self, folder: "Folder", runs: Sequence["Run"]) -> Mapping[str, Any]:
        """What `sections` needs beyond the tables, from the counted runs. It arrives in `study.analyses`."""
        return {}

    def sections(self, study: "Study") -> Iterable["Section"]:
        return ()

    def check_meters(self, manifest: "Manifest", runs: Sequence["Run"]) -> Iterable["Finding"]:
        """For `doctor --null`: what a campaign of loads with a known size shows about the meters."""
        return ()

    # Derived from the above

    @property
    def has_traffic(self) -> bool:
        return any(column.name == "wire_bytes" for column in self.columns)

    @property
    def cells_depend_on_bench(self) -> bool:
        return type(self).unsupported_cells is not Workload.unsupported_cells

    def default_cell(self, chosen: Cell) -> Cell:
        """The cell of a campaign that names only these factors. Empty if there can be none."""
        defaults = {factor.name: factor.default for factor in self.factors}
        asked = defaults | {name: value for name, value in chosen.items() if name in defaults and value is not None}
        try:
            return self.resolve(asked, {name: [value] for name, value in asked.items()})
        except Impossible:
            return {}

    def complete(self, stored: Cell) -> dict[str, Value | None]:
        """A stored cell, with the default of each factor that was added after its folder was begun."""
        if all(factor.name in stored for factor in self.factors):
            return dict(stored)
        return {**self.default_cell(stored), **stored}

    def describe(self) -> Description:
        defaults = self.default_cell({})
        return Description(
            operation=self.operation,
            baseline=self.baseline,
            columns=self.columns,
            factors={factor.name: factor.describe(defaults.get(factor.name)) for factor in self.factors},
            has_load=self.has_load,
            per_byte_factor=self.per_byte_factor,
            concurrency_factor=self.concurrency_factor,
        )
