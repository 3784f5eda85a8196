"""Reads a trace into arrays of watts, volts and amps."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from . import old_limits
from .errors import BadInput
from .limits import Limits
from .traceformat import FAULTS, MAGIC, MAX_HEADER_BYTES, RECORD_BYTES, RECORD_FIELDS, Budget, ChannelHeader, Header

RECORDS = np.dtype(RECORD_FIELDS)
BLOCK_RECORDS = 1 << 18


@dataclass(frozen=True, eq=False)
class Channel:
    """Times rise strictly. Values are NaN where a record is a fault, or the meter has no such value."""

    name: str
    meter: str
    time_ns: NDArray[np.int64]
    watts: NDArray[np.float64]
    volts: NDArray[np.float64]
    amps: NDArray[np.float64]
    flags: NDArray[np.uint16]
    period_ns: int
    max_step_ns: int
    watch_ns: int | None = None  # None where the meter does not say
    budget: Budget | None = None
    counter: bool = False  # each value is the mean since the record before, not the power at its own time
    limits: Limits = field(default=Limits(), kw_only=True)


@dataclass(frozen=True, eq=False)
class Trace:
    header: Header
    channels: dict[str, Channel]
    warnings: tuple[str, ...] = ()


def is_trace(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_trace(path: str | os.PathLike[str], keep_amps: bool = True) -> Trace:
    """Reads as far as the file is valid; `warnings` says what was left. Leaving out amps saves memory."""
    with open(path, "rb") as file:
        try:
            header = Header.decode(file.readline(MAX_HEADER_BYTES))
        except BadInput as error:
            raise BadInput(f"{path}: {error}") from None
        return _read(header, file, keep_amps)


def decode(header: Header, data: bytes) -> Trace:
    """Reads any run of records that starts on a record's boundary."""
    return _read(header, io.BytesIO(data), keep_amps=True)


def _read(header: Header, file: BinaryIO, keep_amps: bool) -> Trace:
    """Two passes, a block at a time, so that nothing but the result takes memory."""
    start = file.tell()
    total, spare = divmod(file.seek(0, os.SEEK_END) - start, RECORD_BYTES)
    counts, damage = _count_valid(_blocks(file, start, total), len(header.channels))
    valid = sum(counts)
    warnings = []
    if damage:
        warnings.append(f"record {valid + 1} of {total} {damage}. Only those before it are read")
    elif spare:
        warnings.append(f"the last record is cut off. The {total} before it are read")
    channels = [_allocate(each, count, keep_amps) for each, count in zip(header.channels, counts, strict=True)]
    filled = [0] * len(channels)
    for block in _blocks(file, start, valid):
        for index, each in enumerate(header.channels):
            records = block[block["channel"] == index]
            _scale(each, records, channels[index], slice(filled[index], filled[index] + len(records)))
            filled[index] += len(records)
    return Trace(header, {channel.name: channel for channel in channels}, tuple(warnings))


def _blocks(file: BinaryIO, start: int, count: int) -> Iterator[np.ndarray]:
    file.seek(start)
    for done in range(0, count, BLOCK_RECORDS):
        yield np.frombuffer(file.read(min(BLOCK_RECORDS, count - done) * RECORD_BYTES), RECORDS)


def _count_valid(blocks: Iterator[np.ndarray], channels: int) -> tuple[list[int], str | None]:
    """Counts each channel's records up to the first damaged one, and says what is wrong with that."""
    counts = np.zeros(channels, np.int64)
    latest_ns = [0] * channels
    for block in blocks:
        damage = [(row, "names no channel") for row in np.flatnonzero(block["channel"] >= channels)[:1]]
        for index in range(channels):
            rows = np.flatnonzero(block["channel"] == index)
            times = np.concatenate(([latest_ns[index]], block["time_ns"][rows]))
            damage += [(row, "goes back in time") for row in rows[times[1:] <= times[:-1]][:1]]
            latest_ns[index] = times[-1]
        end, problem = min(damage, default=(len(block), None))
        counts += np.bincount(block["channel"][:end], minlength=channels)
        if problem:
            return counts.tolist(), problem
    return counts.tolist(), None


def _allocate(header: ChannelHeader, count: int, keep_amps: bool) -> Channel:
    unknown, counter = np.broadcast_to(np.nan, count), header.joules_per_count > 0
    watts_alone = (counter and not header.stated_volts) or header.watts_per_count > 0
    return Channel(
        name=header.name,
        meter=header.meter,
        time_ns=np.empty(count, np.int64),
        watts=np.empty(count),
        volts=unknown if watts_alone else np.empty(count),
        amps=np.empty(count) if keep_amps and not watts_alone else unknown,
        flags=np.empty(count, np.uint16),
        period_ns=header.period_ns,
        max_step_ns=header.max_step_ns,
        watch_ns=header.watch_ns,
        budget=header.budget,
        counter=counter,
        limits=header.limits or (old_limits.OF_COUNTER if counter else old_limits.OF_SENSOR),
    )


def _scale(header: ChannelHeader, records: np.ndarray, channel: Channel, rows: slice) -> None:
    channel.time_ns[rows] = records["time_ns"]
    channel.flags[rows] = records["flags"]
    fault = records["flags"] & FAULTS != 0
    first, second = (np.where(fault, np.nan, records[name]) for name in ("first", "second"))
    watts, volts, amps = header.scale(first, np.where(second > 0, second, np.nan) if channel.counter else second)
    for column, values in ((channel.watts, watts), (channel.volts, volts), (channel.amps, amps)):
        if column.flags.writeable:  # the others are all NaN, and take no memory
            column[rows] = values
