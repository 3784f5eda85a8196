"""Fills InfluxDB from a folder, once."""

import time
from contextlib import ExitStack
from pathlib import Path

from ...dashboards.influx.client import Client, InfluxError, Unavailable
from ...dashboards.influx.private import PrivateServer
from ...power.errors import BadInput, Failure
from ..messages import warn
from .destination import campaign_home, monitor_of, open_destination
from .influx_writer import InfluxWriter
from .source import Source

_ATTEMPTS = 4  # in a row, without a point written
_MAX_WARNINGS = 10
_MAX_PAUSE_SECONDS = 300


def sync_folder(path: Path, url: str | None) -> tuple[int, str]:
    """Writes everything, whatever InfluxDB holds already. Returns the number of points, and where they went."""
    source = Source.of_campaign(path)
    causes: dict[str, None] = {}

    def warn_once(cause: str) -> None:
        if cause not in causes and len(causes) < _MAX_WARNINGS:
            causes[cause] = None
            warn(cause)

    with ExitStack() as stack:
        destination = stack.enter_context(open_destination(url, None if url else monitor_of(source.origin.bench)))
        database, name = destination.database, destination.name
        if destination.private:
            server = stack.enter_context(PrivateServer(campaign_home(source.origin.campaign_id)))
            server.move_if_displaced()
            server.ensure()
            database, name = server.database, "the campaign's private InfluxDB"
        if database is None:
            raise BadInput("With --influx off there is nothing to fill. Give a URL, or leave the option out.")
        client = stack.enter_context(Client(database, timeout_seconds=60))
        writer = InfluxWriter(source, client, warn_once, atomic=destination.version.startswith("3."))
        try:
            _write_with_retries(writer)
        except InfluxError as error:
            raise Failure(f"Stopped after {writer.points:,} points: {error}. It is safe to sync again.") from None
    if writer.incomplete:
        raise Failure(
            f"{len(writer.incomplete)} run(s) are incomplete in {name}; see the warnings above. The others are."
        )
    return writer.points, name


def _write_with_retries(writer: InfluxWriter) -> None:
    failures = 0
    while True:
        written = writer.points
        try:
            writer.advance()
            return
        except Unavailable as error:
            failures = 1 if writer.points > written else failures + 1
            if failures == _ATTEMPTS:
                raise
            time.sleep(min(error.retry_seconds or failures, _MAX_PAUSE_SECONDS))
