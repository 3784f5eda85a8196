"""The thread that keeps writing to InfluxDB through outages, and warns about them once."""

import gc
import threading
import time
from collections.abc import Callable

from ...dashboards.influx.client import Client, Database, InfluxError, Unavailable
from ...dashboards.influx.private import PrivateServer
from .influx_writer import InfluxWriter
from .source import Source

_PERIOD_SECONDS = 1.0
_WORK_SECONDS = 0.25  # of each period, while something is being measured
_MAX_PAUSE_SECONDS = 300


class InfluxThread(threading.Thread):
    def __init__(self, source: Source, target: Database | PrivateServer, warn: Callable[[str], None]) -> None:
        super().__init__(daemon=True)
        self.is_complete = False
        self._source, self._target, self._warn = source, target, warn
        self._warned = self._abandoned = False
        self._ending = threading.Event()
        self._ready = False

    def finish(self, seconds: float) -> bool:
        """Whether InfluxDB had everything within this time."""
        self._ending.set()
        self.join(seconds)
        return self.is_complete

    def abandon(self) -> None:
        """Stops further attempts and warnings."""
        self._warned = self._abandoned = True
        self._ending.set()

    def run(self) -> None:
        database = self._target.database if isinstance(self._target, PrivateServer) else self._target
        with Client(database) as client:
            writer = InfluxWriter(
                self._source, client, lambda cause: self._warn_once(f"{cause}. The results are not affected.")
            )
            pause_seconds = 0.0
            while not self._ending.wait(pause_seconds):
                pause_seconds = self._attempt(client, writer, ended=False)
                gc.collect(1)  # a failed write's error holds its whole body, in a cycle
            if self._abandoned:
                return
            writer.retry_incomplete()
            self._ready = False  # it may have gone away unnoticed
            self._attempt(client, writer, ended=True)

    def _attempt(self, client: Client, writer: InfluxWriter, ended: bool) -> float:
        """Returns how long to pause."""
        started = time.monotonic()
        try:
            if not self._ready:
                if isinstance(self._target, PrivateServer):
                    self._target.ensure()
                client.prepare()
                writer.skip_stored_runs()
                self._ready = True
            if ended:
                self.is_complete = writer.advance(ended=True) and not writer.incomplete
            else:
                writer.advance(_WORK_SECONDS if self._source.is_recording() else _PERIOD_SECONDS)
        except (InfluxError, OSError) as error:
            self._ready = False
            if not ended:
                self._warn_once(f"InfluxDB: {error}. Nothing is lost: it is filled from the folder when it is back.")
            asked_seconds = error.retry_seconds if isinstance(error, Unavailable) else 0
            return min(max(asked_seconds, 2 * _PERIOD_SECONDS), _MAX_PAUSE_SECONDS)
        return max(0, started + _PERIOD_SECONDS - time.monotonic())

    def _warn_once(self, message: str) -> None:
        if not self._warned:
            self._warned = True
            self._warn(message)
