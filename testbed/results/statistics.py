"""95% intervals. They come from repeats, never from the samples inside a run, which are correlated."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist, fmean, median
from typing import Any, NamedTuple

CONFIDENCE = 0.95
NORMAL_QUANTILE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)  # a half-width, in known standard errors

_OUTLIER_SCORE = 3.5 / 0.6745  # in median absolute deviations: the modified z-score of Iglewicz and Hoaglin (1993)
_OUTLIER_SHARE = 0.2
_OUTLIER_FACTOR = 2  # among few values, whose own spread says little
FEWEST_FOR_OUTLIERS, MANY_FOR_OUTLIERS = 3, 5


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    def through(self, monotonic: Callable[[float], float]) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(monotonic(self.value))
        return Estimate(monotonic(self.value), *sorted((monotonic(self.low), monotonic(self.high))))

    def widened(self, half_width: float) -> "Estimate":
        """With at least this half-width, if it has an interval at all."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, min(self.low, self.value - half_width), max(self.high, self.value + half_width))

    def within(self, low: float, high: float) -> bool:
        return self.low is not None and self.high is not None and low < self.low and self.high < high

    def outside(self, low: float, high: float) -> bool:
        return self.within(-math.inf, low) or self.within(high, math.inf)


class _InBlock(float):
    block: str


def in_block(value: float, block: str) -> float:
    """A repeat from one bench or day of a merged campaign. `mean`, `ratio` and `differ` then allow for the blocks.

    Arithmetic gives a plain number, so mark what is derived from it again.
    """
    if not block:
        return value
    marked = _InBlock(value)
    marked.block = block
    return marked


def block_of(value: float) -> str:
    return value.block if isinstance(value, _InBlock) else ""


def by_block(values: Sequence[float]) -> dict[str, list[float]]:
    blocks: dict[str, list[float]] = {}
    for value in values:
        blocks.setdefault(block_of(value), []).append(float(value))
    return blocks


class _Mean(NamedTuple):
    value: float
    variance: float  # of the mean
    freedom: float


def mean(values: Sequence[float], first_stage: int | None = None) -> Estimate:
    """Student's interval; none from a single value.

    When values were added until the interval was narrow, Student's alone would be too narrow, because such a rule
    stops when the spread is small by chance. Stein's (1945), from the spread of the `first_stage` values, is not.
    The wider is given.

    Blocks count equally, and the interval is that of their means, since a block's repeats share its error.
    """
    found = _mean(values, first_stage)
    if not found.freedom:
        return Estimate(found.value)
    half_width = _half_width(found)
    return Estimate(found.value, found.value - half_width, found.value + half_width)


def precise(values: Sequence[float], share: float, first_stage: int) -> bool:
    """Whether the interval's half-width is at most this share of the mean."""
    estimate = mean(values, first_stage) if values else None
    return bool(
        estimate and estimate.high is not None and estimate.high - estimate.value <= share * abs(estimate.value)
    )


def ratio(
    numerators: Sequence[float],
    denominators: Sequence[float],
    first_stages: tuple[int | None, int | None] = (None, None),
    among: int = 1,
) -> Estimate | None:
    """The ratio of two independent means, with Fieller's interval. It has none if the denominator could be zero.

    As one `among` many, it is widened so that all of them hold together 95% of the time (Bonferroni).
    """
    if not numerators or not denominators:
        return None
    tops, bottoms = by_block(numerators), by_block(denominators)
    if len(tops | bottoms) > 1 and (shared := [block for block in tops if block in bottoms]):
        return _ratio_within([(tops[block], bottoms[block]) for block in shared], among)
    top, bottom = _mean(numerators, first_stages[0]), _mean(denominators, first_stages[1])
    if bottom.value <= 0:
        return None
    value = top.value / bottom.value
    if not top.freedom or not bottom.freedom:
        return Estimate(value)
    difference = _difference(top, bottom._replace(variance=value**2 * bottom.variance))
    if not difference.variance:
        return Estimate(value, value, value)
    t_squared = t_value(difference.freedom, among) ** 2
    scale = bottom.value**2 - t_squared * bottom.variance
    if scale <= 0:
        return Estimate(value)
    half_width = math.sqrt(t_squared * (top.value**2 * bottom.variance + scale * top.variance))
    centre = top.value * bottom.value
    return Estimate(value, (centre - half_width) / scale, (centre + half_width) / scale)


