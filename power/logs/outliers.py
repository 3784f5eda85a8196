"""Samples that can hardly be true. They stay in the result unless the user drops them, since bursts are real too."""

import numpy as np

from .gaps import BLOCK
from .notes import Notes
from .series import Series

SPIKE_FACTOR = 50
SUSTAINED = 4  # this many samples in a row are a burst, not a spike
RARE = 0.01  # the share of samples past which spikes are the load's own pattern
NEGLIGIBLE = 0.01  # of the typical power
HUGE_WATTS = 5000  # past this a burst is a spike too, however long it lasts
NAMED = 3


def check_outliers(name: str, series: Series, drop: bool, notes: Notes) -> None:
    """Names them in a warning. With `drop`, makes them NaN in place."""
    watts = series.values
    thinned = watts[:: len(watts) // BLOCK + 1]
    thinned = thinned[~np.isnan(thinned)]
    if len(thinned) < 3:
        return
    kinds = {f"over {SPIKE_FACTOR} times its usual level": _spikes(watts, float(np.median(np.abs(thinned))))}
    if np.count_nonzero(thinned > 0) > np.count_nonzero(thinned < 0):
        kinds["negative among positive"] = np.flatnonzero(watts < -_noise_watts(thinned))
    for kind, rows in kinds.items():
        if len(rows := rows[~np.isnan(watts[rows])]):
            notes.add(f"{_places(series, rows)}: {name} is {kind}. {_result(series, rows, drop)}")
            if drop:
                watts[rows] = np.nan


def _noise_watts(watts: np.ndarray) -> float:
    """How far below zero a sample may plausibly be. A meter at rest reads a little to either side of it."""
    positive, jitter = watts[watts > 0], np.median(np.abs(np.diff(watts)))
    noise = float(max(NEGLIGIBLE * np.median(positive), 8 * jitter if positive.min() < jitter / 4 else 0))
    return noise if watts[watts >= 0].min() <= noise else 0  # never at rest, so even -1 among 200 W is an error code


def _spikes(watts: np.ndarray, typical: float) -> np.ndarray:
    if max(np.fmax.reduce(watts), -np.fmin.reduce(watts)) <= SPIKE_FACTOR * typical:
        return np.empty(0, int)
    sustained = typical
    for start in range(0, len(watts) - SUSTAINED + 1, BLOCK):
        sizes = np.abs(watts[start : start + BLOCK + SUSTAINED - 1])
        runs = np.minimum.reduce([sizes[shift : len(sizes) - SUSTAINED + 1 + shift] for shift in range(SUSTAINED)])
        sustained = np.fmax.reduce(runs, initial=sustained)
    rows = _beyond(watts, SPIKE_FACTOR * sustained)
    rare = sustained and len(rows) <= max(SUSTAINED - 1, RARE * len(watts))
    return np.union1d(rows if rare else rows[:0], _beyond(watts, max(HUGE_WATTS, SPIKE_FACTOR * typical)))


def _beyond(watts: np.ndarray, limit: float) -> np.ndarray:
    return np.flatnonzero((watts > limit) | (watts < -limit))


def _places(series: Series, rows: np.ndarray) -> str:
    places = ", ".join(f"line {series.lines[row]} ({series.values[row]:.4g} W)" for row in rows[:NAMED])
    return places + (f" and {len(rows) - NAMED} more" if len(rows) > NAMED else "")


def _result(series: Series, rows: np.ndarray, drop: bool) -> str:
    if drop:
        return "That is left out as a gap"
    spans_ns = series.time_ns.take(rows + 1, mode="clip") - series.time_ns.take(rows - 1, mode="clip")
    return f"That adds about {series.values[rows] @ spans_ns / 2e9:.4g} J, which --drop-outliers leaves out as a gap"
