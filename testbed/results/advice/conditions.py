"""Sorting a cell's factors into the choices that are ranked and the circumstances that are held equal."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....workloads.advice import Advisor, Configuration
from ....workloads.description import Description, FactorKind
from ....workloads.values import Cell, Value
from ..record import Run

Conditions = dict[str, Value]


@dataclass(frozen=True)
class CellReader:
    """Every factor is the size, a choice or a circumstance, so cells that differ are never pooled as repeats."""

    advisor: Advisor
    description: Description

    def size(self, cell: Cell) -> int | None:
        """None where it does not apply, or the server chose it."""
        size = cell.get(self.advisor.size_factor or "")
        return None if size is None else int(size)

    def concurrency(self, cell: Cell) -> int:
        count = cell.get(self.advisor.concurrency_factor or self.description.concurrency_factor or "")
        return count if isinstance(count, int) and count else 1

    def kind(self, factor: str) -> FactorKind:
        return self.advisor.kinds.get(factor) or self.description.factor(factor).kind

    def configuration(self, cell: Cell, results: Cell) -> Configuration:
        others = tuple((name, self.description.format_value(name, cell[name])) for name in self._unread(cell, "choice"))
        return self.advisor.as_seen(replace(self.advisor.configuration(cell), other_choices=others), results)

    def comparable(
        self, runs: Sequence[Run], fitting: Sequence[Run], interval_seconds: float
    ) -> tuple[list[Run], Conditions]:
        """The runs under the circumstances that suit the `fitting` ones best; and those of them that others lack."""
        cells = list({str(run.cell): run.cell for run in fitting}.values())
        usual, (chosen, *others) = self.usual(cells), self.best_first(cells, interval_seconds)
        varied = {name: value for name, value in chosen.items() if any(each[name] != value for each in others)}
        return [run for run in runs if conditions_of(run.cell, usual) == chosen], varied

    def best_first(self, cells: Sequence[Cell], interval_seconds: float) -> list[Conditions]:
        """These cells' circumstances: nearest to the preferred, then with most to rank, then nearest in interval."""
        usual, groups = self.usual(cells), defaultdict(list)
        for cell in cells:
            groups[tuple(conditions_of(cell, usual).items())].append(cell)

        def distance(items: tuple[tuple[str, Value], ...]) -> tuple[float, int, float, str]:
            unusual = sum(self.advisor.preferred.get(name, value) != value for name, value in items)
            if not self.advisor.pace_factors:
                return unusual, -len(groups[items]), 0, str(items)
            choices = {str(cell | {self.advisor.size_factor: None}) for cell in groups[items]}
            measured = self.advisor.interval_seconds(groups[items][0])
            away = abs(math.log(measured / interval_seconds)) if measured else math.inf
            return unusual, -len(choices), away, str(items)

        return [dict(items) for items in sorted(groups, key=distance)]

    def usual(self, cells: Sequence[Cell]) -> Conditions:
        """For each circumstance, its preferred value if a cell has that, or else the most common."""
        usual = {}
        for name in self._unread(cells[0], "circumstance"):
            counts = Counter(cell[name] for cell in cells if cell[name] is not None)
            preferred = self.advisor.preferred.get(name)
            usual[name] = preferred if preferred in counts or not counts else counts.most_common(1)[0][0]
        return usual

    def _unread(self, cell: Cell, kind: FactorKind) -> list[str]:
        read = (*self.advisor.reads, self.advisor.size_factor)
        return [name for name in cell if name not in read and self.kind(name) == kind]


def conditions_of(cell: Cell, usual: Conditions) -> Conditions:
    """Where one does not apply, as TLS's do not to plain HTTP, the cell counts as having the usual value."""
    return {name: value if (own := cell[name]) is None else own for name, value in usual.items()}
