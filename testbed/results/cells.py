"""The rows of `cells.csv`: each cell's repeats as means with intervals. Failed runs are counted, never averaged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean, median_low, mode

from ...workloads.bench import ROLES
from ...workloads.values import Cell
from . import statistics
from .bottleneck import limited_by
from .detection import NetEnergy, net_energy, samples
from .outliers import outliers
from .record import Manifest, Run, Value
from .rows import VIRTUAL_LINK_MBITS, Row, link_mbits
from .statistics import in_block

Values = tuple[Value | None, ...]  # a cell's, in the order of the factors

ENERGIES = ("", "net_")  # total, and above idle


def summarise(
    manifest: Manifest, runs: Iterable[Run], method: int = 2, *, first_outlier_rule: bool = False
) -> list[Row]:
    """One row for each cell that has a run, in the campaign's order. Every row has the same keys.

    Releases add columns at the end. With `method` 1, the rows of the first release, which knew no detection limit.
    """
    description = manifest.description
    groups = by_cell(manifest, runs)
    baseline = description.baseline
    baselines = (
        Counterparts(manifest, groups, *baseline) if baseline and baseline[0] in manifest.campaign.factors else None
    )
    rows = []
    for values, attempts in groups.items():
        kept = good(attempts)
        row = {
            **dict(zip(manifest.campaign.factors, values, strict=True)),
            "meter": manifest.meter,
            "runs": len(kept),
            "failed": len(attempts) - len(kept),
            **dict(_measures(manifest, kept, baselines.of(values) if baselines else [], method)),
            **_per_byte(manifest, kept, attempts[0].cell),
            **{name: _typical([run.results.get(name) for run in kept]) for name in description.column_names},
            "includes_capture": any(run.includes_capture for run in kept),
        }
        row |= {
            "limited_by": limited_by(manifest, row, _link_mbits(manifest, kept, method)),
            "outliers": len(
                {each.run for each in outliers(manifest, kept, first_rule=first_outlier_rule or method < 2)}
            ),
        }
        for channel in manifest.meters if method > 1 else ():
            row[f"{channel}_detection_limit_joules"] = (net := net_of(manifest, kept, channel)) and net.detection_limit
        rows.append(row)
    return rows


def cell_columns(manifest: Manifest, cells: Sequence[Mapping[str, object]]) -> list[str]:
    return list(cells[0] if cells else manifest.campaign.factors)


def by_cell(manifest: Manifest, runs: Iterable[Run]) -> dict[Values, list[Run]]:
    """Cells in the campaign's order, each with its runs in the order of their repeats."""
    levels = manifest.campaign.levels
    groups: dict[Values, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.repeat):
        groups[tuple(run.cell[name] for name in levels)].append(run)
    ranks = [{value: index for index, value in enumerate(values)} for values in levels.values()]

    def place(values: Values) -> list[tuple[int, str]]:
        return [
            (-1, "") if value is None else (rank.get(value, len(rank)), str(value))
            for rank, value in zip(ranks, values, strict=True)
        ]

    return {values: groups[values] for values in sorted(groups, key=place)}


class Counterparts:
    """For a cell, the one with this value of this factor, and equal in every other factor that applies to both."""

    def __init__(self, manifest: Manifest, groups: Mapping[Values, list[Run]], factor: str, value: Value) -> None:
        self._at, self._value = list(manifest.campaign.factors).index(factor), value
        self._candidates: dict[frozenset[int], dict[Values, list[Run]]] = defaultdict(dict)
        for values, runs in groups.items():
            if values[self._at] == value:
                self._candidates[self._meaningful(values)][values] = runs
        self._index = cache(self._build_index)

    def of(self, values: Values) -> list[Run]:
        """Its good runs; none unless there is exactly one such cell."""
        if values[self._at] in (self._value, None):
            return []
        own, matches = self._meaningful(values), []
        for theirs in self._candidates:
            compared = tuple(sorted(own & theirs))
            matches += self._index(theirs, compared).get(tuple(values[at] for at in compared), [])
        return good(matches[0]) if len(matches) == 1 else []

    def _meaningful(self, values: Values) -> frozenset[int]:
        return frozenset(at for at, value in enumerate(values) if value is not None and at != self._at)

    def _build_index(self, meaningful: frozenset[int], compared: tuple[int, ...]) -> dict[Values, list[list[Run]]]:
        index = defaultdict(list)
        for values, runs in self._candidates[meaningful].items():
            index[tuple(values[at] for at in compared)].append(runs)
        return index


def good(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if run.status == "ok"]


def per_operation(runs: Sequence[Run], channel: str, quantity: str) -> list[float]:
    amounts = ((getattr(run.channels.get(channel), quantity, None), run) for run in runs)
    return [in_block(each / run.operations, run.block) for each, run in amounts if each is not None and run.operations]


