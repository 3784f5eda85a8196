"""The one rule by which the report, its summary in the terminal and `advise` call a difference sure."""

import math
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Series:
    """One cell's repeats of one quantity."""

    rounds: Rounds
    net: NetEnergy | None = None  # if it is an energy above idle, which has a detection limit

    @property
    def detected(self) -> bool:
        return not self.net or self.net.detected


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


def difference(manifest: Manifest, top: Series, bottom: Series, rivals: int = 2) -> Difference:
    """It is likely if the ratio's interval leaves out 1, and the difference is above the detection limit.

    It is sure if it also survives an allowance for every pair of the `rivals`, the choices that are ranked together.
    The cheapest of many is picked after the fact, so allowing only for its own comparisons would be too little.
    """
    if not (top.detected and bottom.detected):
        return Difference(None, "undetected")
    ratio = ratio_of_rounds(manifest, top.rounds, bottom.rounds)
    if min(len(top.rounds), len(bottom.rounds)) < 2:
        return Difference(ratio, "untested")
    too_small = top.net and bottom.net and not distinguishable(top.net, bottom.net)
    if not ratio or too_small or not _excludes_one(ratio):
        return Difference(ratio, "unclear")
    pairs = math.comb(max(2, rivals), 2)
    return Difference(ratio, "sure" if _survives(manifest, top.rounds, bottom.rounds, ratio, pairs) else "likely")


def _survives(manifest: Manifest, tops: Rounds, bottoms: Rounds, ratio: Estimate, pairs: int) -> bool:
    """Pairing by round sees through drift, and Welch's test does better with few repeats. Each gets half the risk."""
    tests, firsts, seconds = 2 * pairs, list(tops.values()), list(bottoms.values())
    agrees = (fmean(firsts) < fmean(seconds)) == (ratio.value < 1)
    if agrees and statistics.differ(firsts, seconds, first_stage(manifest), tests * len(looks(manifest.campaign))):
        return True
    return agrees and _excludes_one(ratio_of_rounds(manifest, tops, bottoms, tests))


def _excludes_one(ratio: Estimate | None) -> bool:
    return bool(ratio and ratio.outside(1 - _ROUNDING, 1 + _ROUNDING))
