"""Every set of cells that `advise` could rank: different choices, in the same circumstances and of the same size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....workloads.advice import Advisor, Configuration
from ....workloads.catalogue import WORKLOADS
from ....workloads.values import Cell
from ..cells import Values
from ..record import Manifest, Run
from .conditions import CellReader, conditions_of
from .standards import deprecation
from .use import DAY_SECONDS, USUAL_PER_DAY


@dataclass(frozen=True)
class Entry:
    values: Values
    cell: Cell  # with the defaults of later factors, and the advisor's own circumstances
    configuration: Configuration
    weakness: str | None  # why it is not a secure choice
    twins: tuple[Values, ...] = ()  # other cells that came to the same configuration, and count as its repeats

    @property
    def cells(self) -> tuple[Values, ...]:
        return self.values, *self.twins


@dataclass(frozen=True)
class Contest:
    circumstances: Cell  # those in which the campaign's other contests differ
    entries: Sequence[Entry]

    @property
    def candidates(self) -> list[Entry]:
        """The secure ones or, if there are none, all."""
        return [each for each in self.entries if not each.weakness] or list(self.entries)

    @cached_property
    def rivals(self) -> list[Entry]:
        """Those that `advise` ranks."""
        return [each for each in self.entries if not deprecation(each.configuration)] or list(self.entries)


def reader_of(manifest: Manifest) -> CellReader:
    """Without the workload, the manifest still tells choices from circumstances."""
    workload = WORKLOADS.get(manifest.campaign.workload)
    advisor = (workload and workload.advisor) or Advisor()
    return CellReader(advisor.for_campaign(manifest.campaign), manifest.description)


def contests(manifest: Manifest, groups: Mapping[Values, Sequence[Run]]) -> list[Contest]:
    """`groups` are each cell's good runs. The first contest is the one that `advise` ranks when asked nothing more."""
    reader = reader_of(manifest)
    entries = _entries(manifest, reader, groups)
    found = list(_contests(reader, [each for each in entries if not each.weakness], entries))
    placed = {values for contest in found for entry in contest.entries for values in entry.cells}
    rest = [each for each in entries if each.values not in placed]
    found += _contests(reader, rest, rest)
    names = [
        name
        for name in (found[0].circumstances if found else ())
        if len({each.circumstances[name] for each in found}) > 1
    ]
    return [replace(each, circumstances={name: each.circumstances[name] for name in names}) for each in found]


def _entries(manifest: Manifest, reader: CellReader, groups: Mapping[Values, Sequence[Run]]) -> list[Entry]:
    workload, entries = WORKLOADS.get(manifest.campaign.workload), []
    for values, (run, *_) in groups.items():
        if run.operations:
            cell = workload.complete(run.cell) if workload else run.cell
            cell = {**cell, **reader.advisor.circumstances(cell)}
            configuration = reader.configuration(cell, run.results)
            entries.append(Entry(values, cell, configuration, deprecation(configuration)))
    if not any(each.configuration.cipher for each in entries):
        return entries
    return [
        each if each.weakness or each.configuration.cipher else replace(each, weakness="no TLS was seen in its traffic")
        for each in entries
    ]


def _contests(reader: CellReader, leading: Sequence[Entry], entries: Sequence[Entry]) -> Iterator[Contest]:
    """One for each of the circumstances and sizes that the `leading` entries have."""
    if not (cells := [each.cell for each in sorted(leading, key=lambda each: str(each.cell))]):
        return
    usual, size_factor = reader.usual(cells), reader.advisor.size_factor
    for place, conditions in enumerate(reader.best_first(cells, DAY_SECONDS / USUAL_PER_DAY)):
        # A cell to which a circumstance does not apply is a rival under each of its values.
        missing = conditions if place else usual
        alike = [each for each in entries if conditions_of(each.cell, missing) == conditions]
        sizes = {reader.size(cell) for cell in cells if conditions_of(cell, usual) == conditions}
        for size in sorted(sizes - {None}) or [None]:  # pyright: ignore[reportArgumentType]
            if rivals := [each for each in alike if reader.size(each.cell) in (size, None)]:
                yield Contest({**conditions, **({size_factor: size} if size_factor else {})}, _pooled(rivals))


def _pooled(entries: Sequence[Entry]) -> list[Entry]:
    alike: dict[Configuration, list[Entry]] = {}
    for entry in entries:
        alike.setdefault(entry.configuration, []).append(entry)
    return [replace(first, twins=tuple(each.values for each in others)) for first, *others in alike.values()]
