"""A sparse load, measured by its events: the energy around each one against the quiet time beside it.

The long waits between them then add neither their noise nor their drift.
"""

import math
from typing import NamedTuple

import numpy as np

from .above_idle import AboveIdle, Spans, above_idle, idle_noise
from .area import Area
from .trace import Channel

_MOST_PERIODS = 1.5  # between two samples; an event could hide in one that was missed
# In standard errors of one bin's mean. A burst is sought in hundreds of pairs of bins, by their medians.
_TAIL_ERRORS, _BURST_ERRORS = 4, 9
_TAIL_SHARE, _BURST_SHARE = 0.005, 0.05  # of an event's energy: less is negligible


class Sparse(NamedTuple):
    net: AboveIdle  # in which an event that has a sample missing counts as the mean of the others
    interpolated_joules: float  # with such samples interpolated, as they are in a window that is measured whole


def is_sparse(events: Spans, window_ns: int, blur_ns: int) -> bool:
    """Whether most of the window is quiet."""
    return 0 < np.diff(_merged(events, blur_ns, blur_ns)).sum() <= window_ns / 2


def by_events(channel: Channel, events: Spans, idle_before: Spans, end_ns: int, blur_ns: int) -> Sparse | None:
    """The last event's quiet time lasts until `end_ns`. None if the events cannot be told from the time between."""
    if not len(events) or not is_sparse(events, end_ns - events.min(), blur_ns):
        return None
    area = Area(channel)
    tail_ns = _tail_ns(area, _merged(events, blur_ns, blur_ns), end_ns, blur_ns)
    if tail_ns is None:
        return None
    active = np.minimum(_merged(events, blur_ns, blur_ns + tail_ns), end_ns)
    usable = Area(channel, _MOST_PERIODS).is_valid(*active.T)
    if usable.mean() < 0.5:
        return None
    quiet = np.vstack([idle_before, _gaps(active, end_ns)])
    net = above_idle(area, active, quiet, usable)
    interpolated = net if usable.all() else above_idle(area, active, quiet)
    return net and interpolated and Sparse(net, interpolated.joules)


def _tail_ns(area: Area, active: Spans, end_ns: int, blur_ns: int) -> int | None:
    """How long the power stays up after an event, as when a server answers first and works afterwards.

    None if that is half of the gap, or if most gaps hold a burst at the same point. It could be late work, or a timer
    that keeps step with the events, and only the idle outside the load can tell which.
    """
    gaps = _gaps(active, end_ns)
    lengths = np.diff(gaps).ravel()
    gap_ns = int(np.median(lengths) * 0.9)
    active, starts = active[lengths >= gap_ns], gaps[lengths >= gap_ns, :1]
    edges = starts + np.arange(0, gap_ns + 1, blur_ns)
    watts = area.mean_watts(edges[:, :-1], edges[:, 1:])
    measured = ~np.isnan(watts).all(axis=1)
    if watts.shape[1] < 2 or not measured.any():
        return None
    levels = np.nanmedian(watts[measured], axis=1)
    excess = np.nan_to_num(watts[measured] - levels[:, None]) * blur_ns / 1e9  # joules in each bin of each gap
    event_joules = (
        np.nan_to_num(area.mean_watts(*active[measured].T) - levels) * np.diff(active[measured]).ravel() / 1e9
    )
    error_joules = math.sqrt(idle_noise(area, gaps, longest_block_ns=blur_ns) * blur_ns / 1e9 / len(excess))
    each_joules = abs(event_joules.mean())

    bins = 0  # it doubles, so that a long and low tail is found too
    while True:
        more = excess[:, bins : max(1, 2 * bins)]
        if (
            more.sum(axis=1).mean()
            <= _TAIL_ERRORS * error_joules * math.sqrt(more.shape[1]) + _TAIL_SHARE * each_joules
        ):
            break
        bins = max(1, 2 * bins)
    later = np.median(excess[:, bins:-1] + excess[:, bins + 1 :], axis=0)
    in_step = (later > _BURST_ERRORS * error_joules + _BURST_SHARE * each_joules).any()
    return None if in_step or 2 * bins > excess.shape[1] else bins * blur_ns


def _merged(events: Spans, before_ns: int, after_ns: int) -> Spans:
    """The events with these margins, in order, and joined where they then overlap."""
    starts, ends = np.sort(events[:, 0]) - before_ns, np.sort(events[:, 1]) + after_ns
    apart = starts[1:] > ends[:-1]
    return np.column_stack([np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])])


def _gaps(active: Spans, end_ns: int) -> Spans:
    """The one after each span."""
    return np.column_stack([active[:, 1], np.append(active[1:, 0], max(end_ns, active[-1, 1]))])
