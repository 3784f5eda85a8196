"""Checks of the sensors, and of which sensor is on which board."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence

from ...power.above_idle import blur_ns
from ...power.energy import Energy
from ...power.traceformat import ChannelHeader
from ...workloads.bench import Bench
from ...workloads.finding import Check, Finding
from ...workloads.shell import Shell
from ..bench import meter_code
from ..bench.recorder import Recorder
from ..bench.usage import read_machines, sampler_cpu_percent
from ..results.formatting import with_unit
from ..targets.agent import AgentTarget
from .loading import busy, metering, supply

LEAST_RISE_WATTS = 0.05  # one busy core of a small board adds several times this
CROSSTALK_SHARE = 0.3

_COSTLY_PERCENT = 5
_WINDOW_SECONDS = 1.5
_WINDOW_SAMPLES = 10  # for a slow meter


def each_sensor(bench: Bench) -> Iterator[Finding]:
    if not bench.meters:
        remedy = "Add gatewatt_sensors, or use `gatewatt run --meter none` and join a meter's own log afterwards."
        yield Check("sensor", "bench").warning("there is none", remedy)
    for role, meters in bench.meters_by_reader().items():
        host = bench.require(role, AgentTarget)
        argv, environment = meter_code.command(host, meter_code.CHECK), meter_code.environment(meters)
        finished = host.run(argv, seconds=120, environment=environment, instrument=True)
        if finished.status:
            remedy = "Run `gatewatt provision`, which installs what they need."
            yield Check("sensor", role).failed(f"{host.name} cannot read its sensors: {finished.error_summary}", remedy)
            continue
        for found in json.loads(finished.stdout):
            check = Check("sensor", found["name"])
            if found["ok"]:
                volts = f" at {found['volts']:.2f} V" if found["volts"] else ""
                yield check.ok(f"{found['watts']:#.3g} W{volts} ({found['meter']})")
            else:
                yield check.failed(found["problem"])


def wiring(bench: Bench) -> Iterator[Finding]:
    """Loads one metered board at a time, and sees which sensor notices."""
    loaded: dict[str, dict[str, Energy]] = {}
    with Recorder(bench) as recorder:
        channels = {channel.name: channel for channel in recorder.header.channels}
        period_ns = max(channel.period_ns for channel in channels.values())
        seconds = max(_WINDOW_SECONDS, _WINDOW_SAMPLES * period_ns / 1e9)
        with metering(bench, recorder) as idle:
            before = read_machines(bench)
            time.sleep(seconds)
            after = read_machines(bench)
        for role, node in bench.having(Shell, [role for role in bench.metered if role in channels]).items():
            time.sleep(blur_ns(period_ns) / 1e9)  # a slow meter still shows the load before
            with busy([node]):
                time.sleep(blur_ns(period_ns) / 1e9)
                with metering(bench, recorder) as loaded[role]:
                    time.sleep(seconds)
    for name, channel in channels.items():
        energy = loaded.get(name, idle)[name]
        if name in loaded and (rises := _rises(idle, loaded[name], bench.metered)):
            yield attribution(name, rises, channel.meter, channel.resolution_watts or channel.watts_per_count)
            percent = sampler_cpu_percent(before[name], after[name])
            if percent is not None and rises[name] >= LEAST_RISE_WATTS:
                yield _sampler_cost(channel, percent, rises[name], idle[name].mean_watts or 0)
        elif name in bench.metered and name not in loaded:
            remedy = "Give it some work yourself, and see in `gatewatt live` that this channel follows."
            yield Check("wiring", name).warning("not checked, since gatewatt cannot load this device", remedy)
        yield supply(Check("supply", name), energy, channel, "under load" if name in loaded else "at idle")
        yield _sampling(name, energy, recorder.clock_uncertainty_ns.get(name))


def _rises(idle: Mapping[str, Energy], loaded: Mapping[str, Energy], roles: Sequence[str]) -> dict[str, float]:
    """Empty if a sensor gave nothing. A channel of no role may rightly follow any board, as a wall plug does."""
    pairs = {role: (idle[role].mean_watts, loaded[role].mean_watts) for role in roles if role in idle}
    rises = {role: busy - calm for role, (calm, busy) in pairs.items() if calm is not None and busy is not None}
    return rises if len(rises) == len(pairs) else {}


def _sampler_cost(channel: ChannelHeader, percent: float, rise_watts: float, idle_watts: float) -> Finding:
    """Its power cannot be measured with the sampler off, so it is its share of what busy cores add."""
    check, watts = Check("sampler", channel.name), rise_watts * percent / max(1, 100 - percent)
    finding = (
        f"reading sensors takes {percent:.2g}% of this board's CPU time, which is about {with_unit([watts], 'W')[0]} "
        f"of its {idle_watts:#.3g} W at idle ({channel.meter}). That counts in total energy, but not above idle"
    )
    if percent > _COSTLY_PERCENT:
        return check.warning(finding, "It also slows a load that needs every core. Let another host read the sensors.")
    return check.ok(finding)


def _sampling(name: str, energy: Energy, uncertainty_ns: int | None) -> Finding:
    finding = f"{energy.rate_hz:.{0 if energy.rate_hz >= 10 else 1}f} samples a second"
    if uncertainty_ns is not None:
        finding += f", placed on the other channels' clock to ±{uncertainty_ns / 1e6:.2f} ms"
    return Check("sampling", name).ok(finding)


def attribution(role: str, rises: Mapping[str, float], label: str, step_watts: float = 0) -> Finding:
    """`rises` are the watts by which each role's sensor rose while this role's board was busy."""
    check = Check("wiring", role)
    other = next((name for name in rises if name != role), "")
    others = f" and the {other}'s by {rises[other]:+z.2f} W" if other else ""
    seen, other_watts = (
        f"loading it moved its own sensor by {rises[role]:+z.2f} W{others} ({label})",
        rises.get(other, 0),
    )
    if max(rises.values()) < LEAST_RISE_WATTS:
        if step_watts > 2 * LEAST_RISE_WATTS:
            finding = f"its meter's steps of {step_watts:g} W are too coarse to tell: {seen}"
            return check.warning(finding, "Use a finer meter, or a finer setting of this one.")
        return check.failed(
            f"no sensor is on this board: {seen}", "Power the board through its sensor, and nothing else."
        )
    if rises[role] < CROSSTALK_SHARE * other_watts:
        return check.failed(
            f"the sensors are swapped: {seen}", "Swap the server's and the client's entries in gatewatt_sensors."
        )
    if other_watts > CROSSTALK_SHARE * rises[role]:
        remedy = "Give each board its own lead from the supply, through its own sensor, and stop other work on both."
        return check.failed(f"both sensors carry this board's current: {seen}", remedy)
    return check.ok(seen)
