"""The points of the live page's chart. A long campaign's come in parts, newest first, so that no answer takes long."""

import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...dashboards.live import envelope
from ...dashboards.live.envelope import Envelope
from .trace_archive import TraceFile

PART_SECONDS = 0.3
LEAST_BLOCKS = 32  # of a part
_BLOCK_RECORDS = 1 << 16
_COARSE_NS = 1 << 30  # views this coarse are made from summaries, which are kept


class _Block(NamedTuple):
    trace: TraceFile
    first: int
    stop: int
    last_ns: int


def chart_points(traces: Sequence[TraceFile], start_ns: int, end_ns: int, step_ns: int) -> dict[str, object]:
    """Of each channel, from the answer's `start` on. If that is later than was asked, `partial` is true."""
    coarse = step_ns >= _COARSE_NS
    blocks = [block for trace in traces for block in _blocks(trace, start_ns, end_ns, coarse)]
    lag_ns = max((trace.lag_ns for trace in traces), default=0)
    deadline, from_ns = time.monotonic() + PART_SECONDS, start_ns
    read: list[tuple[_Block, dict[str, Envelope]]] = []
    for block in sorted(blocks, key=lambda block: block.last_ns, reverse=True):
        complete_ns = ((block.last_ns + lag_ns) // step_ns + 1) * step_ns  # no unread sample bears on what follows
        if start_ns < complete_ns < end_ns - step_ns and len(read) >= LEAST_BLOCKS and time.monotonic() > deadline:
            from_ns = complete_ns
            break
        growing = block.trace is traces[-1] and block.stop == block.trace.count
        downsample = _downsample_cached if coarse and not growing else _downsample
        read.append((block, downsample(block, min(step_ns, _COARSE_NS))))
    pieces: dict[str, list[Envelope]] = {}
    max_step_ns = {}
    for block, envelopes in sorted(read, key=lambda each: (each[0].trace.first_ns, each[0].first)):
        for channel in block.trace.header.channels:
            pieces.setdefault(channel.name, []).append(envelopes[channel.name])
            max_step_ns[channel.name] = channel.max_step_ns
    channels = {
        name: envelope.points(envelope.merge(envelope.joined(parts), step_ns, max_step_ns[name]), from_ns, end_ns)
        for name, parts in pieces.items()
    }
    return {"start": from_ns / 1e6, "partial": from_ns > start_ns, "channels": channels}


def _blocks(trace: TraceFile, start_ns: int, end_ns: int, aligned: bool) -> Iterator[_Block]:
    """Aligned blocks are the same for every view, so that their summaries can be kept."""
    rows = trace.rows(start_ns, end_ns)
    for first in range(rows.start - aligned * (rows.start % _BLOCK_RECORDS), rows.stop, _BLOCK_RECORDS):
        stop = min(first + _BLOCK_RECORDS, trace.count if aligned else rows.stop)
        yield _Block(trace, first, stop, trace.time_ns(stop - 1))


def _downsample(block: _Block, step_ns: int) -> dict[str, Envelope]:
    return {name: envelope.of(channel, step_ns) for name, channel in block.trace.read(block.first, block.stop).items()}


_downsample_cached = lru_cache(maxsize=16384)(_downsample)  # at most 60 MB, which is about a week of samples
