"""An InfluxDB 1.x of one's own, on loopback, with its data, port and passwords kept in one folder."""

import fcntl
import os
import re
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from string import Template
from typing import IO, Self

from .child_process import child_process
from .client import DATABASE, Client, Database, Denied, InfluxError, Unavailable, quoted

_PORTS = range(20000, 32768)  # below those that the kernel lends to outgoing connections
_START_SECONDS = 120  # it reads its log of recent writes before it answers
_UNREACHABLE = (
    "127.255.255.255:0"  # Linux lets a program listen on loopback's broadcast address, and none connect to it
)
_SOCKET = "setup.socket"
_HAS_USERS = "meta/has-users"  # beside influxd's own record of them, so that both are deleted together


def installed_version() -> str | None:
    if not shutil.which("influxd"):
        return None
    output = subprocess.run(["influxd", "version"], capture_output=True, text=True, check=False).stdout
    found = re.search(r"\d+\.\d+\S*", output)
    return found[0] if found else "unknown"


class PrivateServer:
    """Several processes may share one home: the first to need the server runs it."""

    def __init__(self, home: Path) -> None:
        self.home = home
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        home.chmod(0o700)  # it may have been restored from a copy
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def port(self) -> int:
        port = self._read_or_create("port", _free_port)
        if not (port.isdecimal() and 0 < int(port) < 65536):
            raise InfluxError(f"{self.home / 'port'} does not hold a port. Delete it, and a new one is chosen.")
        return int(port)

    @property
    def database(self) -> Database:
        return self._login("gatewatt", "influxdb-password")

    @property
    def reader(self) -> Database:
        """For Grafana, which has no need to write."""
        return self._login("reader", "reader-password")

    def move_if_displaced(self) -> bool:
        """Takes a new port if another program has the usual one."""
        with self._lock_file() as lock:
            if not _try_lock(lock) or _is_free(self.port):
                return False
            (self.home / "port").unlink()
            return True

    def ensure(self) -> None:
        """Returns when the server is ready, having started it unless it was running."""
        with self._lock_file() as lock:
            if _try_lock(lock):
                self.stop()
                if not (self.home / _HAS_USERS).exists():
                    self._set_up(lock)
                if not _is_free(self.port):  # that program would be sent the password
                    raise Unavailable(f"another program has port {self.port}, which the private InfluxDB uses")
                self._start(lock, f"127.0.0.1:{self.port}")
        with Client(self.database) as client:
            self._wait_for(client)

    def stop(self) -> None:
        self._running.close()
        self._process = None

    def _set_up(self, lock: IO[str]) -> None:
        """A new server lets anyone create its first admin, so it starts with only a socket in our own folder."""
        self._start(lock, _UNREACHABLE)
        try:
            with Client(self.database, kind=partial(_SocketConnection, self.home)) as client:
                self._wait_for(client)
                self._create_users(client)
        finally:
            self.stop()
        (self.home / _HAS_USERS).touch()

    def _wait_for(self, client: Client) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(client):
            if self._has_ended() or time.monotonic() > deadline:
                raise Unavailable(f"influxd did not start: see {self.home / 'influxd.log'}")
            time.sleep(0.05)

    def _start(self, lock: IO[str], address: str) -> None:
        """influxd alone inherits the lock, as its input, which is therefore held exactly as long as it runs."""
        config = Template(Path(__file__).with_name("influxd.conf").read_text()).substitute(
            address=address, unreachable=_UNREACHABLE, socket=_SOCKET, unix_socket=str(address == _UNREACHABLE).lower()
        )
        (self.home / "influxd.conf").write_text(config)
        # Its own variables would override the file.
        environment = {key: value for key, value in os.environ.items() if not key.startswith("INFLUXDB_")}
        with (self.home / "influxd.log").open("wb") as log:
            self._process = self._running.enter_context(
                child_process(
                    ["nice", "influxd", "run", "-config", "influxd.conf"],
                    cwd=self.home,
                    env=environment | {"GOMAXPROCS": "1"},
                    stdin=lock,
                    stdout=log,
                    stderr=log,
                )
            )

    def _has_ended(self) -> bool:
        if self._process:
            return self._process.poll() is not None
        with self._lock_file() as lock:
            return _try_lock(lock)

    def _create_users(self, client: Client) -> None:
        def create(user: Database) -> str:
            return f"CREATE USER {quoted(user.user)} WITH PASSWORD '{user.password}'"

        try:
            users = client.query("SHOW USERS")
        except Denied:  # a new server accepts only the creation of its first admin
            client.query(f"{create(self.database)} WITH ALL PRIVILEGES")
            users = []
        if not any(row["user"] == self.reader.user for row in users):
            client.query(f"CREATE DATABASE {DATABASE}; {create(self.reader)}; GRANT READ ON {DATABASE} TO reader")

    def _login(self, user: str, file: str) -> Database:
        password = self._read_or_create(file, lambda: secrets.token_hex(16))
        return Database(f"http://127.0.0.1:{self.port}", user=user, password=password)

    def _read_or_create(self, name: str, make: Callable[[], object]) -> str:
        with open(self.home / name, "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if not (value := file.read().strip()):
                value = str(make())
                print(value, file=file, flush=True)
            return value

    def _lock_file(self) -> IO[str]:
        return (self.home / "lock").open("w")


class _SocketConnection(HTTPConnection):
    def __init__(self, home: Path, host: str, timeout: float) -> None:
        super().__init__(host, timeout=timeout)
        self._home = home

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        folder = os.open(self._home, os.O_PATH)  # the whole path may be longer than a socket's 107 bytes
        try:
            self.sock.connect(f"/proc/self/fd/{folder}/{_SOCKET}")
        finally:
            os.close(folder)


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _answers(client: Client) -> bool:
    with suppress(Unavailable):
        return bool(client.version())
    return False


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def _free_port() -> int:
    while not _is_free(port := secrets.choice(_PORTS)):
        pass
    return port
