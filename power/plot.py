"""Draws power against time."""

from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from . import meters
from .errors import BadInput
from .summary import Measured, Summary, gaps_ns

COLUMNS = 1500  # a longer trace is drawn as its mean and range in so many columns
MAX_PANELS = 12
MAX_GAPS = 5000
LINE, GAP = "#1f5fa8", "#f2b8b0"


def draw(summary: Summary, title: str, path: Path) -> None:
    if len(summary.channels) > MAX_PANELS:
        raise BadInput(f"--plot draws at most {MAX_PANELS} channels. Choose one with --power-column, or drop --plot")
    figure = Figure(figsize=(10, 1 + 2.4 * len(summary.channels)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(len(summary.channels), sharex=True, squeeze=False)[:, 0]
    for panel, measured in zip(panels, summary.channels, strict=True):
        gaps = np.array(list(islice(gaps_ns(measured.channel, measured.start_ns, measured.end_ns), MAX_GAPS)), int)
        time_ns, mean, low, high = _outline(measured, gaps.reshape(-1, 2))
        seconds = (time_ns - summary.origin_ns) / 1e9
        panel.fill_between(seconds, low, high, color=LINE, alpha=0.25, linewidth=0)
        # A counter's value is the level of the whole step that ends at it.
        stepped = measured.channel.counter and np.array_equal(low, high, equal_nan=True)
        panel.plot(seconds, mean, color=LINE, linewidth=0.9, drawstyle="steps-pre" if stepped else "default")
        if len(gaps):
            spans = [((start - summary.origin_ns) / 1e9, (end - start) / 1e9) for start, end in gaps]
            panel.broken_barh(spans, (0, 1), transform=panel.get_xaxis_transform(), color=GAP, label="gap")
            panel.legend(loc="lower right")
        panel.set_title(_caption(measured), loc="left", fontsize=10, parse_math=False)
        panel.set_ylabel("power (W)")
        panel.set_ylim(*(np.array([np.fmin.reduce(low, initial=0), np.fmax.reduce(high, initial=1e-9)]) * 1.08))
        panel.grid(alpha=0.3)
    start_ns, end_ns = min(each.start_ns for each in summary.channels), max(each.end_ns for each in summary.channels)
    panels[-1].set_xlim((start_ns - summary.origin_ns) / 1e9, (end_ns - summary.origin_ns) / 1e9)
    panels[-1].set_xlabel("time (s)")
    figure.savefig(path, dpi=120)


def _outline(measured: Measured, gaps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Times, and the mean, lowest and highest power at each; NaN breaks the line at a gap."""
    channel = measured.channel
    first, last = np.searchsorted(channel.time_ns, [measured.start_ns, measured.end_ns])
    rows = slice(max(first - 1, 0), last + 1)
    time_ns, low = channel.time_ns[rows], channel.watts[rows]
    mean = high = low
    if len(time_ns) > 2 * COLUMNS:
        starts = np.unique(np.searchsorted(time_ns, np.linspace(time_ns[0], time_ns[-1], COLUMNS, endpoint=False)))
        mean = np.add.reduceat(low, starts) / np.diff(starts, append=len(time_ns))
        time_ns, low, high = time_ns[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(low, starts)
    middles = gaps.sum(axis=1) // 2
    breaks = np.searchsorted(time_ns, middles)
    return np.insert(time_ns, breaks, middles), *(np.insert(watts, breaks, np.nan) for watts in (mean, low, high))


def _caption(measured: Measured) -> str:
    channel, energy = measured.channel, measured.energy
    name = channel.name + ("" if channel.meter == "log" else f" ({meters.label(channel.meter)})")
    if energy.joules is None:
        return f"{name}: no samples"
    error = f"; systematic error up to {energy.error_joules:.2g} J" if energy.error_joules else ""
    covered = energy.seconds - energy.gap_seconds
    return f"{name}: {energy.joules:.5g} J in {covered:.4g} s, mean {energy.mean_watts:.4g} W{error}"
