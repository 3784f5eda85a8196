"""The live page's server in this process, and a tab that notices trouble."""

import re
import socket
import threading
import time
from contextlib import contextmanager, suppress
from unittest.mock import patch

from gatewatt.dashboards.live.server import LiveServer
from gatewatt.testbed.views import viewers
from gatewatt.testbed.views.live_api import Page
from gatewatt.testbed.views.source import Source

CHART = "document.getElementById('chart')"
POINTS = f"({CHART}.drawn?.channels.server ?? [])"  # each is a time, and the mean, lowest and highest watts
NEWEST = f"({POINTS}.at(-1)?.[0] ?? 0)"
RANGE = f"({CHART}.drawn?.range ?? [])"
SPAN = f"({RANGE}[1] - {RANGE}[0])"


class _Server(LiveServer):
    """It drops its connections when it stops, as a process does."""

    connections = ()

    def process_request(self, request, client_address):
        self.connections += (request,)
        super().process_request(request, client_address)


@contextmanager
def served(folder=None, capture=None, port=0, *, closing=False):
    """If `closing`, it ends as after a campaign, but waits longer for a page on a busy machine."""
    page = Page(folder and Source.of_campaign(folder), capture)
    with _Server(socket.create_server(("127.0.0.1", port)), page.routes) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.socket.getsockname()[1]}/"
            page.is_closing = closing
            if closing:
                with patch.object(viewers, "_SILENCE_SECONDS", 120):
                    page.viewers.wait_until_left(time.monotonic() + 120)
        finally:
            server.shutdown()
            for connection in server.connections:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def tab(browser, **options):
    """Fails the test if a script fails, a dialog opens, or anything is fetched from elsewhere."""
    troubles = []
    usual = {"viewport": {"width": 1400, "height": 800}, "color_scheme": "light", "timezone_id": "UTC"}
    with browser.new_context(locale="en-GB", **usual | options) as context:
        page = context.new_page()
        page.set_default_timeout(180_000)
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        faulty = re.compile("Content Security|Error: (?!Failed to fetch|signal|The results folder is no longer)")
        page.on("console", lambda said: faulty.search(said.text) and troubles.append(said.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or troubles.append(request.url))
        yield page
    assert not troubles


def until(page, condition):
    page.wait_for_function(f"() => {condition}", polling=50)


def x_of(page, time_ms):
    """Where a time lies on the power chart."""
    (start, end), box = page.evaluate(RANGE), page.locator("#regions").bounding_box()
    return box["x"] + (time_ms - start) / (end - start) * box["width"]


def drag(page, from_x, to_x):
    y = page.locator("#chart").bounding_box()["y"] + 100
    page.mouse.move(from_x, y)
    page.mouse.down()
    page.mouse.move(to_x, y, steps=3)
    page.mouse.up()
