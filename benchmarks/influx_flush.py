"""How gatewatt keeps up with a stand-in that, like InfluxDB 3, answers each write at a flush that comes once a second.

The stand-in also refuses a write that gives a column a second type. A real campaign runs on the virtual bench, and is
then synced into an empty stand-in. So is an invented one, whose runs hold more samples.

Run from the repository's root: python -m benchmarks.influx_flush
"""

import argparse
import os
import re
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.commands import gatewatt
from tests.dashboards.influx.servers import TOKEN, StandIn, stand_in
from tests.testbed.views.folders import Recording

VERSION = "3.4.1"
ENVIRONMENT = os.environ | {"GATEWATT_INFLUX_TOKEN": TOKEN}


def arrivals(server: StandIn) -> dict[str, float]:
    """When each run's `run` point, which follows all its others, was flushed."""
    found: dict[str, float] = {}
    for flushed, body in server.writes:
        for run in re.findall(rb'^run,.* run="(\d+)"', body, re.MULTILINE):
            found.setdefault(run.decode(), flushed)
    return found


def follow(campaign: str, folder: Path) -> None:
    with stand_in(VERSION, flush_seconds=1) as server:
        gatewatt("run", campaign, "--out", folder, "--influx", server.url, env=ENVIRONMENT)
    arrived = arrivals(server)
    ends = {path.parent.name: path.stat().st_mtime for path in folder.glob("runs/*/run.json")}
    delays = [arrived[run] - end for run, end in ends.items() if run in arrived]
    print(f"run {campaign}: {len(delays)} of {len(ends)} runs arrived, in {len(server.writes)} writes")
    print(f"  after a run's end: median {median(delays):.1f} s, longest {max(delays):.1f} s (target: at most 5 s)")


def sync(title: str, folder: Path) -> None:
    with stand_in(VERSION, flush_seconds=1) as server:
        started = time.monotonic()
        gatewatt("sync", folder, "--influx", server.url, env=ENVIRONMENT)
        seconds = time.monotonic() - started
    runs = len(arrivals(server))
    assert runs == len(list(folder.glob("runs/*")))
    points = sum(body.count(b"\n") for _, body in server.writes)
    print(f"sync {title}: {runs} runs and {points:,} points, in {len(server.writes)} writes and {seconds:.1f} s")
    print(f"  {seconds / runs:.3f} s a run, start-up included (target: at most 0.1 s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaign", default="quick")
    parser.add_argument("--runs", type=int, default=200, help="of the invented campaign")
    parser.add_argument("--seconds", type=int, default=2, help="of each, with two channels at 1000 samples a second")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        follow(options.campaign, Path(scratch, "real"))
        sync(options.campaign, Path(scratch, "real"))
        recording = Recording(Path(scratch, "invented"))
        for _ in range(options.runs):
            recording.begin().draw(1.2345, 1000 * options.seconds).end()
        sync(f"runs of {options.seconds} s", recording.path)


if __name__ == "__main__":
    main()
