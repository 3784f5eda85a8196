"""Energy above idle: the energy of each active span, less the idle power on both sides of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .area import Area, Times

Spans = Times  # one row for each span: its start and its end

_LEAST_BLOCK_PERIODS = 3
_BLOCKS_OF_A_SPAN = 8
_CPU_CLOCK_TICK_NS = 4_000_000


@dataclass(frozen=True)
class AboveIdle:
    joules: float
    uncertainty_joules: float  # one standard error, were the active spans as noisy as the quiet ones
    idle_watts: float
    active_seconds: float
    noise: float  # as `idle_noise` gives it
    replaced_uncertainty_joules: float = 0  # one standard error of taking some active spans at the mean of the others


def blur_ns(period_ns: int) -> int:
    """How far from an event a meter may show it. The virtual bench's model also lags by a tick of its CPU clocks."""
    return period_ns * 5 // 2 + _CPU_CLOCK_TICK_NS


def above_idle(area: Area, active: Spans, quiet: Spans, usable: NDArray[np.bool_] | None = None) -> AboveIdle | None:
    """Idle runs in a straight line from each quiet span to the next, so a steady drift cancels.

    Active spans that are not `usable` are taken at the mean of the others. None if either kind has no samples.
    """
    quiet = quiet[area.covered_seconds(*quiet.T) > 0]
    watts = area.mean_watts(*active.T)
    used = ~np.isnan(watts) & (True if usable is None else usable)
    if not len(quiet) or not used.any():
        return None
    active, watts = active[used], watts[used]
    seconds = np.diff(active).ravel() / 1e9 / used.mean()

    # Where each active span lies among the quiet ones: 2.25 is a quarter of the way from the third to the fourth.
    place = np.interp(active.mean(axis=1), quiet.mean(axis=1), np.arange(len(quiet)))
    before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), place % 1
    weights = np.bincount(before, seconds * (1 - share), len(quiet)) + np.bincount(after, seconds * share, len(quiet))
    levels = area.mean_watts(*quiet.T)

    noise = idle_noise(area, quiet, longest_block_ns=np.median(np.diff(active)))
    variance = noise * (seconds.sum() / used.mean() + np.sum(weights**2 / area.covered_seconds(*quiet.T)))
    # Idle may have changed at any one moment, and not evenly.
    variance += np.sum(((levels[after] - levels[before]) * seconds) ** 2) / 12
    each_joules = (watts - levels[before] * (1 - share) - levels[after] * share) * seconds * used.mean()
    return AboveIdle(
        joules=float(watts @ seconds - levels @ weights),
        uncertainty_joules=float(np.sqrt(variance)),
        idle_watts=float(levels @ weights / seconds.sum()),
        active_seconds=float(seconds.sum()),
        noise=noise,
        replaced_uncertainty_joules=_replacement_error(each_joules, len(used) - len(each_joules)),
    )


def _replacement_error(known: NDArray[np.float64], replaced: int) -> float:
    """The unknown values scatter about the true mean, and so does the mean that replaces them."""
    spread = known.std(ddof=1) if len(known) > 1 else abs(known[0])
    return float(spread * np.sqrt(replaced + replaced**2 / len(known)))


def idle_noise(area: Area, quiet: Spans, longest_block_ns: float = np.inf) -> float:
    """The variance, in square joules, that each second adds to an energy.

    It is Allan's (1966), from the differences of neighbouring blocks, so it takes in bursts and leaves out drift.
    """
    wanted_ns = min(np.median(np.diff(quiet)) / _BLOCKS_OF_A_SPAN, longest_block_ns)
    block_ns = round(max(wanted_ns, _LEAST_BLOCK_PERIODS * area.period_ns))
    starts = np.concatenate([np.arange(start, end - block_ns + 1, block_ns) for start, end in quiet])
    steps = np.diff(area.mean_watts(starts, starts + block_ns))
    steps = steps[~np.isnan(steps)]
    return float(np.mean(steps**2) / 2 * block_ns / 1e9) if len(steps) else 0.0
