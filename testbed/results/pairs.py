"""The ratio of any two cells of one campaign, from the runs that they had in the same rounds."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from . import statistics
from .cells import first_stage, good
from .record import CampaignRecord, Manifest, Run

Measure = Callable[[Sequence[Run]], list[float]]  # a value for each run that has one, as `per_operation` gives
Rounds = Mapping[int, float]  # one cell's value in each round that it has a good run in


def ratio_between(
    manifest: Manifest, top: Sequence[Run], bottom: Sequence[Run], measure: Measure, among: int = 1
) -> statistics.Estimate | None:
    """One cell over another. What drifts from round to round cancels, and so does what differs between blocks."""
    return ratio_of_rounds(manifest, by_round(top, measure), by_round(bottom, measure), among)


def ratio_of_rounds(manifest: Manifest, tops: Rounds, bottoms: Rounds, among: int = 1) -> statistics.Estimate | None:
    """Cells with under two rounds in common are taken as independent."""
    tests = among * len(looks(manifest.campaign))
    stage = first_stage(manifest) if manifest.campaign.settings.get("precision") else None
    if len(pairs := _in_both(tops, bottoms)) > 1:
        return statistics.paired_ratio(pairs, stage, tests)
    return statistics.ratio(list(tops.values()), list(bottoms.values()), (stage, stage), tests)


def by_round(runs: Sequence[Run], measure: Measure) -> Rounds:
    return {run.repeat: value for run in good(runs) for value in measure([run])}


def mean_by_round(runs: Sequence[Run], values: Sequence[float]) -> Rounds:
    """`values` are those of the runs. Two cells that are the same configuration have two runs in each round."""
    found = defaultdict(list)
    for run, value in zip(runs, values, strict=False):
        found[run.repeat, run.block].append(value)
    return {repeat: statistics.in_block(fmean(each), block) for (repeat, block), each in found.items()}


def paired(top: Sequence[Run], bottom: Sequence[Run], measure: Measure) -> list[tuple[float, float]]:
    """Of each round in which both have a good run."""
    return _in_both(by_round(top, measure), by_round(bottom, measure))


def looks(campaign: CampaignRecord) -> list[int]:
    """The rounds after which a campaign may end. Each is a chance of a false alarm, so they are few."""
    settings = campaign.settings
    rounds = [int(settings["repeats"])]
    while settings.get("until_decided", "off") != "off" and rounds[-1] < int(settings["max_repeats"]):
        rounds.append(min(2 * rounds[-1], int(settings["max_repeats"])))
    return rounds


def _in_both(tops: Rounds, bottoms: Rounds) -> list[tuple[float, float]]:
    return [(tops[repeat], bottoms[repeat]) for repeat in sorted(tops.keys() & bottoms.keys())]
