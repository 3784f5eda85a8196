"""The traces of a folder's runs as one recording on Unix time, read a piece at a time while it grows."""

import os
import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...power.errors import BadInput
from ...power.thinning import LONGEST_GROUP, thin, thin_header
from ...power.trace import Channel, Trace, decode
from ...power.traceformat import MAX_HEADER_BYTES, RECORD_BYTES, Header
from ..results.folder import TRACE

LAG_NS = 250_000_000  # more than a fast channel's records ever trail another's in a file
_NEVER_NS = 1 << 62
_ARRAYS = ("time_ns", "watts", "volts", "amps", "flags")
_decode_header = lru_cache(maxsize=16)(Header.decode)


@dataclass(frozen=True, slots=True)
class TraceFile:
    """A trace as far as it had been written when it was looked at."""

    path: str
    header: Header = field(compare=False)
    offset: int  # of the first record
    count: int
    first_ns: int
    last_ns: int

    @property
    def lag_ns(self) -> int:
        """After this long, the next sample of every channel is in the file, or a gap lies there."""
        return LAG_NS + max(channel.max_step_ns for channel in self.header.channels)

    def read(self, first: int, stop: int) -> dict[str, Channel]:
        return self.read_checked(first, stop)[0]

    def read_checked(self, first: int, stop: int) -> tuple[dict[str, Channel], bool]:
        """Thinned to a thousand samples a second. Also says whether all these records were there, and sound."""
        early = min(first, LONGEST_GROUP) * any(channel.by_millisecond for channel in self.header.channels)
        data, whole = self._bytes(first - early, stop)
        return self._on_unix_time(decode(thin_header(self.header), thin(self.header, data, early)), whole)

    def read_raw(self, first: int, stop: int) -> tuple[dict[str, Channel], bool]:
        """As `read_checked`, but with every sample."""
        data, whole = self._bytes(first, stop)
        return self._on_unix_time(decode(self.header, data), whole)

    def rows(self, start_ns: int, end_ns: int) -> range:
        """The records of this time, with each channel's neighbours on both sides unless a gap lies there."""
        start_ns, end_ns = start_ns - (lag_ns := self.lag_ns), end_ns + lag_ns
        if start_ns <= self.first_ns and self.last_ns < end_ns:
            return range(self.count)
        try:
            with open(self.path, "rb", buffering=0) as file:
                edges = (edge - self.header.epoch_offset_ns for edge in (start_ns, end_ns))
                return range(*(_search(file.fileno(), self.offset, self.count, edge) for edge in edges))
        except FileNotFoundError:
            return range(0)

    def time_ns(self, row: int) -> int:
        if row == self.count - 1:
            return self.last_ns
        data, _ = self._bytes(row, row + 1)
        return min(int.from_bytes(data[:8], "little") + self.header.epoch_offset_ns, self.last_ns)

    def _bytes(self, first: int, stop: int) -> tuple[bytes, bool]:
        size = (stop - first) * RECORD_BYTES
        try:
            with open(self.path, "rb", buffering=0) as file:
                data = os.pread(file.fileno(), size, self.offset + first * RECORD_BYTES)
        except FileNotFoundError:
            data = b""
        return data, len(data) == size

    def _on_unix_time(self, trace: Trace, whole: bool) -> tuple[dict[str, Channel], bool]:
        for channel in trace.channels.values():
            np.add(channel.time_ns, self.header.epoch_offset_ns, out=channel.time_ns)
        return trace.channels, whole and not trace.warnings


