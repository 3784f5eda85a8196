"""From a run's trace and windows to its energy, and to whether it counts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...power.energy import Energy, integrate, net_error_joules, spoiled
from ...power.trace import Channel, read_trace
from ...power.traceformat import ChannelHeader
from .record import ChannelResult, Run, Value

# Raise it whenever the same raw files would give another result, and keep the old way for old runs.
METHOD = 1
MIN_SAMPLES = 20
JOULES_PER_MWH = 3.6

_CLOCK_STEP_NS = 500_000


def describe_meter(channel: ChannelHeader) -> dict[str, Value]:
    """All that scales a channel's counts."""
    names = ("meter", "chip", "amps_per_count", "volts_per_count", "joules_per_count", "gain", "offset_amps")
    return {name: getattr(channel, name) for name in names}


def with_energy(run: Run, trace_path: Path) -> Run:
    """For a run whose load succeeded: adds its channels, and settles its status and reason."""
    assert run.window and run.idle_window
    trace = read_trace(trace_path)
    results: dict[str, ChannelResult] = {}
    faults = list(_faults(run))
    notes = []
    for header in trace.header.channels:
        channel = trace.channels[header.name]
        load = integrate(channel, run.window.start_ns, run.window.end_ns)
        idle = integrate(channel, run.idle_window.start_ns, run.idle_window.end_ns)
        results[header.name] = _result(header, channel, load, idle)
        # Idle is only a mean, which a few gaps do not harm.
        if fault := spoiled(load) or (spoiled(idle) if idle.gap_seconds > idle.seconds / 2 else None):
            faults.append(f"{header.name}: {fault}")
        elif load.samples < MIN_SAMPLES:
            notes.append(f"no energy: under {MIN_SAMPLES} samples in the window; raise min_seconds")
        elif idle.samples < MIN_SAMPLES:
            notes.append(f"no energy above idle: under {MIN_SAMPLES} samples of idle; raise rest_seconds")
    reason = "; ".join(dict.fromkeys(faults or notes))
    return replace(run, channels=results, status="failed" if faults else "ok", reason=reason)


METHODS = {METHOD: with_energy}


def _faults(run: Run) -> Iterator[str]:
    for role, node in run.nodes.items():
        if node.throttled:
            yield f"the {role} was throttled; cool it, or fix a lower frequency"
    if run.dropped_frames is not None:  # a whole-run capture, whose times are read against the power
        capture = run.clocks["capture"]
        if abs(capture.after.epoch_offset_ns - capture.before.epoch_offset_ns) > _CLOCK_STEP_NS:
            yield "the capture host's clock was stepped in mid-run"


def _result(header: ChannelHeader, channel: Channel, load: Energy, idle: Energy) -> ChannelResult:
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
    result = replace(result, joules=load.mean_watts * load.seconds, error_joules=load.error_joules)
    if idle.mean_watts is None or idle.samples < MIN_SAMPLES:
        return result
    return replace(
        result,
        idle_watts=idle.mean_watts,
        net_joules=(load.mean_watts - idle.mean_watts) * load.seconds,
        net_error_joules=net_error_joules(channel, load, idle),
    )
