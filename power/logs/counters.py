"""Turns a column of energy into the mean power of each step."""

from dataclasses import replace

import numpy as np

from ..errors import BadInput
from .gaps import BLOCK, GAP_FACTOR, long_steps
from .hints import Hints
from .notes import Notes
from .series import Series, note_missing
from .titles import Column

MIN_RISES = 5


def looks_like_total(values: np.ndarray) -> bool:
    """A running total falls only when it wraps or restarts."""
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    return bool(rises >= max(MIN_RISES, 20 * falls))


def mean_watts(series: Series, column: Column, hints: Hints, notes: Notes) -> Series:
    """Each value of the result is the mean since the row before, and NaN if that step is a gap."""
    if hints.hold:
        raise BadInput(f"column {column.title!r} holds energy, which needs no --hold. Drop the flag")
    known = np.isfinite(series.values)
    if np.count_nonzero(known) < 2:
        return series[:0]
    if _kind(series.values if known.all() else series.values[known], column, hints, notes) == "step":
        series = _with_first_step(series, hints, notes)
        note_missing(series, column, "which is a gap", notes)
        joules, gaps = series.values, long_steps(series.time_ns, hints.max_gap_seconds)
    else:
        note_missing(series, column, "so the totals around it are used", notes)
        if not known.all():  # at either end there is no total to bridge to, which leaves a gap
            known[[0, -1]] = True
            series = series[known]
        joules = _differences(series, column, notes)
        # A counter goes on counting while nobody reads it, so a long step is no gap unless the user says so.
        gaps = long_steps(series.time_ns, hints.max_gap_seconds) if hints.max_gap_seconds else np.empty(0, int)
    joules[gaps + 1] = np.nan
    for start in range(0, len(joules) - 1, BLOCK):
        joules[start + 1 : start + BLOCK + 1] /= np.diff(series.time_ns[start : start + BLOCK + 1]) / 1e9
    joules[0] = joules[1]  # no step ends at the first row, but it counts as a sample
    return replace(series, values=joules)


def _kind(values: np.ndarray, column: Column, hints: Hints, notes: Notes) -> str:
    total = looks_like_total(values)
    if not (total or hints.energy_kind):
        raise BadInput(
            f"column {column.title!r} holds energy. Give --energy-kind total if it is a running total, "
            "or --energy-kind step if each row has the energy of its own step"
        )
    if total and hints.energy_kind == "step":
        notes.add(f"column {column.title!r} keeps rising. If it is a running total, give --energy-kind total")
    if hints.energy_kind == "total" and 4 * np.count_nonzero(values[1:] < values[:-1]) > len(values):
        notes.add(f"column {column.title!r} often falls. If each row has its own energy, give --energy-kind step")
    if not hints.energy_kind:
        notes.add(f"column {column.title!r} is read as a running total. If it is not, give --energy-kind step")
    return hints.energy_kind or "total"


def _differences(series: Series, column: Column, notes: Notes) -> np.ndarray:
    """Overwrites the totals."""
    joules = series.values
    np.subtract(joules[1:], joules[:-1], out=joules[1:])
    joules[0] = 0
    falls = np.flatnonzero(joules < 0)
    if len(falls):
        # After a false reading, such as a zero while a plug restarts, the step back to the true total is no energy.
        rises = np.flatnonzero(joules > 0)
        usual = np.quantile(joules[rises[:: len(rises) // BLOCK + 1]], 0.5, method="lower") if len(rises) else 0
        for side in (-1, 0) if len(rises) else ():
            beside = rises.take(np.searchsorted(rises, falls) + side, mode="clip")
            joules[beside[joules[beside] >= np.maximum(-joules[falls], GAP_FACTOR * usual)]] = np.nan
        joules[falls] = np.nan
        notes.add_lines(
            series.lines[falls],
            f"column {column.title!r} falls, as when a counter wraps or restarts. That step is treated as a gap",
        )
    return joules


def _with_first_step(series: Series, hints: Hints, notes: Notes) -> Series:
    """The first row's step has no start, so it is taken to be as long as the second's."""
    if not series.values[0] or np.isnan(series.values[0]):
        return series
    if series.time_ns[0] == 0 and not hints.interval_seconds:
        notes.add(f"line {series.lines[0]}: its {series.values[0]:.4g} J were spent before time 0, and are left out")
        return series
    start_ns = 2 * series.time_ns[0] - series.time_ns[1]
    lines = np.insert(series.lines, 0, series.lines[0])
    return Series(lines, np.insert(series.time_ns, 0, start_ns), np.insert(series.values, 0, 0))
