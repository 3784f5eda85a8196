"""Which choice is cheapest: in each of a campaign's circumstances, by each meter, and without its outliers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from .advice.contests import Contest, Entry
from .advice.use import BOTH, spared_channels
from .cells import Values
from .comparer import Comparer, Ranking


@dataclass(frozen=True)
class Standings:
    rankings: Sequence[Ranking] = ()  # of each contest that has energy above idle. The first gives the answer
    by_channel: Sequence[Ranking] = ()  # the first contest by each channel alone, if there are several
    by_total: Ranking | None = None  # the first contest with idle power included
    without_outliers: Ranking | None = None  # the first contest
    moved: Mapping[Values, tuple[int | None, int | None]] = field(default_factory=dict)  # rank with and without them

    def moves(self, entry: Entry) -> bool:
        """Whether its outliers change its rank."""
        return any(values in self.moved for values in entry.cells)


def standings(comparer: Comparer, outliers: Collection[str]) -> Standings:
    """`outliers` names runs."""
    if not comparer.manifest.meters:
        return Standings()
    every = (comparer.rank(contest, _deciding_channels(comparer, contest)) for contest in comparer.contests)
    if not (rankings := [each for each in every if each.ranked or each.undetected]):
        return Standings()
    first, trimmed = rankings[0], comparer.without(outliers)
    alone = [[name] for name in comparer.manifest.meters if [name] != list(first.channels)]
    marked = {values for values, runs in comparer.groups.items() if any(run.id in outliers for run in runs)}
    moved = {}
    for ranking in reversed(rankings):
        if own := [values for each in ranking.contest.entries for values in each.cells if values in marked]:
            other = trimmed.rank(ranking.contest, ranking.channels)
            ranks = {values: (ranking.rank_of(values), other.rank_of(values)) for values in own}
            moved |= {values: pair for values, pair in ranks.items() if pair[0] != pair[1]}
    return Standings(
        rankings,
        [comparer.rank(first.contest, channels) for channels in alone],
        comparer.rank(first.contest, first.channels, net=False),
        trimmed.rank(first.contest, first.channels),
        moved,
    )


def _deciding_channels(comparer: Comparer, contest: Contest) -> list[str]:
    """Both sides together, as `advise` has it. But an emulated device's joules cannot be added to a host's."""
    emulated = comparer.groups[contest.entries[0].values][0].modelled
    return [name for name in comparer.manifest.meters if name in emulated] or spared_channels(comparer.manifest, BOTH)
