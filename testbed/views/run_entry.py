"""One line of the live page's list of runs. It takes only a few fields of run.json, which is ten times faster."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from ..results.folder import RUN, TRACE
from ..results.record import Value, Window
from .source import CAPTURES, Source

Entry = dict[str, Any]


@dataclass(slots=True)
class _Outline:
    cell: dict[str, Value | None]
    repeat: int
    attempt: int
    started_ns: int
    status: Literal["ok", "failed"]
    reason: str = ""
    kind: str = "measured"
    window: Window | None = None
    epoch_offset_ns: int | None = None
    spent_seconds: float | None = None
    files: dict[str, str] = field(default_factory=dict)
    block: str = ""


_read_outline = TypeAdapter(_Outline).validate_json


class EntryReader:
    def __init__(self, source: Source, has_samples: Callable[[Path], bool]) -> None:
        assert source.campaign
        self._source, self._folder, self._has_samples = source, source.campaign, has_samples
        self._factors = self._folder.manifest.campaign.factors.keys()
        self._names: dict[tuple[object, ...], Entry] = {}

    def read(self, folder: Path) -> Entry:
        try:
            present = os.listdir(folder)
            if RUN not in present:
                return without_record(folder, "unfinished", f"It has no {RUN}: it was interrupted, or that is lost.")
            with open(f"{folder}/{RUN}", "rb", buffering=0) as file:
                run = _read_outline(file.read())
        except ValidationError:
            return damaged(folder)
        except OSError as error:
            return without_record(folder, "damaged", f"Its files cannot be read ({error.strerror}).")
        if run.kind == "measured" and not run.cell.keys() >= self._factors:
            return without_record(folder, "damaged", f"Its {RUN} lacks some of this campaign's factors.")
        start_ns, end_ns = _span_ns(run)
        shift_ns = self._source.shift_ns(folder.name)
        return {
            "run": folder.name,
            **self._naming(run),
            "repeat": run.repeat,
            "attempt": run.attempt,
            "block": run.block,
            "status": run.status,
            "reason": run.reason,
            "start": (start_ns + shift_ns) / 1e6,
            "end": (end_ns + shift_ns) / 1e6,
            "has_window": run.window is not None,
            "captures": [name for name in CAPTURES if f"{name}.pcapng" in present],
            "trace_lost": self._has_lost_trace(folder, run, present),
        }

    def _naming(self, run: _Outline) -> Entry:
        if (key := (run.kind, *run.cell.items())) not in self._names:
            source, measured = self._source, run.kind == "measured"
            self._names[key] = {
                "kind": run.kind,
                "label": source.label(run.cell) if measured else run.kind,
                "name": source.name(run.cell) if measured else run.kind,
                "cell": source.varied(run.cell),
            }
        return self._names[key]

    def _has_lost_trace(self, folder: Path, run: _Outline, present: list[str]) -> bool:
        """A run can fail before its first sample."""
        if TRACE in run.files and (TRACE not in present or (run.status == "ok" and not self._has_samples(folder))):
            return True
        joined = self._folder.traces(folder.name) if self._folder.manifest.joined else []
        return any(path.parent != folder and not path.is_file() for path in joined)


def damaged(folder: Path) -> Entry:
    return without_record(folder, "damaged", f"Its {RUN} is damaged. Restore that file from a copy.")


def without_record(folder: Path, status: str, reason: str) -> Entry:
    return {"run": folder.name, "status": status, "reason": reason}


def _span_ns(run: _Outline) -> tuple[int, int]:
    """The energy window, or all of a run that failed before it had one."""
    if run.window and run.epoch_offset_ns is not None:
        return run.window.start_ns + run.epoch_offset_ns, run.window.end_ns + run.epoch_offset_ns
    return run.started_ns, run.started_ns + round((run.spent_seconds or 0) * 1e9)
