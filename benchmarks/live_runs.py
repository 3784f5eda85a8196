"""How soon the live page lists a long campaign's runs in real Chromium, and how soon it finds and shows one.

Each run is a copy of a real telemetry run's record, with its own cell and times, and a short trace.

Run from the repository's root: python -m benchmarks.live_runs
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from benchmarks.live_page import cpu_seconds
from gatewatt.power.traceformat import RECORD_BYTES, Header
from gatewatt.testbed.results.files import seal, sha256
from tests.dashboards.live.browser import chromium
from tests.dashboards.live.serving import SPAN
from tests.released.archives import unpack
from tests.testbed.views.running import children, started

REPEATS = 10
SPACING_NS = 20 * 10**9
TRACE_RECORDS = 200
_FOUND = "document.getElementById('found')?.textContent"
_ABOUT = "document.getElementById('chosen-about').textContent"


def write_folder(scratch: Path, folder: Path, count: int) -> None:
    unpack("1-method-2", scratch)
    real = scratch / "telemetry"
    manifest, run = (json.loads((real / name).read_bytes()) for name in ("manifest.json", "runs/0000001/run.json"))
    line, _, records = (real / "runs/0000001/power.trace").read_bytes().partition(b"\n")
    header, payloads = Header.decode(line), list(range(1, count // REPEATS + 1))
    fixed = {name: [value] for name, value in run["cell"].items() if value is not None}
    manifest["campaign"]["factors"] |= fixed | {"payload": payloads}
    folder.mkdir(parents=True)
    probe = shutil.copy(real / "runs/0000001/probe.pcapng", folder)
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
        os.link(probe, place / "probe.pcapng")
        copy = run | {"id": place.name, "repeat": repeat, "cell": run["cell"] | {"payload": payload}}
        copy |= {name: run[name] + moved_ns for name in ("started_ns", "epoch_offset_ns")}
        copy["files"] = {path.name: sha256(path) for path in place.iterdir()}
        (place / "run.json").write_text(json.dumps(copy | {"seal": seal(copy)}, indent=1))
    (folder / "manifest.json").write_text(json.dumps(manifest))


def visit(browser: Browser, folder: Path, count: int) -> dict[str, float]:
    """A new server each time, and the page is opened the moment that its address is printed."""
    figures = {}
    with browser.new_page(viewport={"width": 1600, "height": 900}) as page:
        page.set_default_timeout(600_000)

        def when(condition: str) -> float:
            """In seconds since the browser began to load the page."""
            return page.wait_for_function(f"() => {condition} && performance.now()", polling=20).json_value() / 1000

        def choose(repeat: int) -> float:
            page.fill("#find", f"payload {count // REPEATS} repeat {repeat}")
            began = when(f"{_FOUND} === '1 of {count} runs'")
            page.keyboard.press("Enter")
            return when(f"{_has('#chosen table')} && {_ABOUT}.includes('repeat {repeat} ')") - began

        listed = f"{_FOUND} === '{count} runs'"
        with started("live", folder, "--influx", "off") as live:
            page.goto(live.url, wait_until="commit")
            figures["list, with the server's start (target: under 2)"] = when(listed)
            (follower,) = children(live.process.pid, "views.follower")
            figures["  the server's CPU time until then"] = cpu_seconds(follower)
            figures["chart of the newest runs"] = when(_has(".region"))
            figures["a run's figures, while the rest is being read"] = choose(2)
            page.click("[data-span=all]")
            figures["results of every cell"] = when(_has("#cells tbody tr"))
            figures["chart of the whole campaign"] = when(f"{SPAN} > 1e5 && !{_has('.unread')}")
            figures["a run's figures"] = choose(3)
            page.goto("about:blank")
            page.goto(live.url, wait_until="commit")
            figures["list, from a server that is running"] = when(listed)
    return figures


def _has(selector: str) -> str:
    return f"document.querySelector('{selector}')"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help=f"a multiple of {REPEATS}")
    parser.add_argument("--visits", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the invented folder here, for the next time")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, chromium() as browser:
        folder = (options.keep or Path(scratch)) / f"{options.runs}-runs"
        if not (folder / "manifest.json").exists():
            write_folder(Path(scratch), folder, options.runs)
        visits = [visit(browser, folder, options.runs) for _ in range(options.visits)]
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores; {options.runs} runs; median seconds")
    for name in visits[0]:
        print(f"{name:50}{statistics.median(each[name] for each in visits):7.2f}")


if __name__ == "__main__":
    main()