def paired_ratio(
    pairs: Sequence[tuple[float, float]], first_stage: int | None = None, among: int = 1
) -> Estimate | None:
    """The ratio of the means of each pair's first and second, with Fieller's interval. What a pair shares cancels."""
    if not pairs:
        return None
    tops, bottoms = (by_block(side) for side in zip(*pairs, strict=True))
    if len(tops) == 1:
        return _fieller(pairs, first_stage, among)
    between = _fieller([(fmean(tops[block]), fmean(bottoms[block])) for block in tops], None, among)
    return _no_narrower(between, _fieller([(float(top), float(bottom)) for top, bottom in pairs], None, among))


def paired_error(pairs: Sequence[tuple[float, float]]) -> float | None:
    """The standard error of `paired_ratio`. Fieller's interval of a few pairs narrows much faster than it does."""
    if len(pairs) < 2 or (bottom := fmean(second for _, second in pairs)) <= 0:
        return None
    value = fmean(first for first, _ in pairs) / bottom
    return math.sqrt(_mean([first - value * second for first, second in pairs], None).variance) / bottom


def repeats_to_narrow(count: int, share: float, among: int = 1, most: int = 1000) -> int | None:
    """How many repeats would narrow the interval of `count` to this share of its width. None if over `most`."""
    wanted = share * t_value(count - 1, among) / math.sqrt(count)
    return next((more for more in range(count + 1, most + 1) if t_value(more - 1, among) / more**0.5 < wanted), None)


def missed_share(repeats: int) -> float:
    """A kind of run that is up to this common is missed by all of so many repeats at least one time in twenty."""
    return 1 - (1 - CONFIDENCE) ** (1 / repeats)


def differ(firsts: Sequence[float], seconds: Sequence[float], first_stage: int | None = None, among: int = 1) -> bool:
    """Welch's test, as one `among` many. It takes logarithms where it can, since noise grows with the cost."""
    if len(by_block([*firsts, *seconds])) > 1:
        found = ratio(firsts, seconds, among=among)
        return bool(found and found.outside(1, 1))
    scale = math.log if min(*firsts, *seconds) > 0 else float
    difference = _difference(*(_mean(list(map(scale, values)), first_stage) for values in (firsts, seconds)))
    return abs(difference.value) > t_value(difference.freedom, among) * math.sqrt(difference.variance)


def outliers(values: Sequence[float]) -> list[bool]:
    """Outliers are only marked: leaving out slow runs would make means too low, and intervals too narrow."""
    if len(values) < FEWEST_FOR_OUTLIERS:
        return [False] * len(values)
    centre = median(values)
    distances = [abs(value - centre) for value in values]
    limit = max(_OUTLIER_SCORE * median(distances), _OUTLIER_SHARE * abs(centre))
    many = len(values) >= MANY_FOR_OUTLIERS
    return [
        distance > limit and (many or not centre / _OUTLIER_FACTOR <= value <= centre * _OUTLIER_FACTOR)
        for value, distance in zip(values, distances, strict=True)
    ]


def rank_correlation(firsts: Sequence[float], seconds: Sequence[float]) -> float | None:
    """Spearman's. None if either series is constant, and so has no order."""
    from scipy.stats import spearmanr  # slow to import, and seldom needed

    if min(len(set(firsts)), len(set(seconds))) < 2:
        return None
    correlation: Any = spearmanr(firsts, seconds)
    return round(float(correlation.statistic), 12)  # an exported 0.8 should not read 0.7999999999999999


