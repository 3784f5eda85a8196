"""The live page in real Chromium during a real campaign: delay to the screen, and memory as samples pile up.

Run from the repository's root: python -m benchmarks.live_page
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import CDPSession

from gatewatt.power.traceformat import RECORD_BYTES
from tests.dashboards.live.browser import chromium
from tests.testbed.views.running import children, started

FACTORS = (4, 7, 10)  # the looks between tell warming up from leaking

# At the first frame after each drawing, the age of the oldest sample that it shows for the first time.
STOPWATCH = """() => {
  const chart = document.getElementById("chart");
  window.delays = [];
  let newest = null;
  new MutationObserver(() => {
    const [before, now] = [newest, chart.drawn.channels.server.at(-1)?.[0]];
    newest = now;
    if (before && now > before) requestAnimationFrame(() => delays.push(Date.now() - before));
  }).observe(chart.querySelector("svg"), { childList: true });
}"""


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def samples_in(folder: Path) -> int:
    return sum(path.stat().st_size // RECORD_BYTES for path in folder.glob("runs/*/power.trace"))


def sizes(folder: Path, controller: int, follower: int, browser: CDPSession) -> dict[str, float]:
    browser.send("HeapProfiler.collectGarbage")
    return {
        "samples": samples_in(folder),
        "controller, MB": resident_mb(controller),
        "follower, MB": resident_mb(follower),
        "page's heap, MB": browser.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
        "page's nodes": browser.send("Memory.getDOMCounters")["nodes"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=31, help="until the first look; the chart fills in 30")
    seconds = parser.parse_args().seconds
    with TemporaryDirectory() as scratch, chromium() as browser:
        folder, environment = Path(scratch, "results"), os.environ | {"XDG_STATE_HOME": scratch}
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        page.set_default_timeout(300_000)
        with started("run", "quick", "--out", folder, "--set", "repeats=1000", env=environment) as run:
            first_look = time.monotonic() + seconds
            page.goto(run.url)
            page.wait_for_selector("#cells tbody tr")
            page.wait_for_timeout(max(0, first_look - time.monotonic()) * 1000)
            (follower,) = children(run.process.pid, "views.follower")
            (influxd,) = children(follower, "influxd")
            session = page.context.new_cdp_session(page)
            page.evaluate(STOPWATCH)
            looks = [sizes(folder, run.process.pid, follower, session)]
            began, spent = time.monotonic(), np.array([cpu_seconds(follower), cpu_seconds(influxd)])
            for factor in FACTORS:
                while samples_in(folder) < factor * looks[0]["samples"]:
                    page.wait_for_timeout(2000)
                looks.append(sizes(folder, run.process.pid, follower, session))
            shares = ([cpu_seconds(follower), cpu_seconds(influxd)] - spent) / (time.monotonic() - began)
            delays_ms = page.evaluate("delays")
    median, most, worst = np.percentile(delays_ms, (50, 99, 100))
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores; {len(delays_ms)} drawings")
    print(f"conversion to screen: median {median:.0f} ms, 99% {most:.0f} ms, worst {worst:.0f} ms (target: under 500)")
    print(f"CPU, as a share of one core: follower {shares[0]:.1%}, influxd {shares[1]:.1%}")
    for name in looks[0]:
        print(f"{name:16}", *(f"{look[name]:10.1f}" for look in looks))


if __name__ == "__main__":
    main()
