"""The runs that have ended, as the live page shows them: a list, and results so far."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...dashboards.live.server import BadRequest, Query
from ...power.errors import BadInput
from ..results.folder import RUN, counted
from ..results.formatting import energy_label, withheld
from ..results.record import Run
from .run_entry import Entry, EntryReader, damaged
from .source import Source

_CHECK_SECONDS = 0.003  # of each call, since the chart waits meanwhile


class FinishedRuns:
    def __init__(
        self,
        source: Source,
        has_samples: Callable[[Path], bool] = lambda folder: True,
        give_way: Callable[[], None] = lambda: None,
    ) -> None:
        assert source.campaign
        self._give_way = give_way
        self._source, self._manifest = source, source.campaign.manifest
        self._reader = EntryReader(source, has_samples)
        self._lock, self._summary_lock = threading.Lock(), threading.Lock()
        self._entries: dict[Path, Entry] = {}
        self._stamps: dict[Path, object] = {}
        self._to_check: list[Path] = []
        self._regions: list[Entry] = []  # the entries that have a record
        self.edition = secrets.token_hex(4)  # while it stays the same, regions are only added at the end
        self._runs: dict[Path, Run] = {}  # read whole only for the results
        self._results: dict[str, object] = {}
        self._cells: dict[tuple[str, ...], dict[str, object]] = {}  # by the runs that they sum up

    def count(self, folders: list[Path], recording: bool = False) -> int:
        """Reads those that have ended since the last call, and looks at a few of the others for changes."""
        with self._lock:
            self._check_some()
            for folder in folders:
                if folder not in self._entries and not (recording and folder is folders[-1] and not _stamp(folder)):
                    self._stamps[folder] = _stamp(folder)
                    self._entries[folder] = entry = self._reader.read(folder)
                    if "start" in entry:
                        self._regions.append(entry)
                    else:
                        self.edition = secrets.token_hex(4)
            return len(self._regions)

    def regions(self, query: Query) -> list[Entry]:
        """All but the first `skip`, which the page has."""
        skip = query.get("skip", "0")
        if not (skip.isdecimal() and len(skip) < 10):
            raise BadRequest("skip is a number of runs.")
        return self._regions[int(skip) :]

    def unreadable(self, _: Query) -> list[Entry]:
        with self._lock:
            return [entry for entry in self._entries.values() if "start" not in entry]

    def results(self, _: Query) -> dict[str, object]:
        with self._summary_lock:
            if (self._results.get("runs"), self._results.get("edition")) != (len(self._regions), self.edition):
                with self._lock:
                    version = {"runs": len(self._regions), "edition": self.edition}
                    folders = [folder for folder, entry in self._entries.items() if "start" in entry]
                if version["edition"] != self._results.get("edition"):
                    self._cells = {}
                runs = sorted(filter(None, map(self._whole, folders)), key=lambda run: run.id)
                self._results = version | self._summarise(counted(runs))
            return self._results

    def _check_some(self) -> None:
        self._to_check = self._to_check or list(self._entries)
        deadline = time.monotonic() + _CHECK_SECONDS
        while self._to_check and time.monotonic() < deadline:
            folder = self._to_check.pop()
            if (stamp := _stamp(folder)) != self._stamps[folder]:
                self._stamps[folder] = stamp
                self._replace(folder, self._reader.read(folder))

    def _replace(self, folder: Path, entry: Entry) -> None:
        self._entries[folder] = entry
        self._runs.pop(folder, None)
        self._regions = [each for each in self._entries.values() if "start" in each]
        self.edition = secrets.token_hex(4)

    def _whole(self, folder: Path) -> Run | None:
        self._give_way()
        try:
            run = self._runs.get(folder) or self._source.run(folder)
        except BadInput:  # in a field that the list does not read
            with self._lock:
                return self._replace(folder, damaged(folder))
        if run:
            self._runs[folder] = run
        else:  # it has gone since it was listed, and must be read again even if it comes back unchanged
            with self._lock:
                self._stamps[folder] = "gone"
        return run

    def _summarise(self, runs: list[Run]) -> dict[str, object]:
        """Only the cells that have a new run are worked out again."""
        from ..results.cells import by_cell  # it needs SciPy, which a campaign that nobody watches does without

        manifest = self._manifest
        groups = {tuple(run.id for run in group): group for group in by_cell(manifest, runs).values()}
        self._cells = {ids: self._cells.get(ids) or self._cell(group) for ids, group in groups.items()}
        described = {"operation": manifest.description.operation, "has_load": manifest.description.has_load}
        meters = {name: energy_label(str(each["meter"])) for name, each in manifest.meters.items()}
        return {"cells": list(self._cells.values()), "channels": list(meters), "meters": meters, **described}

    def _cell(self, runs: list[Run]) -> dict[str, object]:
        from ..results.bounds import with_bounds
        from ..results.cells import summarise

        self._give_way()
        manifest = self._manifest
        row = with_bounds(manifest, *summarise(manifest, runs))
        return {
            "label": self._source.label(row),
            "name": self._source.name(row),
            "runs": row["runs"],
            "failed": row["failed"],
            "per_second": row["operations_per_second"],
            "emulated": any(run.modelled for run in runs),
            "energy": {name: _estimate(row, f"{name}_net_joules_per_operation") for name in manifest.meters},
            "power": {name: _estimate(row, f"{name}_watts") for name in manifest.meters},
        }


def _stamp(folder: Path) -> object:
    """Changes when the record does, or a file is added or removed. None if there is no record."""
    try:
        record = os.stat(f"{folder}/{RUN}")
        return record.st_ctime_ns, record.st_size, os.stat(folder).st_mtime_ns
    except OSError:
        return None


def _estimate(row: Mapping[str, Any], column: str) -> dict[str, object] | None:
    """The interval of a mean is symmetric. One run has none."""
    if bound := withheld(row, column):
        return {"mean": bound.value, "margin": None, "limit": bound.limit, "below": bound.text}
    mean, high = row[column], row[f"{column}_high"]
    if not isinstance(mean, float):
        return None
    return {"mean": mean, "margin": high - mean if isinstance(high, float) else None}
