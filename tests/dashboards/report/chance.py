"""Seeded simulations of the intervals, `compare` and the rule for "sure", for tests and benchmarks."""

import math
import random

from gatewatt.testbed.results import statistics
from gatewatt.testbed.results.sure import Series, difference, noise_margin
from gatewatt.testbed.results.verdict import outcome_of
from tests.dashboards.report.invented import campaign_of, manifest_of


def _lognormal(sigma):
    return lambda chance: chance.lognormvariate(-(sigma**2) / 2, sigma)


# Each has a mean of 1.
NOISES = {
    "normal, 2%": lambda chance: chance.gauss(1, 0.02),
    "normal, 10%": lambda chance: chance.gauss(1, 0.1),
    "lognormal, σ 0.1": _lognormal(0.1),
    "lognormal, σ 0.25": _lognormal(0.25),
    "exponential": lambda chance: chance.expovariate(1),
    "one in ten at 1.6×": lambda chance: chance.gauss(1, 0.02) * (1.6 if chance.random() < 0.1 else 1) / 1.06,
}
PROMISED = list(NOISES)[:4]


def measure(noise, chance, repeats, precision=0.0, most=30):
    """A cell's values, repeated by the runner's rule."""
    values = [NOISES[noise](chance) for _ in range(repeats)]
    while precision and len(values) < most and not statistics.precise(values, precision, repeats):
        values.append(NOISES[noise](chance))
    return values


def coverage(noise, repeats, precision=0.0, *, trials, of_ratio=False):
    """Among the intervals that are given."""
    chance, stage = random.Random(f"{noise}/{repeats}/{precision}"), repeats if precision else None
    covered = given = 0
    for _ in range(trials):
        values = measure(noise, chance, repeats, precision)
        if of_ratio:
            halves = [value / 2 for value in values]
            estimate = statistics.ratio(halves, measure(noise, chance, repeats, precision), (stage, stage))
        else:
            estimate = statistics.mean(values, stage)
        if estimate.low is not None:
            given += 1
            covered += estimate.low <= (0.5 if of_ratio else 1) <= estimate.high
    return covered / given if given else math.nan


def alarms(noise, comparisons, repeats=(5, 5), precision=0.0, *, trials, threshold=0.0, first_rises_by=0.0):
    """The share of pairs of campaigns in which any comparison is called worse."""
    chance = random.Random(f"{noise}/{comparisons}/{repeats}/{precision}")
    stages = repeats[::-1] if precision else (None, None)

    def worse(rise):
        before, after = (measure(noise, chance, count, precision) for count in repeats)
        ratio = statistics.ratio([value * (1 + rise) for value in after], before, stages, among=comparisons)
        return outcome_of(ratio, threshold) == "worse"

    rises = [first_rises_by] + [0.0] * (comparisons - 1)
    return sum(any(map(worse, rises)) for _ in range(trials)) / trials


def sure_rankings(noise, choices, repeats, *, trials, saving=0.0, drift=0.0, noisy=None):
    """The share of rankings in which the cheapest is surely cheaper than some other, and than every other.

    The choices cost the same, but for the first one's `saving`. `drift` moves all of a round's runs together.
    If only the first `noisy` choices have this noise, the others have a tenth of it.
    """
    chance, manifest = random.Random(f"{noise}/{choices}/{repeats}/{saving}"), manifest_of(campaign_of("quick"))
    shares = [1 - saving, *[1] * (choices - 1)]
    scales = [1 if noisy is None or at < noisy else 0.1 for at in range(choices)]
    some = every = 0
    for _ in range(trials):
        levels = [chance.lognormvariate(0, drift) for _ in range(repeats)]
        costs = [
            Series({at: share * level * (1 + scale * (NOISES[noise](chance) - 1)) for at, level in enumerate(levels)})
            for share, scale in zip(shares, scales, strict=True)
        ]
        cheapest, *others = sorted(costs, key=lambda each: sum(each.rounds.values()))
        margins = {id(each): noise_margin(manifest, each, costs) for each in costs}
        sure = [
            difference(manifest, cheapest, each, choices, max(margins[id(cheapest)], margins[id(each)])).sure
            for each in others
        ]
        some += any(sure)
        every += all(sure) and (not saving or cheapest is costs[0])
    return some / trials, every / trials
