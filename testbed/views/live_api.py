"""The live page's JSON routes, answered from the folder. Times are Unix milliseconds."""

import hashlib
import math
import shlex
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import asdict
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np

from ...dashboards.live.server import BadRequest, Query, Routes
from ...power.energy import integrate
from ..results.folder import MANIFEST
from .chart_points import chart_points
from .finished_runs import FinishedRuns
from .priority import Priority
from .replay import Replay
from .run_details import run_details
from .source import Source
from .stretch import stretch_energy
from .trace_archive import LAG_NS, TraceArchive, TraceFile
from .viewers import Viewers

_MAX_POINTS = 20_000
_READING_NS = 500_000_000
_FEW_SAMPLES = 10
_SLOW_ROUTES = ("results", "energy")
_STALE_NS = 2_000_000_000
_SLOWEST_STEP_NS = 300_000_000_000  # how far away the sample before a stretch, or after it, is looked for


class Page:
    def __init__(self, source: Source | None, capture: Path | None = None, grafana_url: str = "") -> None:
        self._source, self._capture, self._grafana_url = source, capture, grafana_url
        self.viewers = Viewers()
        self.is_closing = False  # the campaign has ended, and its server is about to
        self._shows = _identity(source, capture)
        self._lock = threading.Lock()
        self._archive = TraceArchive(source.path, source.shift_ns) if source else None
        self._joined = [TraceArchive(path, source.shift_ns) for path in source.joined_paths] if source else []
        for archive in self._joined:
            archive.refresh()
        self._priority = Priority()
        self._finished = None
        if source and source.campaign:
            self._finished = FinishedRuns(source, self._has_samples, self._priority.give_way)
        self._replay = Replay(source, capture)
        routes = {"state": self.state, "trace": self.trace, "energy": self.energy, "ladder": self._replay.ladder}
        if source and (finished := self._finished):
            routes |= {"runs": finished.regions, "unreadable": finished.unreadable, "results": finished.results}
            routes["run"] = partial(run_details, source)
        self.routes: Routes = {f"/api/{name}": partial(self._answer, name, route) for name, route in routes.items()}
        self.routes = {**self.routes, "/api/leave": self.viewers.leave}

    def state(self, query: Query) -> Mapping[str, object]:
        self.viewers.note(query)
        state = {"now": time.time_ns() / 1e6, "grafana": self._grafana_url, "opening": self._replay.opening}
        state["shows"] = self._shows
        if not (self._source and self._archive):
            return state | {"mode": "capture", "title": self._capture.name if self._capture else ""}
        source, campaign, closing = self._source, self._source.campaign, self.is_closing
        recording = not closing and source.is_recording()
        # Before the runs, so that a campaign is never said to be over while its last run is missing.
        progress = campaign.progress() if campaign else None
        with self._lock:
            self._archive.refresh()
            extents = {each: extent for each in (self._archive, *self._joined) if (extent := each.extent_ns())}
            readings = (each for archive, (_, last) in extents.items() for each in _readings(archive, last, recording))
            channels = list({each["name"]: each for each in readings}.values())
            edges_ns = [edge for extent in extents.values() for edge in extent]
            slowest_ns = max((archive.slowest_period_ns() for archive in extents), default=0)
            runs = self._finished.count(self._archive.folders, recording) if self._finished else 0
        meters = {source.origin.meter, *(channel["meter"] for channel in channels)} - {""}
        cell = progress.cell if progress and progress.run else None
        names = {"label": "", "name": ""} if cell is None else {"label": source.label(cell), "name": source.name(cell)}
        return state | {
            "mode": "campaign" if campaign else "oscilloscope",
            "title": source.origin.campaign if campaign else "Oscilloscope",
            "id": source.origin.campaign_id,
            "bench": source.origin.bench,
            "meters": sorted(map(str, meters)),
            "metered": not campaign or bool(campaign.manifest.meters),
            "blocks": len(campaign.manifest.blocks) if campaign else 0,
            "recording": recording,
            "closing": closing,
            "reopen": campaign and shlex.join(["gatewatt", "live", str(source.path)]),
            "extent": [min(edges_ns) / 1e6, max(edges_ns) / 1e6] if edges_ns else None,
            "channels": channels,
            "slowest_period": slowest_ns / 1e6,
            "runs": runs,
            "edition": self._finished and self._finished.edition,
            "progress": progress and asdict(progress) | names,
        }

    def energy(self, query: Query) -> dict[str, object]:
        """Of each channel, from `start` to `end`."""
        try:
            start_ns, end_ns = _time_ns(query["start"]), _time_ns(query["end"])
        except (LookupError, ValueError, ArithmeticError):
            raise BadRequest("Give start and end in Unix milliseconds.") from None
        if start_ns >= end_ns:
            raise BadRequest("A stretch must end after it starts.")
        traces = self._traces(start_ns - _SLOWEST_STEP_NS, end_ns + _SLOWEST_STEP_NS)
        meters = self._source.campaign.manifest.meters if self._source and self._source.campaign else {}
        return stretch_energy(traces, {name: str(each["meter"]) for name, each in meters.items()}, start_ns, end_ns)

    def trace(self, query: Query) -> dict[str, object]:
        """Each channel from `start` to `end`, in steps of 2 to the power `step` nanoseconds."""
        start_ns, end_ns, step_ns = _span(query)
        points = chart_points(self._traces(start_ns, end_ns), start_ns, end_ns, step_ns)
        return points | {"now": time.time_ns() / 1e6}

    def _traces(self, start_ns: int, end_ns: int) -> list[TraceFile]:
        """In order of time, which the joined logs of a merged folder need not be."""
        if not self._archive:
            raise BadRequest("This capture has no power trace.")
        with self._lock:
            self._archive.refresh()
            found = [
                each for archive in (self._archive, *self._joined) for each in archive.overlapping(start_ns, end_ns)
            ]
        return sorted(found, key=lambda trace: trace.first_ns)

    def _has_samples(self, folder: Path) -> bool:
        return bool(self._archive and (self._archive.trace(folder) or self._archive.rescan(folder)))

    def _answer(self, name: str, route: Callable[[Query], object], query: Query) -> object:
        self._check_folder()
        try:
            with nullcontext() if name in _SLOW_ROUTES else self._priority.urgent():
                return route(query)
        finally:
            self._check_folder()  # if it went meanwhile, that is the cause of whatever was found

    def _check_folder(self) -> None:
        if self._source and self._source.campaign and not (self._source.path / MANIFEST).is_file():
            raise BadRequest(
                f"The results folder is no longer at {self._source.path}. It was moved or deleted. "
                "Put it back, or give its new place to gatewatt live."
            )


