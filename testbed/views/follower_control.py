"""Starts and stops the process that follows a folder. This side stays light, since it runs in the controller."""

import os
import pickle
import shlex
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...dashboards.influx.child_process import child_process
from ...dashboards.influx.client import Database
from ...dashboards.influx.private import PrivateServer
from ...power.errors import BadInput
from ..messages import say, warn
from ..results.folder import Folder
from .destination import Destination, campaign_home

LOOPBACK = "127.0.0.1"
CATCH_UP_SECONDS = 20


@dataclass(frozen=True)
class FollowerSettings:
    """What the follower is to show. It goes through a pipe, because it may hold a password."""

    folder: Path | None = None
    bench: str = ""  # set for the oscilloscope, whose folder has no manifest
    capture: Path | None = None
    target: Database | Path | None = None  # a path is the home of a private InfluxDB
    grafana_url: str = ""
    host_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Follower:
    url: str
    process: subprocess.Popen[bytes]


@contextmanager
def show(
    folder: Path, destination: Destination, *, port: int = 0, listen: str = LOOPBACK, capture: Path | None = None
) -> Iterator[Follower]:
    """Feeds InfluxDB and serves the live page for a results folder, for as long as the block lasts."""
    manifest = Folder(folder).manifest
    target, name = destination.database, destination.name
    if destination.private:
        server = PrivateServer(campaign_home(manifest.id))
        if server.move_if_displaced():
            warn(
                "another program has this campaign's InfluxDB port. If Grafana reads it, run `gatewatt grafana` again."
            )
        target, name = server.home, f"{server.database.url} (private; its password is in {server.home})"
    settings = FollowerSettings(folder.absolute(), "", capture, target, destination.grafana_url, host_names(listen))
    with follow(settings, listen, port, name) as follower:
        try:
            yield follower
        except Exception:  # runs may have failed, but what was recorded still belongs in InfluxDB
            _catch_up(follower, folder, destination)
            raise
        _catch_up(follower, folder, destination)


@contextmanager
def follow(settings: FollowerSettings, listen: str, port: int, influx_name: str = "") -> Iterator[Follower]:
    """The port is open at once; a browser that comes early waits there while the follower starts.

    The follower has a low priority only while something is measured, since on a busy machine that starves it.
    """
    with _listener(listen, port) as listener:
        url = _url(listener)
        priority = ["nice"] if settings.bench or (settings.folder and Folder(settings.folder).in_use()) else []
        command = [*priority, sys.executable, "-P", "-m", f"{__package__}.follower", str(listener.fileno())]
        # With a threshold that it may raise, glibc keeps the memory that catching up with InfluxDB once took.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with child_process(command, pass_fds=[listener.fileno()], env=environment, **pipes) as process:
            listener.close()
            assert process.stdin and process.stdout
            threading.Thread(target=_forward_warnings, args=(process.stdout,), daemon=True).start()
            with suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), pickle.dumps(settings))
            for title, link in (("Live page", url), ("InfluxDB", influx_name), ("Grafana", settings.grafana_url)):
                if link:
                    say(f"{title}: {link}")
            with process.stdin:
                yield Follower(url, process)


def host_names(listen: str) -> tuple[str, ...]:
    name = socket.gethostname()
    return () if listen == LOOPBACK else (listen, name, f"{name}.local")


def _catch_up(follower: Follower, folder: Path, destination: Destination) -> None:
    """Waits for InfluxDB, and for the pages that are open, to get the campaign's end."""
    assert follower.process.stdin
    with suppress(BrokenPipeError, subprocess.TimeoutExpired):
        os.write(follower.process.stdin.fileno(), b"finish\n")
        follower.process.wait(CATCH_UP_SECONDS + 5)
    if (destination.private or destination.database) and follower.process.poll() != 0:
        command = shlex.join(["gatewatt", "sync", str(folder), *destination.arguments])
        warn(f"InfluxDB does not have the whole campaign. The results are safe; to fill it, run: {command}")


def _forward_warnings(pipe: IO[bytes]) -> None:
    """Printed by this process, they do not garble the progress bar."""
    with pipe:
        for line in pipe:
            warn(line.decode(errors="replace").rstrip())


def _listener(listen: str, port: int) -> socket.socket:
    try:
        return socket.create_server((listen, port), family=socket.AF_INET6 if ":" in listen else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "there is no such address"
        raise BadInput(f"The live page cannot listen on {listen} port {port}: {cause}. Choose another.") from None


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
