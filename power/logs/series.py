"""One column's samples, and the steps that put them in order of time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import BadInput
from .dates import SECOND
from .gaps import BLOCK, long_steps, usual_step_ns, with_midpoints
from .hints import Hints
from .notes import Notes
from .titles import Column

FAST_STEP_NS = 1000  # few meters log more than a million samples a second
FAST_TIED_STEP_NS = 5000  # and none of those has a coarse clock


@dataclass(frozen=True, eq=False)
class Series:
    lines: NDArray[np.uint32]
    time_ns: NDArray[np.int64]
    values: NDArray[np.float64]

    def __getitem__(self, rows: np.ndarray | slice) -> "Series":
        return Series(self.lines[rows], self.time_ns[rows], self.values[rows])


def note_missing(series: Series, column: Column, result: str, notes: Notes) -> None:
    lines = series.lines[np.isnan(series.values)]
    notes.add_lines(lines, f"column {column.title!r} has an empty or unreadable cell, {result}")


def on_own_clock(series: Series, hold: bool) -> Series:
    """Drops the empty cells that stand for no missing sample, because their rows are there for another column."""
    empty = np.isnan(series.values)
    if not empty.any() or np.count_nonzero(~empty) < 2:
        return series
    rows = np.flatnonzero(~empty)
    skips = np.diff(rows) > 1
    if hold or 2 * np.count_nonzero(skips) > len(skips):
        return series[rows]
    # The column is filled in most rows. Where it keeps its pace across empty cells, it has lost nothing.
    steps = np.abs(np.diff(series.time_ns[rows]))
    on_pace = steps <= 1.5 * np.quantile(steps, 0.5, method="lower")
    if not (skips & on_pace).any():
        return series
    missing = np.repeat([False, *(~on_pace).tolist(), False], np.diff(rows, prepend=0, append=len(empty)))
    return series[~empty | missing]


def in_order(series: Series, hints: Hints, notes: Notes, explain: Callable[[int, int], str | None]) -> Series:
    """The series with times that rise strictly. `explain` may know why time starts again between two lines."""
    later, earlier = series.time_ns[1:], series.time_ns[:-1]
    rises, falls = later > earlier, later < earlier
    if rises.any() and falls.any():
        against = falls if np.count_nonzero(rises) >= np.count_nonzero(falls) else rises
        before, line = series.lines[against.argmax() :][:2].tolist()
        problem = explain(before, line) or (
            "time runs backwards, as after a restart of the meter or a change of its clock. Split the log there, "
            "choose another --time-column, or give --interval if the rows are evenly spaced"
        )
        raise BadInput(f"line {line}: {problem}")
    if falls.any():
        notes.add("time runs backwards throughout, so the log is read newest first")
        series = series[::-1]
    ties = len(rises) - np.count_nonzero(rises | falls)
    if ties and ties == len(rises):
        raise BadInput(
            "every row has the same time. Give the time between rows with --interval, or choose another --time-column"
        )
    if ties:
        notes.add(f"{ties} rows repeat the time before them, and are spread evenly up to the next time")
        series = replace(series, time_ns=_spread_ties(series.time_ns, hints.hold))
    if len(rises) and not (hints.interval_seconds or "time" in hints.units):
        step_ns = usual_step_ns(series.time_ns)
        if step_ns <= (FAST_TIED_STEP_NS if ties else FAST_STEP_NS):
            notes.add(
                f"its times imply {1000 / step_ns:.3g} million samples a second. "
                "If the meter is slower, the header's unit is wrong, so give the right one with --time-unit"
            )
    return series


def multiply(amps: Series, volts: Series, hints: Hints) -> Series:
    """Power from a current and a voltage with different times, in place. A gap in either is one in the power."""
    if len(volts.time_ns) < 2 or len(amps.time_ns) < 2:
        return replace(amps, values=np.full(len(amps.values), np.nan))
    if hints.hold:  # either may change while the other holds
        time_ns = np.union1d(amps.time_ns, volts.time_ns)
        time_ns = time_ns[time_ns >= max(amps.time_ns[0], volts.time_ns[0])]
        amps, volts = (each[np.searchsorted(each.time_ns, time_ns, "right") - 1] for each in (amps, volts))
        return Series(np.maximum(amps.lines, volts.lines), time_ns, amps.values * volts.values)
    start_ns, step_ns = volts.time_ns[0], usual_step_ns(volts.time_ns)
    pauses = long_steps(volts.time_ns, hints.max_gap_seconds)
    time_ns, values = with_midpoints(volts.time_ns, pauses), np.insert(volts.values, pauses + 1, np.nan)
    # The first and last readings reach one step further, since the two columns seldom start or end together.
    offsets = np.concatenate(([-step_ns], time_ns - start_ns, [time_ns[-1] - start_ns + step_ns])).astype(float)
    values = np.pad(values, 1, "edge")
    for start in range(0, len(amps.values), BLOCK):
        rows = slice(start, start + BLOCK)
        amps.values[rows] *= np.interp(amps.time_ns[rows] - start_ns, offsets, values, np.nan, np.nan)
    return amps


def _spread_ties(time_ns: NDArray[np.int64], hold: bool) -> NDArray[np.int64]:
    """Spreads out rows that share a time, as when a meter logs faster than its clock ticks."""
    tick_ns = usual_step_ns(time_ns)
    tick_ns = min(tick_ns, SECOND) if hold else tick_ns  # the steps of held values say nothing of the clock
    spread = time_ns.copy()
    for start in range(0, len(time_ns), BLOCK):
        own = time_ns[start : start + BLOCK]
        starts = np.flatnonzero(np.diff(own, prepend=own[0] - 1))
        firsts = np.append(np.searchsorted(time_ns, own[0]), start + starts[1:])
        ends = np.append(firsts[1:], np.searchsorted(time_ns, own[-1], "right"))
        counts, room_ns = ends - firsts, np.minimum(time_ns.take(ends, mode="clip") - own[starts], tick_ns)
        if ends[-1] == len(time_ns):  # the last tick was probably left early, so it keeps the pace of the one before
            before = firsts[-1] - np.searchsorted(time_ns, time_ns[firsts[-1] - 1])
            counts[-1], room_ns[-1] = max(counts[-1], before), tick_ns
        if (room_ns < counts).any():
            raise BadInput("its times imply over a billion samples a second. Give the right unit with --time-unit")
        tick = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(own)))
        spread[start : start + BLOCK] += (
            (start + np.arange(len(own)) - firsts[tick]) * (room_ns / counts)[tick]
        ).astype(int)
    return spread