def _identity(source: Source | None, capture: Path | None) -> str:
    """Tells a page that is open whether a new server on its port shows something else."""
    parts: list[object] = [source.origin.campaign_id] if source else []
    if capture:
        parts += [capture, capture.stat().st_size, capture.stat().st_mtime_ns]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _time_ns(milliseconds: str) -> int:
    """A float would round a time of today to a quarter of a microsecond."""
    if not 0 <= float(milliseconds) * 1e6 < 1 << 62:
        raise ValueError(milliseconds)
    return round(Decimal(milliseconds).scaleb(6))


def _span(query: Query) -> tuple[int, int, int]:
    """Widened to whole steps, so that asking again for part of a view gives the same points."""
    try:
        step_ns = 1 << range(56)[abs(int(query["step"]))]
        first, stop = math.floor(float(query["start"]) * 1e6 / step_ns), math.ceil(float(query["end"]) * 1e6 / step_ns)
    except (LookupError, ValueError, OverflowError):
        raise BadRequest("Give start and end in Unix milliseconds, and a step from 0 to 55.") from None
    if not 0 <= stop - first <= _MAX_POINTS or max(abs(first), abs(stop)) * step_ns >= 1 << 62:
        raise BadRequest(f"From start to end must be 0 to {_MAX_POINTS} steps.")
    return first * step_ns, stop * step_ns, step_ns


def _readings(archive: TraceArchive, last_ns: int, recording: bool) -> list[dict[str, object]]:
    """Each channel's latest half second, or a slow one's last step. An old reading is not shown as if it were new."""
    readings = []
    for channel in archive.between(last_ns - _READING_NS, last_ns):
        reading: dict[str, object] = {"name": channel.name, "meter": channel.meter}
        if recording and time.time_ns() - last_ns < _STALE_NS + channel.period_ns:
            # The next sample of a slow channel is still to come.
            end_ns = int(channel.time_ns[-1]) if len(channel.time_ns) else last_ns
            end_ns = end_ns if last_ns - end_ns < LAG_NS + channel.max_step_ns else last_ns
            energy = integrate(channel, end_ns - max(_READING_NS, channel.period_ns) + 1, end_ns)
            reading |= {"watts": energy.mean_watts, "volts": energy.mean_volts, "rate_hz": energy.rate_hz}
            reading["faults"] = energy.faults
            if 0 < energy.samples < _FEW_SAMPLES and len(channel.time_ns) > 1:  # too few to count, so they are timed
                reading["rate_hz"] = 1e9 / float(np.median(np.diff(channel.time_ns)))
        readings.append(reading)
    return readings
