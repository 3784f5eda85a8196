"""From a run's trace and windows to its energy, and to whether it counts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from ...power.above_idle import AboveIdle, Spans, above_idle, blur_ns
from ...power.area import Area
from ...power.energy import Energy, integrate, net_error_joules, rejection_reason, stalled
from ...power.events import by_events
from ...power.trace import Channel, read_trace
from ...power.traceformat import ChannelHeader
from .clocks import uncertainty_ns
from .detection import LIMIT_ERRORS
from .record import ChannelResult, Run, Value, Window

# Raise it whenever the same raw files would give another result, and keep the old way for old runs.
METHOD = 3
MIN_SAMPLES = 20
JOULES_PER_MWH = 3.6
EVENTS = "events.csv"

_CLOCK_STEP_NS = 500_000
_SIGNIFICANT_ERRORS = 4
_NEGLIGIBLE_SHARE = 0.05


def describe_meter(channel: ChannelHeader) -> dict[str, Value]:
    """All that scales a channel's counts."""
    names = ("meter", "chip", "amps_per_count", "volts_per_count", "joules_per_count", "gain", "offset_amps")
    if channel.watts_per_count:  # left out otherwise, since older folders resume only with the very same keys
        names += ("watts_per_count",)
    return {name: getattr(channel, name) for name in names}


def write_events(folder: Path, events: Sequence[Window]) -> None:
    if events:
        (folder / EVENTS).write_text(
            "start_ns,end_ns\n" + "".join(f"{each.start_ns},{each.end_ns}\n" for each in events)
        )


def read_events(folder: Path) -> Spans:
    if not (folder / EVENTS).exists():
        return np.empty((0, 2), np.int64)
    return np.loadtxt(folder / EVENTS, np.int64, delimiter=",", skiprows=1, ndmin=2)


def with_energy(run: Run, trace_path: Path | None) -> Run:
    """For a run whose load succeeded: adds its channels by its own method, and sets its status and reason."""
    assert run.window
    if trace_path is None:  # it had no meter
        reason = "; ".join(_faults(run))
        return replace(run, status="failed" if reason else "ok", reason=reason)
    trace = read_trace(trace_path)
    results: dict[str, ChannelResult] = {}
    faults = list(_faults(run))
    notes = []
    for header in trace.header.channels:
        channel = trace.channels[header.name]
        load = integrate(channel, *astuple(run.window))
        idles = [integrate(channel, *astuple(each)) for each in (run.idle_window, run.idle_after_window) if each]
        result = _total(header, load)
        # Idle is only a mean, which a few gaps do not harm.
        judged = [load, *(idle for idle in idles if idle.gap_seconds > idle.seconds / 2)]
        if bad := next((each for each in judged if rejection_reason(each, channel.limits)), None):
            faults.append(f"{header.name}: {rejection_reason(bad, channel.limits)}")
        elif load.samples < MIN_SAMPLES:
            notes.append(f"no energy: under {MIN_SAMPLES} samples in the window; raise min_seconds")
        elif sum(idle.samples for idle in idles) < MIN_SAMPLES:
            notes.append(f"no energy above idle: under {MIN_SAMPLES} samples of idle; raise rest_seconds")
        if result.joules is not None and sum(idle.samples for idle in idles) >= MIN_SAMPLES:
            if run.method == 1:
                result = _subtract_idle_before(result, channel, load, idles[0])
            elif net := _net(run, channel, read_events(trace_path.parent)):
                result = _subtract_idle_around(result, header, channel, load, idles[0], *net)
        results[header.name] = replace(result, stalled=run.method > 1 and bad is not None and stalled(bad))
    reason = "; ".join(dict.fromkeys(faults or notes))
    return replace(run, channels=results, status="failed" if faults else "ok", reason=reason)


METHODS = dict.fromkeys((1, 2, METHOD), with_energy)


