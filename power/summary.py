"""The energy in a file, ours or another meter's, with all that its reader should know."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from .energy import BLOCK_STEPS, Energy, integrate, rejection_reason, valid_steps
from .errors import BadInput
from .logs import Clock, Hints, LogChannel
from .logs.hold import held_joules
from .trace import Channel, is_trace, read_trace
from .wording import sentence

GAPS_NAMED = 3
HOLD_TOLERANCE = 0.05
MIN_SHARE_OF_LOG = 0.8


@dataclass(frozen=True)
class Measured:
    channel: Channel
    start_ns: int
    end_ns: int
    energy: Energy
    started: str | None  # the window's start in ISO 8601, as far as the file tells it


@dataclass(frozen=True)
class Summary:
    origin_ns: int  # the file's first record, from which people count seconds
    channels: list[Measured]
    warnings: list[str]


def summarise(
    path: Path, from_seconds: float | None = None, to_seconds: float | None = None, hints: Hints | None = None
) -> Summary:
    """The window is cut to each channel's own first and last record."""
    hints = hints or Hints()
    channels, clock, offset_ns, warnings = read_channels(path, hints)
    present = [channel for channel in channels.values() if len(channel.time_ns) > 1]
    if not any(np.count_nonzero(~np.isnan(channel.watts)) > 1 for channel in present):
        remedy = (
            "Record for longer"
            if is_trace(path)
            else "Log for longer, or choose another --time-column or --power-column"
        )
        raise BadInput(
            " ".join(
                [f"{path}: it holds no samples, or only one, so it has no energy.", *map(sentence, warnings), remedy]
            )
        )
    origin_ns = min(int(channel.time_ns[0]) for channel in present)
    length = (max(int(channel.time_ns[-1]) for channel in present) - origin_ns) / 1e9
    start, end = from_seconds or 0, length if to_seconds is None else to_seconds
    if not 0 <= start < min(end, length):
        raise BadInput(
            f"{path}: nothing lies from {start:g} s to {end:g} s; --from and --to count from its first sample, "
            f"and it lasts {length:g} s"
        )
    if end > length:
        warnings.append(f"it ends at {length:g} s, before --to {end:g}")
    measured = []
    for channel in channels.values():
        window = np.array([start, min(end, length)]) * 1e9
        low, high = channel.time_ns[[0, -1]] if len(channel.time_ns) else (origin_ns, origin_ns)
        start_ns, end_ns = np.clip(origin_ns + np.rint(window).astype(np.int64), low, high).tolist()
        energy = integrate(channel, start_ns, end_ns)
        measured.append(Measured(channel, start_ns, end_ns, energy, clock.iso(start_ns + offset_ns)))
        warnings += _gap_warnings(measured[-1], origin_ns, hints)
        if isinstance(channel, LogChannel):
            warnings += _log_warnings(channel, measured[-1], min(end, length) - start)
        elif reason := rejection_reason(energy, channel.limits):
            warnings.append(f"{channel.name}: a run would fail, since {reason}")
    return Summary(origin_ns, measured, warnings)


def gaps_ns(channel: Channel, start_ns: int, end_ns: int) -> Iterator[tuple[int, int]]:
    """Each gap between the channel's records that reaches into the window."""
    times, opened_ns = channel.time_ns, None
    for first in range(0, len(times) - 1, BLOCK_STEPS):
        in_gap = ~valid_steps(channel, slice(first, first + BLOCK_STEPS + 1))
        for row in first + np.flatnonzero(np.diff(in_gap, prepend=opened_ns is not None)):
            if opened_ns is None:
                opened_ns = int(times[row])
                continue
            if opened_ns < end_ns and times[row] > start_ns:
                yield opened_ns, int(times[row])
            opened_ns = None
    if opened_ns is not None and opened_ns < end_ns:
        yield opened_ns, int(times[-1])


def read_channels(path: Path, hints: Hints) -> tuple[Mapping[str, Channel], Clock, int, list[str]]:
    """The channels, their clock, what to add to their times to be on that clock, and warnings."""
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is not a plain file. Name a trace or a CSV log, saved to disk")
    if not is_trace(path):
        from .logs.reader import read_log  # it needs pandas, which a trace does without

        log = read_log(path, hints)
        return log.channels, log.clock, 0, log.warnings
    if hints != Hints():
        raise BadInput(f"{path} is a gatewatt trace, which states its own units and timing. Drop the log's flags")
    trace = read_trace(path, keep_amps=False)
    return trace.channels, Clock.UTC, trace.header.epoch_offset_ns, list(trace.warnings)


def _gap_warnings(measured: Measured, origin_ns: int, hints: Hints) -> Iterator[str]:
    channel, energy = measured.channel, measured.energy
    if not energy.gap_seconds:
        return
    gaps = islice(gaps_ns(channel, measured.start_ns, measured.end_ns), GAPS_NAMED + 1)
    places = [f"{(start - origin_ns) / 1e9:.9g} to {(end - origin_ns) / 1e9:.9g} s" for start, end in gaps]
    places[GAPS_NAMED:] = ["and more"] * (len(places) > GAPS_NAMED)
    cause = energy.faults or "no samples"
    if isinstance(channel, LogChannel) and channel.pauses:
        cause = "there the rows are much further apart than their neighbours; --max-gap sets another limit"
    elif hints.max_gap_seconds:
        cause = f"there the rows are over {hints.max_gap_seconds:g} s apart, which is the limit of --max-gap"
    yield f"{channel.name}: gaps of {energy.gap_seconds:g} s are not integrated: {', '.join(places)} ({cause})"


def _log_warnings(channel: LogChannel, measured: Measured, seconds: float) -> Iterator[str]:
    energy, joules = measured.energy, measured.energy.joules or 0
    if joules < 0:
        yield f"{channel.name}: the energy is negative. The meter may be wired backwards"
    if energy.seconds + 2 * channel.period_ns / 1e9 < MIN_SHARE_OF_LOG * seconds:
        yield f"{channel.name}: its rows cover only {energy.seconds:g} s of the {seconds:g} s that the others do"
    held = joules if channel.counter else held_joules(channel, measured.start_ns, measured.end_ns)
    if abs(held - joules) > HOLD_TOLERANCE * abs(joules):
        yield (
            f"{channel.name}: if the meter writes a row only when the value changes, give --hold. "
            f"That makes {held:.4g} J, not {joules:.4g} J"
        )