def net_of(manifest: Manifest, runs: Sequence[Run], channel: str) -> NetEnergy | None:
    """Of one cell's good runs."""
    return net_energy(samples(runs, channel), first_stage(manifest))


def bound_of(manifest: Manifest, runs: Sequence[Run], channel: str) -> float | None:
    """The detection limit, if this cell's energy above idle is under it."""
    return (net := net_of(manifest, runs, channel)) and net.bound


def comparable(manifest: Manifest, runs: Sequence[Run], channel: str, kind: str) -> list[float]:
    """One cell's joules for an operation, of a kind in `ENERGIES`, for a ratio or a ranking. Empty if undetected."""
    noise = kind and bound_of(manifest, runs, channel) is not None
    return [] if noise else per_operation(runs, channel, f"{kind}joules")


def watts(runs: Sequence[Run], channel: str, quantity: str = "joules") -> list[float]:
    amounts = ((getattr(run.channels.get(channel), quantity, None), run) for run in runs)
    return [in_block(each / run.window.seconds, run.block) for each, run in amounts if each is not None and run.window]


def rates(runs: Sequence[Run]) -> list[float]:
    return [in_block(run.operations / run.window.seconds, run.block) for run in runs if run.operations and run.window]


def first_stage(manifest: Manifest) -> int | None:
    """The repeats that every cell gets, if `precision` or `until_decided` then decides on more."""
    settings = manifest.campaign.settings
    goes_on = settings.get("precision") or settings.get("until_decided", "off") != "off"
    return int(settings["repeats"]) if goes_on else None


def columns(name: str, estimate: statistics.Estimate | None) -> dict[str, float | None]:
    parts = (("", "value"), ("_low", "low"), ("_high", "high"))
    return {f"{name}{suffix}": getattr(estimate, part, None) for suffix, part in parts}


def _measures(
    manifest: Manifest, runs: Sequence[Run], baseline: Sequence[Run], method: int
) -> Iterator[tuple[str, float | None]]:
    stage = first_stage(manifest)

    def mean(name: str, values: Sequence[float]) -> Iterable[tuple[str, float | None]]:
        return columns(name, statistics.mean(values, stage) if values else None).items()

    for channel in manifest.meters:
        net = net_of(manifest, runs, channel)
        for kind in ENERGIES:
            joules = per_operation(runs, channel, f"{kind}joules")
            errors = per_operation(runs, channel, f"{kind}error_joules")
            estimate = net and net.estimate if kind else statistics.mean(joules, stage) if joules else None
            yield from columns(f"{channel}_{kind}joules_per_operation", estimate).items()
            yield f"{channel}_{kind}error_joules_per_operation", fmean(errors) if errors else None
            top, bottom = (
                comparable(manifest, each, channel, kind)
                if method > 1
                else per_operation(each, channel, f"{kind}joules")
                for each in (runs, baseline)
            )
            share = statistics.ratio(top, bottom, (stage, stage))
            saving = share and share.through(lambda each: 100 * (1 - each))
            yield from columns(f"{channel}_{kind}saving_percent", saving).items()
    yield from mean("operations_per_second", rates(runs))
    for role in ROLES:
        used = [run.nodes[role].cpu_percent for run in runs if role in run.nodes]
        yield f"{role}_cpu_percent", fmean(used) if used else None
    for channel in manifest.meters:
        yield from mean(f"{channel}_watts", watts(runs, channel))


def _link_mbits(manifest: Manifest, runs: Sequence[Run], method: int) -> int | None:
    """None unless all of a cell's runs had the same link. The first release took every link for the virtual bench's."""
    speeds = {link_mbits(manifest, run) if method > 1 else VIRTUAL_LINK_MBITS for run in runs}
    return speeds.pop() if len(speeds) == 1 else None


def _per_byte(manifest: Manifest, runs: Sequence[Run], cell: Cell) -> dict[str, float | None]:
    if not (factor := manifest.description.per_byte_factor):
        return {}
    size = int(cell.get(factor) or 0)
    each = {"seconds": [in_block(1 / rate, statistics.block_of(rate)) for rate in rates(runs)]}
    for channel in manifest.meters:
        each |= {f"{channel}_{kind}joules": per_operation(runs, channel, f"{kind}joules") for kind in ENERGIES}
    means = {name: statistics.mean(values, first_stage(manifest)) if values else None for name, values in each.items()}
    for channel in manifest.meters:
        means[f"{channel}_net_joules"] = (net := net_of(manifest, runs, channel)) and net.estimate
    found = columns("seconds_per_operation", means["seconds"])
    for name, mean in means.items():
        found |= columns(f"{name}_per_byte", mean.through(lambda amount: amount / size) if mean and size else None)
    return found


def _typical(values: Sequence[Value | None]) -> Value | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return mode(known) if isinstance(known[0], str | bool) else median_low(known)  # pyright: ignore[reportArgumentType]
