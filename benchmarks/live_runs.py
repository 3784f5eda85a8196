"""How soon the live page lists a long campaign's runs in real Chromium, and how soon it finds and shows one.

Each run is a copy of a real telemetry run's record, with its own cell and times, and a short trace.

Run from the repository's root: python -m benchmarks.live_runs
"""

import argparse
import itertools
import json
import os
import statistics
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from benchmarks.live_page import cpu_seconds
from gatewatt.power.traceformat import RECORD_BYTES, Header
from gatewatt.testbed.results.files import seal, sha256
from tests.dashboards.live.browser import chromium
from tests.released.archives import unpack
from tests.testbed.views.running import children, started

REPEATS = 10
SPACING_NS = 20 * 10**9
TRACE_RECORDS = 200


def write_folder(scratch: Path, count: int) -> Path:
    unpack("1-method-2", scratch)
    real, folder = scratch / "telemetry", scratch / "long"
    manifest, run = (json.loads((real / name).read_bytes()) for name in ("manifest.json", "runs/0000001/run.json"))
    line, _, records = (real / "runs/0000001/power.trace").read_bytes().partition(b"\n")
    header, payloads = Header.decode(line), list(range(1, count // REPEATS + 1))
    fixed = {name: [value] for name, value in run["cell"].items() if value is not None}
    manifest["campaign"]["factors"] |= fixed | {"payload": payloads}
    folder.mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    for index, (repeat, payload) in enumerate(itertools.product(range(1, REPEATS + 1), payloads)):
        (place := folder / "runs" / f"{index + 1:07d}").mkdir(parents=True)
        moved_ns = (index - count) * SPACING_NS
        # A campaign's traces share one header, so the records are moved in time and the header is not.
        rows = (records[row * RECORD_BYTES : (row + 1) * RECORD_BYTES] for row in range(TRACE_RECORDS))
        later = (
            (int.from_bytes(row[:8], "little") + index * SPACING_NS).to_bytes(8, "little") + row[8:] for row in rows
        )
        first = replace(header, epoch_offset_ns=header.epoch_offset_ns - count * SPACING_NS)
        (place / "power.trace").write_bytes(first.encode() + b"".join(later))
        os.link(real / "runs/0000001/probe.pcapng", place / "probe.pcapng")
        copy = run | {"id": place.name, "repeat": repeat, "cell": run["cell"] | {"payload": payload}}
        copy |= {name: run[name] + moved_ns for name in ("started_ns", "epoch_offset_ns")}
        copy["files"] = {path.name: sha256(path) for path in place.iterdir()}
        (place / "run.json").write_text(json.dumps(copy | {"seal": seal(copy)}, indent=1))
    return folder


def visit(browser: Browser, folder: Path, count: int) -> dict[str, float]:
    """A new server each time, and the page is opened the moment that its address is printed."""
    figures = {}
    with browser.new_page(viewport={"width": 1600, "height": 900}) as page:
        page.set_default_timeout(600_000)

        def listed() -> float:
            """In seconds since the browser began to load the page."""
            shown = f"document.getElementById('found')?.textContent === '{count} runs' && performance.now()"
            return page.wait_for_function(f"() => {shown}").json_value() / 1000

        with started("live", folder, "--influx", "off") as live:
            page.goto(live.url, wait_until="commit")
            figures["list, with the server's start (target: under 2)"] = listed()
            (follower,) = children(live.process.pid, "views.follower")
            figures["  the server's CPU time until then"] = cpu_seconds(follower)
            page.wait_for_selector(".region")
            figures["chart of the whole campaign"] = page.evaluate("performance.now()") / 1000
            page.wait_for_selector("#cells tbody tr")
            figures["results of every cell"] = page.evaluate("performance.now()") / 1000
            began = time.monotonic()
            page.fill("#find", f"payload {count // REPEATS} repeat 3")
            page.wait_for_function(f"() => document.getElementById('found').textContent === '1 of {count} runs'")
            figures["a search"] = time.monotonic() - began
            page.keyboard.press("Enter")
            page.wait_for_selector("#chosen table")
            figures["a search, and the run's figures"] = time.monotonic() - began
            page.goto("about:blank")
            page.goto(live.url, wait_until="commit")
            figures["list, from a server that is running"] = listed()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help=f"a multiple of {REPEATS}")
    parser.add_argument("--visits", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as browser:
        folder = write_folder(Path(scratch), options.runs)
        visits = [visit(browser, folder, options.runs) for _ in range(options.visits)]
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; {options.runs} runs; median seconds")
    for name in visits[0]:
        print(f"{name:50}{statistics.median(each[name] for each in visits):7.2f}")


if __name__ == "__main__":
    main()
