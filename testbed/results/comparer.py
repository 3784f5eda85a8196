"""Comparing and ranking the cells of one campaign, so that a pair gets the same verdict wherever it is shown."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...workloads.advice import Configuration
from ...workloads.values import Cell
from . import statistics
from .advice.contests import Contest, Entry, contests, reader_of
from .cells import Counterparts, Values, by_cell, first_stage, good, per_operation, watts
from .detection import NetEnergy, net_energy, samples, together
from .modelled import of_one_model
from .pairs import mean_by_round
from .record import Manifest, Run
from .statistics import Estimate
from .sure import Difference, Series, difference, noise_margin

_Key = tuple[tuple[Values, ...], tuple[str, ...], bool]  # cells, channels, and whether above idle


@dataclass(frozen=True)
class Place:
    entry: Entry
    series: Series
    estimate: Estimate
    saving: Difference | None = None  # the first's cost over this one's, if it is ranked after the first


@dataclass(frozen=True)
class Ranking:
    """One contest, by the energy of some channels together."""

    contest: Contest
    channels: Sequence[str]
    ranked: Sequence[Place]  # from the cheapest
    undetected: Sequence[Place]  # candidates under their detection limit, which may be cheaper still
    insecure: Sequence[Place]

    @property
    def tied(self) -> list[Place]:
        return [each for each in self.ranked if each.saving and not each.saving.sure]

    @cached_property
    def hidden(self) -> list[Place]:
        """The undetected ones that cost less than any that is ranked, even if they are wrong by their whole limit."""
        if not self.ranked:
            return list(self.undetected)
        best = self.ranked[0].estimate

        def cheaper(net: NetEnergy) -> bool:
            return not net.negative and max(net.most, net.estimate.value + (net.bound or 0)) < (best.low or best.value)

        return [each for each in self.undetected if each.series.net and cheaper(each.series.net)]

    @property
    def first(self) -> Place:
        """The one that is probably cheapest."""
        return (self.hidden or self.ranked)[0]

    @property
    def places(self) -> list[Place]:
        """Every one, in the order in which they are shown."""
        faint = (each for each in self.undetected if each not in self.hidden)
        return [*self.hidden, *self.ranked, *faint, *self.insecure]

    def rank_of(self, values: Values) -> int | None:
        return next((rank for rank, each in enumerate(self.ranked, 1) if values in each.entry.cells), None)

    def place_of(self, configuration: Configuration) -> Place | None:
        return next((each for each in self.ranked if each.entry.configuration == configuration), None)


class Comparer:
    def __init__(self, manifest: Manifest, runs: Sequence[Run]) -> None:
        """`runs` are the counted ones."""
        self.manifest = manifest
        self.groups: Mapping[Values, list[Run]] = by_cell(manifest, good(runs))
        self._series: dict[_Key, Series] = {}
        self._margins: dict[_Key, float] = {}

    @cached_property
    def contests(self) -> list[Contest]:
        return contests(self.manifest, self.groups) if self.manifest.description.has_load else []

    @cached_property
    def rivals(self) -> Mapping[Values, int]:
        """For each cell, how many choices are ranked together in its first contest."""
        return {
            values: len(self._homes[values].rivals if values in self._homes else self.groups) for values in self.groups
        }

    def margin(self, cells: Sequence[Values], channels: Sequence[str], *, net: bool) -> float:
        """See `noise_margin`."""
        if not (home := self._homes.get(cells[0])):
            return math.inf
        if (key := (tuple(cells), tuple(channels), net)) not in self._margins:
            rivals = [self.series(each.cells, channels, net=net) for each in home.rivals]
            self._margins[key] = noise_margin(self.manifest, self.series(cells, channels, net=net), rivals)
        return self._margins[key]

    def values_of(self, cell: Cell) -> Values:
        return tuple(cell[name] for name in self.manifest.campaign.factors)

    def runs_of(self, cells: Sequence[Values]) -> list[Run]:
        return sorted((run for values in cells for run in self.groups.get(values, ())), key=lambda run: run.repeat)

    def series(self, cells: Sequence[Values], channels: Sequence[str], *, net: bool) -> Series:
        """Joules for one operation, of these channels together. For a workload with no load, watts."""
        if (key := (tuple(cells), tuple(channels), net)) not in self._series:
            self._series[key] = self._read(self.runs_of(cells), channels, net=net)
        return self._series[key]

    def estimate(self, series: Series) -> Estimate:
        if series.net:
            return series.net.estimate
        return statistics.mean(list(series.rounds.values()), first_stage(self.manifest))

    def difference(self, top: Values, bottom: Values, channels: Sequence[str], *, net: bool) -> Difference | None:
        """None if either has no such energy, or the two come from unrelated models."""
        if not all(self.series([each], channels, net=net).rounds for each in (top, bottom)):
            return None
        if not all(of_one_model((self.groups[top], self.groups[bottom]), channel) for channel in channels):
            return None
        return self._judge([top], [bottom], channels, net=net)

    def do_the_same_job(self, one: Values, other: Values) -> bool:
        """A workload's advisor may know more circumstances than the factors say, as that a hash is no cipher."""
        first, second = (self._jobs.get(each) for each in (one, other))
        return first is None or second is None or first == second

    def baseline_of(self, values: Values) -> Values | None:
        runs = self._baselines.of(values) if self._baselines else []
        return self.values_of(runs[0].cell) if runs else None

    def rank(self, contest: Contest, channels: Sequence[str], *, net: bool = True) -> Ranking:
        every = ((entry, self.series(entry.cells, channels, net=net)) for entry in contest.entries)
        known = [Place(entry, series, self.estimate(series)) for entry, series in every if series.rounds]
        known.sort(key=lambda each: each.estimate.value)
        candidates = {each.values for each in contest.candidates}
        secure = [each for each in known if each.entry.values in candidates]
        ranked = [each for each in secure if each.series.detected]
        for at, place in enumerate(ranked[1:], 1):
            ranked[at] = replace(place, saving=self._judge(ranked[0].entry.cells, place.entry.cells, channels, net=net))
        undetected = [each for each in secure if not each.series.detected]
        return Ranking(
            contest, channels, ranked, undetected, [each for each in known if each.entry.values not in candidates]
        )

    def without(self, run_ids: Collection[str]) -> "Comparer":
        """With the same contests, to see what these runs change."""
        other = Comparer(self.manifest, [run for runs in self.groups.values() for run in runs if run.id not in run_ids])
        other.contests = self.contests
        return other

    def _judge(
        self, top: Sequence[Values], bottom: Sequence[Values], channels: Sequence[str], *, net: bool
    ) -> Difference:
        over, under = (self.series(each, channels, net=net) for each in (top, bottom))
        margin = max(self.margin(each, channels, net=net) for each in (top, bottom))
        return difference(self.manifest, over, under, max(self.rivals[top[0]], self.rivals[bottom[0]]), margin)

    @cached_property
    def _homes(self) -> Mapping[Values, Contest]:
        """Each cell's first contest."""
        return {values: each for each in reversed(self.contests) for entry in each.entries for values in entry.cells}

    @cached_property
    def _jobs(self) -> Mapping[Values, Cell]:
        advisor = reader_of(self.manifest).advisor
        entries = (entry for contest in self.contests for entry in contest.entries)
        return {entry.values: advisor.circumstances(entry.cell) for entry in entries}

    @cached_property
    def _baselines(self) -> Counterparts | None:
        baseline = self.manifest.description.baseline
        known = baseline and baseline[0] in self.manifest.campaign.factors
        return Counterparts(self.manifest, self.groups, *baseline) if baseline and known else None

    def _read(self, runs: Sequence[Run], channels: Sequence[str], *, net: bool) -> Series:
        if net:
            whole, stage = (
                [run for run in runs if all(samples([run], each) for each in channels)],
                first_stage(self.manifest),
            )
            repeats = samples(whole, channels[0]) if len(channels) == 1 else together(whole, channels, stage)
            return Series(mean_by_round(whole, [each.joules for each in repeats]), net_energy(repeats, stage))
        amounts = per_operation if self.manifest.description.has_load else watts
        parts = ([value for channel in channels for value in amounts([run], channel, "joules")] for run in runs)
        totals = [(run, sum(each)) for run, each in zip(runs, parts, strict=True) if len(each) == len(channels)]
        return Series(mean_by_round([run for run, _ in totals], [total for _, total in totals]))
