"""Copies a folder into InfluxDB, following it as it grows.

The folder is the only queue: however long InfluxDB is unavailable, only the outbox waits in memory.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ...dashboards.influx import lines, schema
from ...dashboards.influx.client import Client, InfluxError, Rejected, quoted
from ...power.errors import BadInput
from ..results.folder import RUN, TRACE
from .influx_batches import TraceReader, factor_batch, result_batches
from .influx_outbox import Outbox
from .source import Source
from .trace_archive import TraceArchive

_WRITES_AT_ONCE = 4  # when nothing is being measured


class InfluxWriter:
    """A run's `run` point is written last, so InfluxDB itself records which folders it holds completely."""

    def __init__(self, source: Source, client: Client, warn: Callable[[str], None], *, atomic: bool = False) -> None:
        """An `atomic` server keeps nothing of a write that it refuses, so `run` points can share the others' write."""
        self._atomic = atomic
        self.incomplete: set[Path] = set()  # folders with a damaged file, or a refused batch
        self._source, self._client, self._warn = source, client, warn
        self._archive = TraceArchive(source.path, source.shift_ns)
        self._joined = {path: TraceArchive(path, source.shift_ns) for path in source.joined_paths}
        for archive in self._joined.values():
            archive.refresh()
        self._seen: set[str] = set()
        self._pending: dict[Path, Iterator[bytes | None]] = {}
        self._outbox = Outbox(client, self._note_refusal)
        self._run_points: dict[Path, bytes] = {}  # of the folders that have been read to their end
        self._has_factors = False
        self._recording = True

    @property
    def points(self) -> int:
        return self._outbox.points

    def skip_stored_runs(self) -> None:
        if self._joined:  # a log may have been joined since they were stored
            return
        campaign_id = quoted(lines.tag_value(self._source.origin.campaign_id), "'")
        with suppress(InfluxError):  # a token may be for writing only, and InfluxDB 3 may have no database yet
            rows = self._client.query(f'SELECT "run" FROM "run" WHERE "campaign_id" = {campaign_id}')
            self._seen |= {row["run"] for row in rows}

    def retry_incomplete(self) -> None:
        self._seen -= {folder.name for folder in self.incomplete}
        self._has_factors &= self._source.path not in self.incomplete
        self._run_points = self._whole_runs()
        self.incomplete.clear()

    def advance(self, seconds: float = math.inf, *, ended: bool = False) -> bool:
        """Reads for about this long, newest first, and writes that. After an InfluxError, call it again.

        True if all is written. With a time limit, `run` points wait to share the next call's write.
        """
        self._outbox.send()  # what an error left there
        deadline = time.monotonic() + seconds
        self._recording = not ended and self._source.is_recording()
        self._outbox.writes_at_once = 1 if self._recording else _WRITES_AT_ONCE
        self._add_run_points()
        is_read = self._read_until(deadline)
        if self._atomic and self._outbox.send_as_one(b"".join(self._whole_runs().values())):
            self._run_points.clear()
        self._outbox.send()
        if seconds == math.inf:
            self._add_run_points()
            self._outbox.send()
        return is_read and not self._run_points

    def _read_until(self, deadline: float) -> bool:
        self._archive.refresh()
        for folder in self._archive.folders:
            if folder.name not in self._seen:
                self._seen.add(folder.name)
                self._pending[folder] = self._batches(folder)
        if not self._has_factors:
            self._has_factors = True
            self._outbox.add(self._source.path, factor_batch(self._source))
        for folder in sorted(self._pending, key=lambda folder: folder.name, reverse=True):
            for batch in self._pending[folder]:
                if batch is None:
                    break
                self._add(folder, batch)
                if time.monotonic() > deadline:
                    return False
            else:
                del self._pending[folder]
        return True

    def _add(self, folder: Path, batch: bytes) -> None:
        try:
            if not self._outbox.has_room_for(batch):
                self._outbox.send()
                self._add_run_points()
        finally:  # the batch is not read a second time
            self._outbox.add(folder, batch)

    def _add_run_points(self) -> None:
        """For when the outbox is empty, since InfluxDB 1 keeps the good lines of a write that it refuses."""
        for folder, line in self._whole_runs().items():
            self._outbox.add(folder, line)
        self._run_points.clear()

    def _whole_runs(self) -> dict[Path, bytes]:
        return {folder: line for folder, line in self._run_points.items() if folder not in self.incomplete}

    def _note_refusal(self, folder: Path, error: Rejected) -> None:
        what = "the list of factors" if folder == self._source.path else f"points of run {folder.name}"
        self._mark_incomplete(folder, f"InfluxDB refused {what}: {error}")

    def _batches(self, folder: Path) -> Iterator[bytes | None]:
        """Gives None while there is nothing new."""
        reader = TraceReader(self._source.origin, self._archive, folder)
        try:
            while not self._has_ended(folder):
                yield reader.next_batch()
            trace = self._archive.rescan(folder)
            yield from iter(reader.next_batch, None)
            yield reader.last_seconds()
            if run := self._source.run(folder):
                yield from self._joined_samples(run.id)
                sampled = any(each.samples for each in run.channels.values())
                if not reader.is_intact or (trace is None and TRACE in run.files and sampled):
                    self._mark_incomplete(folder, f"{folder / TRACE} is damaged or missing, so samples are left out")
                region = self._source.region(run, trace.last_ns if trace else None)
                yield from result_batches(self._source, folder, run, region)
            elif trace and self._source.campaign:
                region = schema.Region(folder.name, "unfinished", "", "unfinished", "", trace.first_ns, trace.last_ns)
            else:
                return
            self._run_points[folder] = schema.region(self._source.origin, region)
        except (BadInput, OSError) as error:
            self._mark_incomplete(folder, str(error))

    def _joined_samples(self, run_id: str) -> Iterator[bytes]:
        for path, archive in self._joined.items():
            reader = TraceReader(self._source.origin, archive, path / "runs" / run_id)
            yield from iter(reader.next_batch, None)
            yield reader.last_seconds()

    def _has_ended(self, folder: Path) -> bool:
        return not self._recording or folder not in self._archive.growing_folders or (folder / RUN).exists()

    def _mark_incomplete(self, folder: Path, cause: str) -> None:
        self.incomplete.add(folder)
        self._warn(cause)
