"""The points that gatewatt writes. docs/influxdb.md describes them, and users' queries rely on every name."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from ...pcap.timing import Connection
from ...power.energy import integrate
from ...power.trace import Channel
from .lines import Value, point, points, series, tag_value
from .names import CONNECTION_TAGS, Fields, factor_tag, factor_tags, typed_fields

# The plain names of these are left to factors.
_CONNECTION_FIELDS = {
    "client": "client_address",
    "server": "server_address",
    "group": "negotiated_group",
    "requests": "requests_seen",
    "protocol": "wire_protocol",
    "transport": "wire_transport",
}


@dataclass(frozen=True)
class Origin:
    """The tags of every point."""

    bench: str
    campaign: str
    campaign_id: str
    meter: str


@dataclass(frozen=True)
class Region:
    """A run as a stretch of Unix time."""

    run: str
    label: str
    kind: str
    status: str
    reason: str
    start_ns: int
    end_ns: int


def samples(origin: Origin, channel: Channel) -> bytes:
    """The channel's times are Unix times. A fault has no point, so that it stays a gap."""
    fields = {"watts": channel.watts, "volts": channel.volts, "amps": channel.amps}
    return points(_channel_series("power", origin, channel), fields, channel.time_ns)


def second(origin: Origin, channel: Channel, start_ns: int, end_ns: int) -> bytes:
    """Summarises one second, or the part of it that was recorded."""
    energy = integrate(channel, start_ns, end_ns)
    inside = (channel.time_ns >= start_ns) & (channel.time_ns < end_ns) & ~np.isnan(channel.watts)
    fields = {"mean_watts": energy.mean_watts, "rate_hz": energy.rate_hz, "gap_seconds": energy.gap_seconds}
    fields["seconds"] = energy.seconds
    if inside.any():
        watts = channel.watts[inside]
        fields |= {"min_watts": watts.min(), "max_watts": watts.max()}
        fields |= {"volts": channel.volts[inside].mean(), "amps": channel.amps[inside].mean()}
    return point(_channel_series("power_1s", origin, channel), fields, start_ns - start_ns % 10**9)


def region(origin: Origin, run: Region) -> bytes:
    fields = {"run": run.run, "label": run.label, "reason": run.reason, "end_ms": run.end_ns // 10**6}
    return point(series("run", asdict(origin) | {"kind": run.kind, "status": run.status}), fields, run.start_ns)


def factors(origin: Origin, varied: Sequence[str], every: Mapping[str, object], time_ns: int) -> bytes:
    """The tags of `energy` against which dashboards chart it. Their times keep them in order."""
    tags = [factor_tag("energy", name, every) for name in varied] or ["cell"]
    start = series("factor", asdict(origin))
    return b"".join(point(start, {"tag": tag_value(tag)}, time_ns + rank) for rank, tag in enumerate(tags))


def result(origin: Origin, run: Region, cell: Fields, row: Fields) -> bytes:
    """`row` is the run's row of `runs.csv`."""
    fields = {name: value for name, value in row.items() if name not in (*cell, "meter", "status")}
    return _cell_point("result", origin, run, cell, {"status": run.status}, fields, run.start_ns)


def energy(origin: Origin, run: Region, cell: Fields, channel: str, fields: Fields) -> bytes:
    return _cell_point("energy", origin, run, cell, {"channel": channel}, {"run": run.run, **fields}, run.start_ns)


def connection(origin: Origin, run: Region, cell: Fields, capture: str, timing: Connection, time_ns: int) -> bytes:
    row = {_CONNECTION_FIELDS.get(name, name): value for name, value in timing.row().items() if name != "start_ns"}
    fields = {name: value for name, value in row.items() if isinstance(value, Value)} | {"capture": capture}
    tags = {name: fields.pop(name, None) for name in CONNECTION_TAGS}
    # Two connections can start in one microsecond of a capture, and would then be one point.
    time_ns += timing.connection % 1000
    return _cell_point("connection", origin, run, cell, tags, {"run": run.run, **fields}, time_ns)


def _channel_series(measurement: str, origin: Origin, channel: Channel) -> str:
    return series(measurement, asdict(origin) | {"meter": channel.meter, "channel": channel.name})


def _cell_point(
    measurement: str, origin: Origin, run: Region, cell: Fields, tags: Fields, fields: Fields, time_ns: int
) -> bytes:
    tags = {**factor_tags(measurement, cell), **vars(origin), "cell": run.label, **tags}
    return point(series(measurement, tags), typed_fields(measurement, fields), time_ns)
