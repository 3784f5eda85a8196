"""Which InfluxDB a command writes to. It is checked before anything is measured."""

import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from ...dashboards.influx import address, lines
from ...dashboards.influx.client import Client, Database, Denied, InfluxError, Missing
from ...dashboards.influx.private import PrivateServer, installed_version
from ...power.errors import BadInput, Failure
from ..bench.inventory import Host, read_inventory
from ..paths import state_folder
from .ssh_tunnel import Tunnel, open_tunnel

_LOOPBACK = "127.0.0.1"
_INFLUXDB_PORT = 8086
_GRAFANA_PORT = 3000


@dataclass(frozen=True)
class Destination:
    """With neither a database nor `private`, nothing is written."""

    database: Database | None = None
    private: bool = False  # each campaign has an influxd of its own
    name: str = ""  # for people
    grafana_url: str = ""
    arguments: tuple[str, ...] = ()  # that choose it on a command line
    version: str = ""  # of a user's own InfluxDB


@contextmanager
def open_destination(url: str | None, monitor: Host | None) -> Iterator[Destination]:
    """The user's URL if there is one, else the bench's monitor, else a private influxd. The URL "off" is none."""
    if url is not None:
        yield Destination() if url.lower() == "off" else _from_url(url)
    elif monitor:
        with ExitStack() as tunnels:
            yield _monitor(monitor, tunnels)
    else:
        _require_influxd()
        yield Destination(private=True)


def monitor_of(bench: str) -> Host | None:
    """The monitor of a manifest's bench. A folder that was copied from elsewhere has no inventory here."""
    path = Path(bench)
    return read_inventory(path).monitor if path.is_absolute() and path.exists() else None


def round_trip(destination: Destination) -> str:
    """Writes a point and reads it back. Returns InfluxDB's version, or raises an error with an exit status."""
    with ExitStack() as stack:
        database = destination.database
        if destination.private:
            server = stack.enter_context(PrivateServer(Path(stack.enter_context(TemporaryDirectory()))))
            server.ensure()
            database = server.database
        if database is None:
            raise BadInput("There is no InfluxDB to check, because it is turned off.")
        client = stack.enter_context(Client(database))
        now_ns, written = time.time_ns(), secrets.token_hex(8)
        client.write(lines.point("doctor", {"nonce": written}, now_ns))
        if [row["nonce"] for row in client.query(f"SELECT nonce FROM doctor WHERE time = {now_ns}")] != [written]:
            raise Failure(f"InfluxDB at {destination.name} took a point but did not give it back. Look at its log.")
        return client.version()


def campaign_home(campaign_id: str) -> Path:
    """Where a campaign's private InfluxDB is kept. The id comes from a file, so it may not choose a path."""
    return state_folder() / "campaigns" / (quote(campaign_id, safe="").replace(".", "%2E")[:200] or "%")


def _require_influxd() -> None:
    version = installed_version()
    if version is None:
        raise BadInput("influxd is not installed. Run `gatewatt setup`, or go without it: --influx off.")
    if not version.startswith("1."):
        raise BadInput(
            f"A private InfluxDB needs influxd 1.x, and the one installed is {version}. "
            "Start it yourself and give --influx URL, or go without it: --influx off."
        )


def _from_url(url: str) -> Destination:
    database = address.database_at(url)
    try:
        version = _prepare(database)
    except Denied as error:
        if database.token:
            cause = f"the token: {error}. Check {address.TOKEN}; 1.x takes {address.USER} and {address.PASSWORD}"
        elif database.password:
            cause = f"the user {database.user!r} with that password: {error}. Check {address.PASSWORD}, and its rights"
        else:
            cause = (
                f"a write without a password or token: {error}. "
                f"For 1.x set {address.USER} and {address.PASSWORD}; for 2.x and 3, {address.TOKEN}"
            )
        raise BadInput(f"InfluxDB refused {cause}.") from None
    except Missing as error:
        remedy = "Create a bucket of that name, or name another with ?db=NAME after the URL"
        raise BadInput(f"InfluxDB has no database {database.name!r}: {error}. {remedy}.") from None
    except InfluxError as error:
        raise BadInput(f"The --influx URL cannot be used: {error}. Check it, and that InfluxDB runs.") from None
    return Destination(database, name=database.url, arguments=("--influx", url), version=version)


def _monitor(host: Host, tunnels: ExitStack) -> Destination:
    remedy = "Run `gatewatt provision` for this inventory, or go without the monitor: --influx off"
    file = state_folder() / "monitors" / host.name / "influxdb-password"
    if not file.is_file():
        raise BadInput(f"The InfluxDB password of the monitor {host.name} is not in {file}. {remedy}.")
    tunnel = None if host.local else tunnels.enter_context(_tunnel_to(host, _INFLUXDB_PORT))
    url = tunnel.url if tunnel else f"http://{_LOOPBACK}:{_INFLUXDB_PORT}"
    database = Database(url, user="gatewatt", password=address.read_secret(file))
    try:
        _prepare(database)
    except Denied:
        raise BadInput(f"InfluxDB on the monitor {host.name} refused the password in {file}. {remedy}.") from None
    except InfluxError as error:
        cause = tunnel.last_error if tunnel and tunnel.last_error else error
        raise Failure(f"InfluxDB on the monitor {host.name} cannot be reached: {cause}. {remedy}.") from None
    return Destination(database, name=f"the monitor {host.name}", grafana_url=_grafana_url(host, tunnels))


def _grafana_url(host: Host, tunnels: ExitStack) -> str:
    listen = host.text("gatewatt_grafana_listen") or _LOOPBACK
    if listen in (_LOOPBACK, "localhost") and not host.local:
        return tunnels.enter_context(_tunnel_to(host, _GRAFANA_PORT)).url
    if listen in ("0.0.0.0", "::"):
        listen = _LOOPBACK if host.local else host.text("ansible_host") or host.name
    return f"http://[{listen}]:{_GRAFANA_PORT}" if ":" in listen else f"http://{listen}:{_GRAFANA_PORT}"


def _tunnel_to(host: Host, port: int) -> AbstractContextManager[Tunnel]:
    return open_tunnel(host.ssh_command("-W", f"{_LOOPBACK}:{port}"))


def _prepare(database: Database) -> str:
    with Client(database) as client:
        return client.prepare()