def _faults(run: Run) -> Iterator[str]:
    for role, node in run.nodes.items():
        if node.throttled:
            yield f"the {role} was throttled; cool it, or fix a lower frequency"
    if run.dropped_frames is not None:  # a whole-run capture, whose times are read against the power
        capture = run.clocks["capture"]
        if abs(capture.after.epoch_offset_ns - capture.before.epoch_offset_ns) > _CLOCK_STEP_NS:
            yield "the capture host's clock was stepped in mid-run"


def _total(header: ChannelHeader, load: Energy) -> ChannelResult:
    result = ChannelResult(
        meter=header.meter,
        samples=load.samples,
        rate_hz=load.rate_hz,
        coverage=load.coverage,
        gap_seconds=load.gap_seconds,
        clipped_seconds=load.clipped_seconds,
        min_volts=load.min_volts,
        calibration=describe_meter(header),
    )
    if load.mean_watts is None or load.samples < MIN_SAMPLES:
        return result
    # The little gap that a run may have is taken at the window's mean power; leaving it out would count it as zero.
    return replace(result, joules=load.mean_watts * load.seconds, error_joules=load.error_joules)


def _subtract_idle_before(result: ChannelResult, channel: Channel, load: Energy, idle: Energy) -> ChannelResult:
    """Method 1."""
    if load.mean_watts is None or idle.mean_watts is None:
        return result
    return replace(
        result,
        idle_watts=idle.mean_watts,
        net_joules=(load.mean_watts - idle.mean_watts) * load.seconds,
        net_error_joules=net_error_joules(channel, load, idle),
    )


def _net(run: Run, channel: Channel, events: Spans) -> tuple[AboveIdle, int] | None:
    """By the load's events where it has them, and how many those were."""
    assert run.idle_window and run.idle_after_window
    active = run.active_windows[channel.name]
    whole = above_idle(Area(channel), _spans(active), _spans(run.idle_window, run.idle_after_window))
    if not whole or not len(events):
        return whole and (whole, 0)
    margin_ns = blur_ns(channel.period_ns) + max(
        uncertainty_ns(run.clocks, role) for role in run.clocks if role != "capture"
    )
    margin_ns += run.clock_uncertainty_ns.get(channel.name, 0)
    sparse = by_events(channel, events, _spans(run.idle_window), active.end_ns, margin_ns)
    if not sparse:
        return whole, 0
    net, events_joules = sparse
    # Work between the events, such as a batch that a timer starts, would pass for idle.
    chance_joules = _SIGNIFICANT_ERRORS * math.hypot(whole.uncertainty_joules, net.uncertainty_joules)
    if run.method == 2:
        events_joules = net.joules
    else:
        net = replace(net, uncertainty_joules=math.hypot(net.uncertainty_joules, net.replaced_uncertainty_joules))
    missed = whole.joules - events_joules > chance_joules + _NEGLIGIBLE_SHARE * abs(net.joules)
    return (whole, 0) if missed else (net, len(events))


def _subtract_idle_around(
    result: ChannelResult,
    header: ChannelHeader,
    channel: Channel,
    load: Energy,
    idle: Energy,
    net: AboveIdle,
    events: int,
) -> ChannelResult:
    count_watts = header.watts_per_count or header.amps_per_count * header.gain * (load.mean_volts or 0)
    count_watts = max(count_watts, header.resolution_watts)
    # Noise of a count or more lets a mean resolve less than a count.
    dithered = net.noise * 1e9 / header.period_ns >= count_watts**2
    # A coarse meter may round idle down by half a step, and the load up by as much.
    resolution_joules = 0 if dithered else max(count_watts / 2, header.resolution_watts) * net.active_seconds
    raised = replace(load, mean_watts=net.idle_watts + net.joules / load.seconds)
    return replace(
        result,
        idle_watts=net.idle_watts,
        net_joules=net.joules,
        net_error_joules=net_error_joules(channel, raised, replace(idle, mean_watts=net.idle_watts)),
        net_uncertainty_joules=net.uncertainty_joules,
        resolution_joules=resolution_joules,
        detection_limit_joules=max(LIMIT_ERRORS * net.uncertainty_joules, resolution_joules),
        events=events,
    )


def _spans(*windows: Window) -> Spans:
    return np.array([astuple(window) for window in windows])
