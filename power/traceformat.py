"""The trace format: one line of JSON, then records of a fixed size. docs/traces.md describes it."""

import json
import math
import struct
from dataclasses import MISSING, asdict, dataclass, fields
from enum import IntFlag
from typing import Any

from .errors import BadInput
from .limits import Limits

VERSION = 1
MAGIC = b'{"gatewatt_trace": '
MAX_HEADER_BYTES = 1 << 20
MODES = ("energy", "waveform")

# time_ns, two counts that `ChannelHeader.scale` turns into watts, channel, flags
RECORD = struct.Struct("<qiIHH")
RECORD_FIELDS = [("time_ns", "<i8"), ("first", "<i4"), ("second", "<u4"), ("channel", "<u2"), ("flags", "<u2")]
RECORD_BYTES = RECORD.size
MAX_COUNTS = 2**31 - 1
_MIN_GAP_NS = 50_000_000  # a shorter break, as when the scheduler is late, is interpolated and counted


class Flag(IntFlag):
    """The low twelve bits are faults, whose record is no sample. The high four are notes on a valid sample."""

    NO_ANSWER = 0x001
    BUS_ERROR = 0x002
    RESET = 0x004
    CLIPPED = 0x008
    STALLED = 0x010
    CLOCK_STEP = 0x020
    WRONG_CHIP = 0x040
    GARBLED = 0x080
    STALE = 0x100
    LOST_SAMPLES = 0x200
    HELD_VOLTS = 0x1000
    MARKED = 0x2000
    ENDS_MILLISECOND = 0x4000


FAULTS = 0x0FFF


@dataclass(frozen=True)
class Budget:
    """Worst-case systematic errors: a share of the power, and an offset in each of its factors."""

    gain: float
    offset_amps: float
    offset_volts: float


@dataclass(frozen=True)
class ChannelHeader:
    name: str
    meter: str  # its kind, or "simulated"
    chip: str  # its kind, even when simulated
    period_ns: int  # from one sample to the next, nominally
    watch_ns: int | None  # how much of that the meter watches the current, if it says
    max_step_ns: int  # a longer step between samples is a gap
    amps_per_count: float = 0.0
    volts_per_count: float = 0.0
    joules_per_count: float = 0.0  # above zero for an energy counter
    gain: float = 1.0
    offset_amps: float = 0.0
    budget: Budget | None = None
    source: dict[str, Any] | None = None  # wiring and settings, for people to read
    watts_per_count: float = 0.0  # above zero for a meter that gives watts alone
    limits: Limits | None = None  # None in a trace from before headers had them
    stated_volts: float = 0.0  # above zero for a counter that measures only the current, at the user's voltage
    resolution_watts: float = 0.0  # the step between the meter's readings, where that is not one count
    by_millisecond: bool = False  # a counter whose records come in groups, each ending with ENDS_MILLISECOND

    def scale(self, first: Any, second: Any) -> tuple[Any, Any, Any]:
        """Watts, volts and amps from a record's counts, or from arrays of them. None where the meter has none."""
        if self.joules_per_count > 0:
            watts, volts = first * self.joules_per_count * 1e9 / second, self.stated_volts
            return (watts, watts * 0 + volts, watts / volts) if volts else (watts, None, None)  # NaN stays NaN
        if self.watts_per_count > 0:
            return first * self.watts_per_count, None, None
        volts, amps = second * self.volts_per_count, first * self.amps_per_count * self.gain + self.offset_amps
        return amps * volts, volts, amps


def max_step_ns(period_ns: int) -> int:
    """The usual one, which lets a single sample be missed."""
    return max(_MIN_GAP_NS, period_ns * 5 // 2)


@dataclass(frozen=True)
class Header:
    boot_id: str
    mode: str
    epoch_offset_ns: int  # add to a record's time for Unix time
    channels: tuple[ChannelHeader, ...]
    version: int = VERSION

    def encode(self) -> bytes:
        content = asdict(self)
        return json.dumps({"gatewatt_trace": content.pop("version"), **content}).encode() + b"\n"

    @classmethod
    def decode(cls, line: bytes | str) -> "Header":
        try:
            content = json.loads(line)
            version = content["gatewatt_trace"]
            if version <= VERSION:
                channels = tuple(map(_channel, content["channels"]))
                if not 0 < len(channels) == len({channel.name for channel in channels}):
                    raise ValueError("its channels are missing or repeated")
                return _build(cls, {**content, "channels": channels, "version": version})
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise BadInput(f"line 1 is not a valid trace header ({error}). Record the trace again") from None
        raise BadInput(f"the trace has format {version}, and this gatewatt reads up to {VERSION}. Upgrade gatewatt")


def _channel(content: dict[str, Any]) -> ChannelHeader:
    budget = _build(Budget, content["budget"]) if dict(content).get("budget") else None
    limits = _build(Limits, dict(content["limits"])) if content.get("limits") is not None else None
    channel = _build(ChannelHeader, {**content, "budget": budget, "limits": limits})
    scale = max(channel.joules_per_count, channel.watts_per_count, min(channel.amps_per_count, channel.volts_per_count))
    watch_ns = channel.period_ns if channel.watch_ns is None else channel.watch_ns
    if min(scale, channel.period_ns, watch_ns, channel.max_step_ns, channel.gain) <= 0:
        raise ValueError(f"channel {channel.name} lacks its scale or timing")
    return channel


def _build(kind: Any, content: dict[str, Any]) -> Any:
    """Ignores unknown keys, so that later versions may add some."""
    values = {}
    for field in fields(kind):
        value = content[field.name] if field.default is MISSING else content.get(field.name, field.default)
        if field.type is float:
            valid = math.isfinite(value)
        else:
            valid = field.type not in (int, int | None, str) or isinstance(value, field.type)
        if not valid:
            raise ValueError(f"{field.name} is {value!r}")
        values[field.name] = value
    return kind(**values)