@lru_cache(maxsize=256)
def t_value(freedom: float, among: int = 1) -> float:
    from scipy.special import stdtrit  # slow to import, and `plan` has no use for it

    return float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / among))


def _ratio_within(blocks: Sequence[tuple[list[float], list[float]]], among: int) -> Estimate | None:
    """Each block's numerators against its own denominators, so that what a bench adds to both cancels."""
    if len(blocks) == 1:
        return ratio(*blocks[0], among=among)
    means = [(fmean(tops), fmean(bottoms)) for tops, bottoms in blocks]
    between = _fieller(means, None, among)
    if not between or not all(bottom > 0 for _, bottom in means):
        return between
    levelled = ([each / fmean(block[1]) for block in blocks for each in block[side]] for side in (0, 1))
    return _no_narrower(between, ratio(next(levelled), next(levelled), among=among))


def _no_narrower(between: Estimate | None, pooled: Estimate | None) -> Estimate | None:
    """A few blocks can agree by chance more closely than their repeats do."""
    if between and pooled and pooled.low is not None and pooled.high is not None:
        return between.widened((pooled.high - pooled.low) / 2)
    return between


def _fieller(pairs: Sequence[tuple[float, float]], first_stage: int | None, among: int) -> Estimate | None:
    count, (top, bottom) = len(pairs), (fmean(side) for side in zip(*pairs, strict=True))
    if bottom <= 0:
        return None
    value = top / bottom
    if count < 2:
        return Estimate(value)
    residuals = [first - value * second for first, second in pairs]
    spread = _mean(residuals, first_stage)
    t_squared = t_value(spread.freedom, among) ** 2
    scale = bottom**2 - t_squared * _mean([second for _, second in pairs], None).variance
    shared = math.fsum(each * (second - bottom) for each, (_, second) in zip(residuals, pairs, strict=True))
    lean = t_squared * shared / (count * (count - 1))
    if scale <= 0:
        # Fieller's has no ends. Amounts that are all above zero still have a ratio, whose logarithm has an interval.
        if min(map(min, pairs)) <= 0:
            return Estimate(value)
        logs = _mean([math.log(first / second) for first, second in pairs], first_stage)
        factor = math.exp(min(50, t_value(logs.freedom, among) * math.sqrt(logs.variance)))
        return Estimate(value, value / factor, value * factor)
    half_width = math.sqrt(lean**2 + scale * t_squared * spread.variance)
    return Estimate(value, value - (lean + half_width) / scale, value - (lean - half_width) / scale)


def _mean(values: Sequence[float], first_stage: int | None) -> _Mean:
    if isinstance(values[0], _InBlock) and len(blocks := by_block(values)) > 1:
        between = _mean([fmean(each) for each in blocks.values()], None)
        pooled = _mean(list(map(float, values)), None)._replace(value=between.value)
        return max(between, pooled, key=_half_width)
    count = len(values)
    centre = math.fsum(values) / count
    squares = math.fsum((value - centre) ** 2 for value in values)
    student = _Mean(centre, squares / (count * max(1, count - 1)), count - 1)
    if not first_stage or not 1 < first_stage < count:
        return student
    first = _mean(values[:first_stage], None)
    return max(student, _Mean(centre, first.variance * first_stage / count, first.freedom), key=_half_width)


def _difference(first: _Mean, second: _Mean) -> _Mean:
    variance = first.variance + second.variance
    spread = first.variance**2 / first.freedom + second.variance**2 / second.freedom
    # Welch's degrees of freedom are too many when a small sample with little spread is compared with a large one.
    most = 2 * min(first.freedom, second.freedom)
    return _Mean(first.value - second.value, variance, min(variance**2 / spread, most) if spread else most)


def _half_width(found: _Mean) -> float:
    return t_value(found.freedom) * math.sqrt(found.variance)