class TraceArchive:
    def __init__(self, root: Path, shift_ns: Callable[[str], int] = lambda run_id: 0) -> None:
        self._shift_ns = shift_ns
        self.folders: list[Path] = []  # oldest first
        self._runs = root / "runs"
        self._listed_ns = -1
        self._traces: dict[Path, TraceFile] = {}

    def extent_ns(self) -> tuple[int, int] | None:
        traces = self._traces.values()
        return (min(trace.first_ns for trace in traces), max(trace.last_ns for trace in traces)) if traces else None

    def slowest_period_ns(self) -> int:
        latest = next(reversed(self._traces.values()), None)
        return max(channel.period_ns for channel in latest.header.channels) if latest else 0

    @property
    def growing_folders(self) -> list[Path]:
        """Only the newest trace grows, but the ones before it may be getting their last records."""
        return self.folders[-3:]

    def refresh(self) -> None:
        for folder in (*self.growing_folders, *self._list_new()):
            self.rescan(folder)

    def rescan(self, folder: Path) -> TraceFile | None:
        if trace := _scan(f"{folder}/{TRACE}", self._shift_ns(folder.name)):
            self._traces[folder] = trace
        return trace

    def trace(self, folder: Path) -> TraceFile | None:
        return self._traces.get(folder)

    def overlapping(self, start_ns: int, end_ns: int) -> list[TraceFile]:
        start_ns, end_ns = start_ns - LAG_NS, end_ns + LAG_NS
        found = (trace for trace in self._traces.values() if trace.first_ns <= end_ns and trace.last_ns >= start_ns)
        return sorted(found, key=lambda trace: trace.first_ns)

    def between(self, start_ns: int, end_ns: int) -> list[Channel]:
        """Every sample of a short time, and a few around it."""
        pieces: dict[str, list[Channel]] = {}
        for trace in self.overlapping(start_ns, end_ns):
            rows = trace.rows(start_ns, end_ns)
            for name, channel in trace.read(rows.start, rows.stop).items():
                pieces.setdefault(name, []).append(channel)
        return [_join(channels) for channels in pieces.values()]

    def _list_new(self) -> list[Path]:
        """Thousands of folders take a while to list, so that is done only when one may have been added."""
        if not self._runs.is_dir() or (changed_ns := self._runs.stat().st_mtime_ns) == self._listed_ns:
            return []
        # A second change can share the first one's time stamp.
        self._listed_ns = changed_ns if abs(time.time_ns() - changed_ns) > 100_000_000 else -1
        known = {folder.name: folder for folder in self.folders}
        names = sorted(filter(str.isdecimal, os.listdir(self._runs)))
        self.folders = [known.get(name) or self._runs / name for name in names]
        for name in known.keys() - names:
            self._traces.pop(known[name], None)
        return [folder for folder in self.folders if folder.name not in known]


def _scan(path: str, moved_ns: int) -> TraceFile | None:
    """None until there is a record to read."""
    try:
        with open(path, "rb", buffering=4096) as file:
            line = file.readline(MAX_HEADER_BYTES)
            header, descriptor = _decode_header(line), file.fileno()
            count = (os.fstat(descriptor).st_size - len(line)) // RECORD_BYTES
            if count and _time_ns(descriptor, len(line), count - 1) == _NEVER_NS:
                count = _search(descriptor, len(line), count, _NEVER_NS)
            if not count:
                return None
            first_ns, last_ns = (_time_ns(descriptor, len(line), row) for row in (0, count - 1))
    except (OSError, BadInput):
        return None
    shift_ns = header.epoch_offset_ns + moved_ns
    header = replace(header, epoch_offset_ns=shift_ns) if moved_ns else header
    return TraceFile(path, header, len(line), count, first_ns + shift_ns, last_ns + shift_ns)


def _search(descriptor: int, offset: int, count: int, time_ns: int) -> int:
    return bisect_left(range(count), time_ns, key=lambda row: _time_ns(descriptor, offset, row))


def _time_ns(descriptor: int, offset: int, row: int) -> int:
    """A power cut can leave zeros at the end of a file. They sort last."""
    time_ns = int.from_bytes(os.pread(descriptor, 8, offset + row * RECORD_BYTES), "little")
    return min(time_ns, _NEVER_NS) or _NEVER_NS


def part(channel: Channel, rows: Any) -> Channel:
    return replace(channel, **{name: getattr(channel, name)[rows] for name in _ARRAYS})


def concatenated(pieces: list[Channel]) -> Channel:
    return replace(pieces[-1], **{name: np.concatenate([getattr(each, name) for each in pieces]) for name in _ARRAYS})


def _join(pieces: list[Channel]) -> Channel:
    if len(pieces) == 1:
        return pieces[0]
    joined = concatenated(pieces)
    return part(joined, np.unique(joined.time_ns, return_index=True)[1])
