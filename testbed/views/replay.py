"""A capture's connections and frames, for the live page's ladder."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path

from ...dashboards.live.server import BadRequest, Query
from ...pcap.ladder import rungs
from ...pcap.timing import Connection, read_connections
from ...power.wording import counted
from ..results.clocks import uncertainty_ns
from .source import Source, capture_to_unix_ns, captures_of

MAX_CONNECTIONS = 2000
MAX_FRAMES = 2000
_USUAL_ALERTS = ("encrypted", "close_notify")  # with which a healthy connection ends


class Replay:
    """Opens only the runs' own captures and the file that the user named: the page cannot name a path."""

    def __init__(self, source: Source | None, file: Path | None) -> None:
        self._runs = source.path / "runs" if source else None
        self._source, self._file = source, file
        self.opening: Mapping[str, str] | None = None  # what the page shows first
        if file:
            ours = self._runs and file.parent.parent.resolve() == self._runs.resolve()
            of_run = ours and captures_of(file.parent).get(file.stem) == file
            self.opening = {"run": file.parent.name, "capture": file.stem} if of_run else {"file": file.name}

    def ladder(self, query: Query) -> dict[str, object]:
        path = self._path(query)
        if not path.is_file():
            raise BadRequest(f"The capture {path} is no longer there. It was moved or deleted.")
        run = self._source.run(path.parent) if self._source and "run" in query else None
        connections, warnings = _connections(path, path.stat().st_mtime_ns)
        chosen = query.get("connection", "0")
        if not (chosen.isdecimal() and len(chosen) < 10):
            raise BadRequest("A connection is a number, counted from 0.")
        frames = list(islice(rungs(path, int(chosen), udp=True), MAX_FRAMES + 1))
        if len(frames) > MAX_FRAMES:
            warnings = (*warnings, f"only the first {MAX_FRAMES} frames are shown; `gatewatt pcap replay` plays all")
        start_ns = frames[0].time_ns
        placed_ns = capture_to_unix_ns(run, start_ns) if run else None
        return {
            "connections": connections,
            "warnings": warnings,
            "client": frames[0].client,
            "server": frames[0].server,
            "start": None if placed_ns is None else placed_ns / 1e6,
            "uncertainty": uncertainty_ns(run.clocks, "capture") / 1e6 if run and placed_ns else None,
            "frames": [
                {"at": (frame.time_ns - start_ns) / 1e6, "from_client": frame.from_client}
                | {"bytes": frame.bytes, "label": frame.label}
                for frame in frames[:MAX_FRAMES]
            ],
        }

    def _path(self, query: Query) -> Path:
        run, path = query.get("run"), None
        if run is None:
            path = self._file
        elif self._runs and run.isdecimal():
            path = captures_of(self._runs / run).get(query.get("capture", ""))
        if path is None:
            raise BadRequest("There is no such capture.")
        return path


@lru_cache(maxsize=4)
def _connections(path: Path, _changed_ns: int) -> tuple[list[tuple[int, str]], tuple[str, ...]]:
    warnings: list[str] = []
    found = list(islice(read_connections(path, warnings.append, udp=True), MAX_CONNECTIONS + 1))
    if len(found) > MAX_CONNECTIONS:
        warnings.append(f"only {MAX_CONNECTIONS} connections are listed; `gatewatt pcap replay` plays any")
    return sorted((each.connection, _name(each)) for each in found[:MAX_CONNECTIONS]), tuple(warnings)


def _name(connection: Connection) -> str:
    alerts = [f"alert: {each.replace('_', ' ')}" for each in connection.alerts if each not in _USUAL_ALERTS]
    parts = (connection.server, connection.protocol, connection.cipher_suite, *alerts)
    return " · ".join(filter(None, (*parts, counted(connection.frames, "frame"))))
