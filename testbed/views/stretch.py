"""The energy of any stretch of a recording, from its raw samples. Gaps are left out, as by `power energy`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...dashboards.live.server import BadRequest
from ...power.energy import integrate
from ...power.trace import BLOCK_RECORDS, Channel
from ..results.energy import MIN_SAMPLES
from ..results.formatting import energy_label
from .trace_archive import TraceFile, concatenated, part

MAX_RECORDS = 100_000_000


@dataclass
class _Sum:
    meter: str
    joules: float = 0
    covered_ns: int = 0
    samples: int = 0
    faults: set[str] = field(default_factory=set)
    last: Channel | None = None  # one sample, since the step from it to the next piece counts too

    def add(self, piece: Channel, start_ns: int, end_ns: int) -> None:
        if self.last:
            piece = part(piece, piece.time_ns > self.last.time_ns[0])
        if not len(piece.time_ns):
            return
        inside = (start_ns <= piece.time_ns) & (piece.time_ns <= end_ns)
        self.samples += int(np.count_nonzero(inside & ~np.isnan(piece.watts)))
        whole = concatenated([self.last, piece]) if self.last else piece
        self.last = part(piece, slice(-1, None))
        first_ns, last_ns = max(start_ns, int(whole.time_ns[0])), min(end_ns, int(whole.time_ns[-1]))
        if first_ns < last_ns:
            energy = integrate(whole, first_ns, last_ns)
            self.joules += energy.joules or 0
            self.covered_ns += last_ns - first_ns - round(energy.gap_seconds * 1e9)
            self.faults |= set(filter(None, energy.faults.split(", ")))

    def shown(self, window_ns: int) -> dict[str, object]:
        return {
            "meter": energy_label(self.meter),
            "joules": self.joules if self.covered_ns else None,
            "watts": self.joules * 1e9 / self.covered_ns if self.covered_ns else None,
            "gap_seconds": (window_ns - self.covered_ns) / 1e9,
            "faults": ", ".join(sorted(self.faults)),
            "samples": self.samples,
            "few_samples": self.samples < MIN_SAMPLES,
        }


def stretch_energy(
    traces: Sequence[TraceFile], meters: dict[str, str], start_ns: int, end_ns: int
) -> dict[str, object]:
    """`traces` are in order of time. `meters` names the channels to report even if they have no sample here."""
    rows = [trace.rows(start_ns, end_ns) for trace in traces]
    if sum(map(len, rows)) > MAX_RECORDS:
        raise BadRequest(f"This stretch holds over {MAX_RECORDS:,} samples. Choose a shorter one.")
    sums = {name: _Sum(meter) for name, meter in meters.items()}
    for trace, records in zip(traces, rows, strict=True):
        for piece in _pieces(trace, records):
            sums.setdefault(piece.name, _Sum(piece.meter)).add(piece, start_ns, end_ns)
    channels = [{"name": name} | each.shown(end_ns - start_ns) for name, each in sums.items()]
    return {"seconds": (end_ns - start_ns) / 1e9, "channels": channels}


def _pieces(trace: TraceFile, records: range) -> Iterator[Channel]:
    """A block at a time, and no further than the first damaged record."""
    for first in records[::BLOCK_RECORDS]:
        channels, sound = trace.read_raw(first, min(first + BLOCK_RECORDS, records.stop))
        for channel in channels.values():
            # A damaged time could lie far ahead, and hide all that follows.
            yield channel if sound else part(channel, channel.time_ns <= trace.last_ns)
        if not sound:
            return
