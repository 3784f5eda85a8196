"""From what size of input a primitive's hardware costs less energy than software."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Literal

from ...testbed.results.bounds import ratio_columns
from ...testbed.results.cells import columns, good, net_of, per_operation, rates
from ...testbed.results.comparer import Comparer
from ...testbed.results.folder import Folder
from ...testbed.results.formatting import Row
from ...testbed.results.pairs import ratio_between
from ...testbed.results.record import Run
from . import hardware
from .libraries import KERNEL, OWN

Series = dict[int, list[Run]]  # one implementation's good runs, by size

# SIMD is software: a Cortex-A7's NEON is no crypto hardware.
_HARDWARE, _SOFTWARE = (hardware.INSTRUCTIONS, hardware.ENGINE), (hardware.NONE, hardware.SIMD)


@dataclass(frozen=True)
class BreakEven:
    """One algorithm in hardware, against the same in software."""

    hardware: Row  # the two cells, at the smallest size that both have
    software: Row
    gains: Sequence[Row]  # for each size: software's time and energy over hardware's, each with _low and _high
    # In energy above idle, among the measured sizes. It loses before "from", and is undecided before "by".
    pays: Literal["always", "never", "from", "by", "undecided"]
    from_bytes: float | None = None


def break_even_points(folder: Folder, runs: Sequence[Run]) -> list[BreakEven]:
    channel = next(iter(folder.manifest.meters), "")
    groups: dict[tuple[object, ...], dict[str, Series]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for run in good(runs):
        if run.cell["size"] and per_operation([run], channel, "net_joules"):
            implementation = str({**run.cell, "size": None})
            rivals = groups[run.cell["algorithm"], run.cell["threads"], run.cell.get("target", "")]
            rivals[implementation][int(run.cell["size"])].append(run)
    comparer = Comparer(folder.manifest, runs)
    return [
        _break_even(comparer, fast, slow, channel)
        for _, group in sorted(groups.items())
        for fast, slow in _pairs([group[name] for name in sorted(group)])
    ]


def _pairs(group: Sequence[Series]) -> Iterator[tuple[Series, Series]]:
    """Against the same library's software; and the kernel's, or the user's own firmware, against the fastest."""
    software = [each for each in group if _first(each).results["hardware"] in _SOFTWARE]
    for fast in (each for each in group if _first(each).results["hardware"] in _HARDWARE):
        rivals = [each for each in software if each.keys() & fast.keys()]
        library = _first(fast).cell["library"]
        chosen = [each for each in rivals if _first(each).cell["library"] == library]
        outside = [each for each in rivals if each not in chosen]
        if library in (KERNEL, OWN) and outside:
            size = max(set(fast).intersection(*outside) or {0})
            chosen.append(max(outside, key=lambda each: (len(each), fmean(rates(each.get(size, [])) or [0]))))
        yield from ((fast, slow) for slow in chosen)


def _break_even(comparer: Comparer, fast: Series, slow: Series, channel: str) -> BreakEven:
    sizes = sorted(fast.keys() & slow.keys())
    joules = {size: [per_operation(side[size], channel, "net_joules") for side in (slow, fast)] for size in sizes}
    gains, clear = [], []
    for size in sizes:
        soft, hard = (net_of(comparer.manifest, side[size], channel) for side in (slow, fast))
        over, under = (comparer.values_of(side[size][0].cell) for side in (slow, fast))
        found = comparer.difference(over, under, [channel], net=True)
        assert soft and hard and found
        bounds = {"hardware": hard.bound, "software": soft.bound}
        gains.append(
            {"size": size}
            | columns("time", ratio_between(comparer.manifest, fast[size], slow[size], rates))
            | ratio_columns("energy", found.ratio, bounds)
        )
        clear.append(found.sure)
    cells = [side[sizes[0]][0].cell | side[sizes[0]][0].results for side in (fast, slow)]
    savings = [fmean(joules[size][0]) - fmean(joules[size][1]) for size in sizes]
    wins, losses = (
        [sure and sign * saving > 0 for sure, saving in zip(clear, savings, strict=True)] for sign in (1, -1)
    )
    result = partial(BreakEven, cells[0], cells[1], gains)
    if all(wins) or not wins[-1]:
        return result("always" if all(wins) else "never" if all(losses) else "undecided")
    below = max(index for index, win in enumerate(wins) if not win)
    if not losses[below]:
        return result("by", sizes[below + 1])
    # Costs are a fixed part and a part for each byte, so the saving is a straight line between two sizes.
    share = savings[below] / (savings[below] - savings[below + 1])
    return result("from", sizes[below] + share * (sizes[below + 1] - sizes[below]))


def _first(series: Series) -> Run:
    return next(iter(series.values()))[0]
