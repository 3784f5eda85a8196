"""A run's folder as batches of line protocol. The same folder always gives the same points."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np

from ...dashboards.influx import schema
from ...dashboards.influx.schema import Origin, Region
from ...pcap.timing import read_connections
from ..results.energy import JOULES_PER_MWH
from ..results.record import Run
from ..results.rows import own_name, run_row
from .source import Source, capture_to_unix_ns, captures_of
from .trace_archive import LAG_NS, TraceArchive, TraceFile

BATCH_RECORDS = 5000
_BATCH_CONNECTIONS = 1000
_SECOND_NS = 10**9
_MAX_GAP_SECONDS = 60  # of a longer one, only the end gets one-second points


class TraceReader:
    """Remembers how far one growing trace has been turned into points."""

    def __init__(self, origin: Origin, archive: TraceArchive, folder: Path) -> None:
        self._origin, self._archive, self._folder = origin, archive, folder
        self.is_intact = True
        self._row = 0
        self._second: int | None = None  # the first that has no point yet

    def next_batch(self) -> bytes | None:
        """None if there is no new record."""
        trace = self._archive.trace(self._folder)
        if not trace or self._row >= trace.count:
            return None
        first, self._row = self._row, min(self._row + BATCH_RECORDS, trace.count)
        channels, is_intact = trace.read_checked(first, self._row)
        self.is_intact &= is_intact
        settled_ns = np.concatenate([channel.time_ns for channel in channels.values()]) - trace.lag_ns
        seconds = (self._until(trace, second) for second in np.unique(settled_ns // _SECOND_NS).tolist())
        return b"".join((*(schema.samples(self._origin, channel) for channel in channels.values()), *seconds))

    def last_seconds(self) -> bytes:
        """For a trace that has ended. The next trace writes them again, if it adds to them."""
        trace = self._archive.trace(self._folder)
        return self._until(trace, trace.last_ns // _SECOND_NS + 1) if trace else b""

    def _until(self, trace: TraceFile, stop: int) -> bytes:
        start = (trace.first_ns - LAG_NS) // _SECOND_NS if self._second is None else self._second
        self._second = max(start, stop)
        seconds = range(max(start, stop - _MAX_GAP_SECONDS), stop)
        return b"".join(line for second in seconds for line in self._one_second(second * _SECOND_NS))

    def _one_second(self, start_ns: int) -> Iterator[bytes]:
        """Read from the archive, because a second may span several runs."""
        end_ns = start_ns + _SECOND_NS
        traces = self._archive.overlapping(start_ns, end_ns)
        start_ns = max(start_ns, min((trace.first_ns for trace in traces), default=end_ns))
        end_ns = min(end_ns, max((trace.last_ns for trace in traces), default=start_ns))
        if start_ns < end_ns:
            for channel in self._archive.between(start_ns, end_ns):
                yield schema.second(self._origin, channel, start_ns, end_ns)


def factor_batch(source: Source) -> bytes:
    """The factors that vary, those first that are best for telling bars apart: the baseline's, then words."""
    if source.campaign is None:
        return b""
    manifest = source.campaign.manifest
    levels, baseline = manifest.campaign.levels, manifest.description.baseline

    def rank(name: str) -> tuple[bool, bool]:
        return not baseline or name != baseline[0], type(levels[name][0]) in (int, float)

    varied = sorted((name for name in levels if len(levels[name]) > 1), key=rank)
    return schema.factors(source.origin, varied, levels, _unix_ns(manifest.created))


def result_batches(source: Source, folder: Path, run: Run, region: Region) -> Iterator[bytes]:
    """Only measured runs have results, and only those that are ok have energies."""
    if source.campaign is None or run.kind != "measured":
        return
    origin = source.origin
    lines = [schema.result(origin, region, run.cell, run_row(source.campaign.manifest, run))]
    if run.status != "ok":
        yield lines[0]
        return
    for name, channel in run.channels.items():
        labelled = origin if name in source.campaign.manifest.own_meters else replace(origin, meter=channel.meter)
        lines.append(schema.energy(labelled, region, run.cell, name, _energy_fields(run, name)))
    yield b"".join(lines)
    for name, path in captures_of(folder).items():
        yield from _in_batches(
            schema.connection(origin, region, run.cell, name, timing, time_ns)
            for timing in read_connections(path)
            if (time_ns := capture_to_unix_ns(run, timing.start_ns)) is not None
        )


def _energy_fields(run: Run, name: str) -> dict[str, float | None]:
    from ..results.detection import net_energy, samples  # they need SciPy, which the first samples should not wait for

    def ratio(top: float | None, bottom: float | None) -> float | None:
        return top / bottom if top is not None and bottom else None

    channel, net = run.channels[name], net_energy(samples([run], name))
    limits = {
        "detection_limit_joules": channel.detection_limit_joules,
        "detection_limit_joules_per_operation": net and net.detection_limit,
        "below_joules_per_operation": net and net.bound,
    }
    return {own_name(key, run.cell): limit for key, limit in limits.items()} | {
        "gatewatt.detected": None if net is None else float(net.bound is None),
        "joules": channel.joules,
        "net_joules": channel.net_joules,
        "operations": run.operations,
        "joules_per_operation": ratio(channel.joules, run.operations),
        "net_joules_per_operation": ratio(channel.net_joules, run.operations),
        "operations_per_second": ratio(run.operations, run.window.seconds if run.window else None),
        "operations_per_mwh": ratio(run.operations, ratio(channel.joules, JOULES_PER_MWH)),
    }


def _unix_ns(text: str) -> int:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:  # `verify` reports the edited manifest
        return 0
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) * _SECOND_NS


def _in_batches(lines: Iterable[bytes]) -> Iterator[bytes]:
    lines = iter(lines)
    while batch := b"".join(islice(lines, _BATCH_CONNECTIONS)):
        yield batch
