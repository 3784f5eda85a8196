"""The one rule by which the report, its summary in the terminal and `advise` call a difference sure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from . import statistics
from .cells import first_stage
from .detection import NetEnergy, distinguishable
from .pairs import Rounds, looks, ratio_of_rounds
from .record import Manifest
from .statistics import Estimate

Grade = Literal["sure", "likely", "unclear", "untested", "undetected"]

_ROUNDING = 1e-9  # an emulator's repeats have no noise, and equal counts may still differ in a float's last digit
_TESTS = 3  # the stricter ones, which share the risk equally
_FEWEST_FOR_SPREAD = 3


@dataclass(frozen=True)
class Series:
    """One cell's repeats of one quantity."""

    rounds: Rounds
    net: NetEnergy | None = None  # if it is an energy above idle, which has a detection limit

    @property
    def detected(self) -> bool:
        return not self.net or self.net.detected

    @cached_property
    def spread(self) -> float | None:
        """The standard deviation of its logarithms. In a merged folder, that would hide how the benches differ."""
        values = list(self.rounds.values())
        if len(values) < _FEWEST_FOR_SPREAD or not self.detected or min(values) <= 0:
            return None
        if len(statistics.by_block(values)) > 1:
            return None
        centre = fmean(logs := [math.log(each) for each in values])
        return math.sqrt(math.fsum((each - centre) ** 2 for each in logs) / (len(logs) - 1))


@dataclass(frozen=True)
class Difference:
    ratio: Estimate | None  # with its own 95% interval. None under the detection limit
    grade: Grade

    @property
    def sure(self) -> bool:
        return self.grade == "sure"

    @property
    def lower(self) -> bool:
        return bool(self.ratio and self.ratio.value < 1)


def difference(
    manifest: Manifest, top: Series, bottom: Series, rivals: int = 2, margin: float = math.inf
) -> Difference:
    """It is likely if the ratio's interval leaves out 1, and the difference is above the detection limit.

    It is sure if it also survives an allowance for every pair of the `rivals`, the choices that are ranked together.
    The cheapest of many is picked after the fact, so allowing only for its own comparisons would be too little.
    `margin` is the larger of the two that `noise_margin` gives.
    """
    if not (top.detected and bottom.detected):
        return Difference(None, "undetected")
    ratio = ratio_of_rounds(manifest, top.rounds, bottom.rounds)
    if min(len(top.rounds), len(bottom.rounds)) < 2:
        return Difference(ratio, "untested")
    too_small = top.net and bottom.net and not distinguishable(top.net, bottom.net)
    if not ratio or too_small or not _excludes_one(ratio):
        return Difference(ratio, "unclear")
    tops, bottoms, tests = list(top.rounds.values()), list(bottom.rounds.values()), _tests(rivals)
    if not statistics.by_block(tops).keys() & statistics.by_block(bottoms):  # it may be their benches that differ
        return Difference(ratio, "likely")
    survives = (fmean(tops) < fmean(bottoms)) == (ratio.value < 1) and (
        # Few repeats say little of their own noise, but the noisiest of many choices sets a ceiling on it.
        (ratio.value > 0 and abs(math.log(ratio.value)) > margin * math.sqrt(1 / len(tops) + 1 / len(bottoms)))
        # Two quiet choices can be told apart although another is noisy.
        or statistics.differ(tops, bottoms, first_stage(manifest), tests * len(looks(manifest.campaign)))
        # Pairing by round sees through drift.
        or _excludes_one(ratio_of_rounds(manifest, top.rounds, bottom.rounds, tests))
    )
    return Difference(ratio, "sure" if survives else "likely")


def noise_margin(manifest: Manifest, own: Series, rivals: Sequence[Series]) -> float:
    """How far chance could move a logarithm of one run, if every choice were as noisy as the noisiest."""
    known = [each for each in rivals if each.spread is not None]
    if own.spread is None or not known:
        return math.inf
    freedom = sum(min(len(each.rounds), first_stage(manifest) or math.inf) - 1 for each in known)
    tests = _tests(len(rivals)) * len(looks(manifest.campaign))
    return statistics.t_value(max(1, freedom), tests) * max(each.spread or 0 for each in (own, *known))


def _tests(rivals: int) -> int:
    return _TESTS * math.comb(max(2, rivals), 2)


def _excludes_one(ratio: Estimate | None) -> bool:
    return bool(ratio and ratio.outside(1 - _ROUNDING, 1 + _ROUNDING))
