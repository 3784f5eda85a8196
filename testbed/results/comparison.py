"""Two campaigns, or two values of a factor in one, cell by cell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...power.errors import BadInput
from ...workloads.catalogue import WORKLOADS
from ...workloads.values import Cell, Value
from . import statistics
from .allowance import Allowance, common_shift, seen_within
from .cells import Values, by_cell, first_stage, good, net_of
from .metrics import Metric, power_of
from .modelled import of_one_model
from .pairs import looks, paired, ratio_between
from .record import Manifest, Run
from .verdict import Change, Judge

Campaign = tuple[Manifest, Sequence[Run]]  # with its counted runs, and any reference runs
Match = tuple[Cell, Sequence[Run], Sequence[Run]]  # a cell, with its old runs and its new ones

_IDLE_SHARE = 0.02  # of the busiest channel's energy above idle


@dataclass(frozen=True)
class Comparison:
    changes: Sequence[Change]
    only_before: Sequence[Cell]
    only_after: Sequence[Cell]
    allowance: Allowance | None = None  # the largest that was made for drift
    unpaired: int = 0  # the changes within one campaign whose sides ran in different rounds


def compare(
    before: Campaign, after: Campaign, threshold: float, metrics: Sequence[Metric], drift: float | None = None
) -> Comparison:
    """A cell is worse if its whole interval is above the threshold. The intervals hold together, however many."""
    factors = list(before[0].campaign.factors | after[0].campaign.factors)
    described = before[0].description.factors | after[0].description.factors
    defaults = {name: described[name].default if name in described else None for name in factors}
    defaults = {name: value for name, value in defaults.items() if not _is_the_software(name, before[0], after[0])}
    old, new = _cells(*before, defaults), _cells(*after, defaults)
    matches = [(dict(zip(defaults, each, strict=True)), old[each], new[each]) for each in old if each in new]
    series = list(_series(before[0], matches, metrics))
    among = len(series) * len(looks(before[0].campaign)) * len(looks(after[0].campaign))
    judge = Judge(threshold, among, (first_stage(before[0]), first_stage(after[0])))
    signs = [*seen_within(*before), *seen_within(*after), *common_shift(before[0], after[0], [m[1:] for m in matches])]
    allowances = signs if drift is None else [Allowance(drift, "", given=True)]

    def ratio(top: Sequence[Run], bottom: Sequence[Run], metric: Metric) -> statistics.Estimate | None:
        # Blocks of two campaigns are different days, whatever their names.
        tops = [
            statistics.in_block(each, statistics.block_of(each) and f"{statistics.block_of(each)}\n")
            for each in metric.measure(good(top))
        ]
        return statistics.ratio(tops, metric.measure(good(bottom)), (judge.stages[1], judge.stages[0]), among)

    changes = [
        judge.change(cell, metric, was, now, partial(ratio, metric=metric), _drift_of(metric, allowances))
        for cell, metric, was, now in series
    ]
    only_before, only_after = (
        [dict(zip(defaults, values, strict=True)) for values in one if values not in other]
        for one, other in ((old, new), (new, old))
    )
    return Comparison(
        _with_idle_nodes(changes, series, before[0], after[0]),
        only_before,
        only_after,
        max(allowances, key=lambda each: each.share, default=None),
    )


def compare_within(
    campaign: Campaign, factor: str, values: tuple[Value, Value], threshold: float, metrics: Sequence[Metric]
) -> Comparison:
    """The second value against the first, from the rounds in which both ran."""
    manifest = campaign[0]
    names = list(manifest.campaign.factors)
    groups = by_cell(manifest, (run for run in campaign[1] if run.kind == "measured"))
    at = names.index(factor)
    old, new = (
        {(*each[:at], None, *each[at + 1 :]): runs for each, runs in groups.items() if each[at] == value}
        for value in values
    )
    found = list(_counterparts(old, new))

    def cell(*sides: Values) -> Cell:
        both = {
            name: next((each for each in pair if each is not None), None)
            for name, *pair in zip(names, *sides, strict=True)
        }
        return {name: value for name, value in both.items() if name != factor}

    series = list(_series(manifest, [(cell(one, other), old[one], new[other]) for one, other in found], metrics))
    stages = (first_stage(manifest), first_stage(manifest))
    judge = Judge(threshold, len(series) * len(looks(manifest.campaign)), stages, pairs_rounds=True)
    changes, unpaired = [], 0
    for where, metric, was, now in series:
        change = judge.change(
            where, metric, was, now, partial(ratio_between, manifest, measure=metric.measure, among=len(series))
        )
        if len(pairs := paired(now, was, metric.measure)) > 1:  # the means must be those that gave the ratio
            after, before = (statistics.mean(side).value for side in zip(*pairs, strict=True))
            change = replace(change, before=before, after=after, repeats=len(pairs))
        elif change.repeats > 1 and metric.drifts:
            unpaired += 1
        changes.append(change)
    matched = [{pair[side] for pair in found} for side in (0, 1)]
    only_before, only_after = (
        [cell(each) for each in side if each not in seen] for side, seen in zip((old, new), matched, strict=True)
    )
    return Comparison(_with_idle_nodes(changes, series, manifest, manifest), only_before, only_after, None, unpaired)


def _counterparts(old: Mapping[Values, object], new: Mapping[Values, object]) -> Iterator[tuple[Values, Values]]:
    """The cells that are equal in every factor that applies to both."""

    def applying(values: Values) -> frozenset[int]:
        return frozenset(at for at, value in enumerate(values) if value is not None)

    old_kinds, new_kinds = ({applying(each) for each in side} for side in (old, new))
    index = defaultdict(list)
    for other in new:
        for kind in old_kinds:
            index[kind, applying(other), *(other[at] for at in sorted(kind & applying(other)))].append(other)
    for one in old:
        for kind in sorted(new_kinds, key=sorted):
            key = applying(one), kind, *(one[at] for at in sorted(kind & applying(one)))
            yield from ((one, other) for other in index.get(key, ()))


def _is_the_software(factor: str, *manifests: Manifest) -> bool:
    """A campaign of one build is compared with a campaign of another."""
    from ..conditions.chosen import Conditions

    software = any(Conditions.described(each.description).software_key == factor for each in manifests)
    builds = [each.campaign.levels.get(factor, [None]) for each in manifests]
    return software and all(len(each) == 1 for each in builds)


def _series(
    manifest: Manifest, matches: Sequence[Match], metrics: Sequence[Metric]
) -> Iterator[tuple[Cell, Metric, Sequence[Run], Sequence[Run]]]:
    for cell, old, new in matches:
        if mixed := [each for each in metrics if each.energy and not of_one_model(map(good, (old, new)), each.channel)]:
            raise BadInput(
                f"the {mixed[0].channel} is an emulated microcontroller on one side only, and the two energies come "
                "from unrelated models. Compare another --channel, or another column with --metric."
            )
        # A cell with no load has no energy above idle, and no operations to share the rest among.
        at_rest = not manifest.description.has_load or any(run.operations == 0 for run in good([*old, *new]))
        fitting = (power_of(each.channel) if at_rest and each.energy else each for each in metrics)
        yield from ((cell, metric, old, new) for metric in {each.name: each for each in fitting}.values())


def _drift_of(metric: Metric, allowances: Sequence[Allowance]) -> float:
    follows_time = metric.energy != "net" and not metric.name.endswith("cpu_seconds")
    shares = ((follows_time and each.stretched) or each.share for each in allowances if metric.drifts)
    return max(shares, default=0)


def _with_idle_nodes(
    changes: Sequence[Change], series: Sequence[tuple[Cell, Metric, Sequence[Run], Sequence[Run]]], *manifests: Manifest
) -> list[Change]:
    def does_nothing(channel: str, manifest: Manifest, runs: Sequence[Run]) -> bool:
        nets = {name: net for name in manifest.meters if (net := net_of(manifest, good(runs), name))}
        busiest = max((net.estimate.value for net in nets.values() if net.detected), default=0)
        own = nets.get(channel)
        return bool(own and busiest and (not own.detected or own.most < _IDLE_SHARE * busiest))

    return [
        replace(
            change, idle=True, reason=f"{change.reason}; the {change.channel} does next to nothing", repeats_needed=None
        )
        if change.outcome == "undecided"
        and change.energy
        and all(map(partial(does_nothing, change.channel), manifests, sides))
        else change
        for change, (_, _, *sides) in zip(changes, series, strict=True)
    ]


def _cells(manifest: Manifest, runs: Sequence[Run], defaults: Cell) -> dict[Values, list[Run]]:
    """A factor that did not exist when a campaign ran was at its default, which only its workload knows exactly."""
    cells, workload = {}, WORKLOADS.get(manifest.campaign.workload)
    for attempts in by_cell(manifest, (run for run in runs if run.kind == "measured")).values():
        cell = workload.complete(attempts[0].cell) if workload else attempts[0].cell
        cells[tuple(cell.get(name, default) for name, default in defaults.items())] = attempts
    return cells
