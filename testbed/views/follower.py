"""The process that serves the live page and feeds InfluxDB, so that neither can delay a run.

Its input is an Assignment, then a line to finish. Its output is warnings. It exits 0 if InfluxDB has everything.
Before it finishes, it lets each open page fetch the last results.
"""

import gc
import os
import pickle
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ...dashboards.influx.private import PrivateServer
from ...dashboards.live.server import LiveServer
from ...power.errors import BadInput
from .follower_control import CATCH_UP_SECONDS, FollowerSettings
from .influx_thread import InfluxThread
from .live_api import Page
from .source import Source


def main() -> int:
    settings: FollowerSettings = pickle.load(sys.stdin.buffer)
    source = None
    if settings.folder and settings.bench:
        source = Source.of_oscilloscope(settings.folder, settings.bench)
    elif settings.folder:
        source = Source.of_campaign(settings.folder)
    page = Page(source, settings.capture, settings.grafana_url)
    server = LiveServer(socket.socket(fileno=int(sys.argv[1])), page.routes, settings.host_names)
    threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
    with suppress(BadInput, OSError):  # the page is told when it asks
        page.state({})  # this reads the list of runs, which would be far slower beside the thread for InfluxDB

    target = PrivateServer(settings.target) if isinstance(settings.target, Path) else settings.target
    influx = InfluxThread(source, target, _warn) if source and target else None
    if influx:
        influx.start()
    asked_to_finish = sys.stdin.buffer.readline()
    page.is_closing = bool(asked_to_finish)
    deadline = time.monotonic() + CATCH_UP_SECONDS
    complete = not influx or (asked_to_finish and influx.finish(CATCH_UP_SECONDS))
    if influx:
        influx.abandon()
    if isinstance(target, PrivateServer):
        target.stop()
    if asked_to_finish:
        page.viewers.wait_until_left(deadline)
    return 0 if complete else 1


def _warn(message: str) -> None:
    with suppress(BrokenPipeError):  # the controller has been killed
        print(message, flush=True)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # else half the time of reading a long campaign goes to looking for garbage
    sys.setswitchinterval(0.001)  # a request waits this long after each system call while another thread computes
    signal.signal(signal.SIGTERM, lambda *_: None)  # the end of its input says the same, and lets it stop influxd
    os._exit(main())  # without waiting for a thread that InfluxDB keeps waiting
