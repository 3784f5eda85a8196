"""What each factor does to the energy, from the pairs of cells that differ in that factor alone."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from .cells import Counterparts, Values
from .comparer import Comparer
from .folder import Folder
from .record import Run, Value
from .sure import Difference

Pair = tuple[Values, Values]


@dataclass(frozen=True)
class Effect:
    """How one value of a factor changes the energy, over the pairs of cells that differ in nothing else."""

    factor: str
    value: Any
    against: Any
    channel: str
    net: bool
    pairs: int
    median_percent: float
    least_percent: float
    most_percent: float
    lower: int  # pairs in which it is surely lower
    higher: int
    undetected: int  # further pairs, left out because an energy is under its detection limit
    differences: Sequence[Difference]  # of each pair


def effects(folder: Folder, runs: Sequence[Run]) -> list[Effect]:
    comparer, found = Comparer(folder.manifest, runs), []
    for factor, value, against, pairs in _contrasts(comparer):
        for channel, net in itertools.product(folder.manifest.meters, (False, True)):
            every = [each for pair in pairs if (each := comparer.difference(*pair, [channel], net=net))]
            if not (known := [each for each in every if each.ratio]):
                continue
            percents = [100 * (each.ratio.value - 1) for each in known if each.ratio]
            found.append(
                Effect(
                    factor=factor,
                    value=value,
                    against=against,
                    channel=channel,
                    net=net,
                    pairs=len(known),
                    median_percent=median(percents),
                    least_percent=min(percents),
                    most_percent=max(percents),
                    lower=sum(each.sure and each.lower for each in known),
                    higher=sum(each.sure and not each.lower for each in known),
                    undetected=sum(each.grade == "undetected" for each in every),
                    differences=known,
                )
            )
    return found


def _contrasts(comparer: Comparer) -> Iterator[tuple[str, Value, Value, list[Pair]]]:
    """Each value against the baseline or the first; of numbers, only the largest against the smallest."""
    manifest, groups = comparer.manifest, comparer.groups
    baseline = manifest.description.baseline
    places = {factor: at for at, factor in enumerate(manifest.campaign.factors)}
    for factor in sorted(places, key=lambda factor: not baseline or factor != baseline[0]):
        at = places[factor]
        seen = dict.fromkeys(value for values in groups if (value := values[at]) is not None)
        levels = [*(value for value in manifest.campaign.levels[factor] if value in seen), *seen]
        if len(seen) < 2:
            continue
        if not any(isinstance(value, str) for value in levels):
            levels = [min(levels), max(levels)]  # pyright: ignore[reportArgumentType]
        against = baseline[1] if baseline and factor == baseline[0] and baseline[1] in levels else levels[0]
        counterparts = Counterparts(manifest, groups, factor, against)
        pairs: dict[Value | None, list[Pair]] = defaultdict(list)
        for values in groups:
            for other in (comparer.values_of(run.cell) for run in counterparts.of(values)[:1]):
                if comparer.do_the_same_job(values, other):
                    pairs[values[at]].append((values, other))
        yield from ((factor, value, against, pairs[value]) for value in dict.fromkeys(levels) if pairs[value])
